//! Changes to shops, vouchers and sales. Each goes to MySQL, then to the cache and the gate.

pub mod evictor;
pub mod indexer;
pub mod measurer;

use std::{sync::Arc, time::Duration};

use super::sales::Sales;
use crate::{
    cache::Cache,
    catalogue::{Catalogue, VoucherEdit},
    domain::{
        clock::Clock,
        error::{Result, UserError, UserErrorCode, within},
        ids::{ShopId, VoucherId},
        sale_input::SalePatch,
        shop::{Shop, ShopDetails, ShopPatch, ShopType, ShopTypeDetails},
        subject::Subject,
        voucher::{NewVoucher, Voucher, VoucherPatch},
    },
    telemetry::log_failure,
};

/// A pause is answered within 3 s, so it waits no longer than this for MySQL.
const PAUSE_COMMIT_TIMEOUT: Duration = Duration::from_millis(1500);

/// What a change does to the terms of its voucher's sale.
#[derive(Clone, Copy, PartialEq)]
enum Terms {
    Kept,
    Changed,
    /// Paused, unlisted, or given another end.
    Stopped,
}

pub struct Merchant {
    pub catalogue: Catalogue,
    pub cache: Arc<Cache>,
    pub sales: Arc<Sales>,
    pub clock: Clock,
}

impl Merchant {
    pub async fn create_shop_type(&self, details: ShopTypeDetails) -> Result<ShopType> {
        let shop_type = self.catalogue.create_shop_type(details.checked()?).await?;
        self.cache.changed(&[Subject::ShopTypes]).await;
        Ok(shop_type)
    }

    pub async fn create_shop(&self, details: ShopDetails) -> Result<Shop> {
        let shop = self.catalogue.create_shop(details.checked()?).await?;
        self.cache.changed(&[Subject::Shop(shop.id)]).await;
        Ok(shop)
    }

    pub async fn update_shop(&self, id: ShopId, patch: &ShopPatch) -> Result<Shop> {
        let shop = self.catalogue.update_shop(id, patch).await?;
        self.cache.changed(&[Subject::Shop(id)]).await;
        Ok(shop)
    }

    pub async fn delete_shop(&self, id: ShopId) -> Result<()> {
        self.catalogue.delete_shop(id).await?;
        self.cache.changed(&[Subject::Shop(id)]).await;
        Ok(())
    }

    pub async fn create_voucher(&self, new: NewVoucher) -> Result<Voucher> {
        let voucher = self.catalogue.create_voucher(new.checked()?).await?;
        // The voucher exists, so an error would only invite a second one. The reconciler loads it.
        log_failure("loading a new sale", self.announce(&voucher, Terms::Changed).await);
        Ok(voucher)
    }

    pub async fn update_voucher(&self, id: VoucherId, patch: &VoucherPatch) -> Result<Voucher> {
        let terms = patch.listed.map_or(Terms::Kept, |listed| if listed { Terms::Changed } else { Terms::Stopped });
        let (voucher, edit) = self.edit(id, "id", terms).await?;
        let voucher = patch.apply(voucher, self.clock.now())?;
        edit.save(&voucher).await?;
        self.announce(&voucher, terms).await.map(|()| voucher)
    }

    /// `None` if the gate alone has taken a pause, and the cache does not have the voucher.
    pub async fn update_sale(&self, id: VoucherId, patch: &SalePatch) -> Result<Option<Arc<Voucher>>> {
        let commit = async { self.commit_sale(id, patch).await.map(|voucher| Some(Arc::new(voucher))) };
        if !patch.only_pauses() || self.sales.loader.is_none() {
            return commit.await;
        }
        match within(PAUSE_COMMIT_TIMEOUT, "MySQL", commit).await {
            Err(error) if error.is_unavailable() && self.sales.hold_pause(id).await? => {
                tracing::warn!(voucher = %id, %error, "the gate holds a pause until MySQL has it");
                Ok(within(PAUSE_COMMIT_TIMEOUT / 2, "MySQL", self.cache.voucher(id)).await.unwrap_or_default())
            }
            outcome => outcome,
        }
    }

    async fn commit_sale(&self, id: VoucherId, patch: &SalePatch) -> Result<Voucher> {
        let (asked_at, terms) = (self.clock.now(), if patch.may_stop() { Terms::Stopped } else { Terms::Changed });
        let (mut voucher, edit) = self.edit(id, "voucherId", terms).await?;
        let old = voucher.sale.take().ok_or_else(|| UserError::no_such("sale", "voucherId"))?;
        let mut new = patch.apply(&old, self.clock.now())?;
        new.pause_decided_at = old.pause_decided_at.max(patch.paused.map(|_| asked_at));
        let most_buyers = i64::from(new.terms.stock) + new.terms.released;
        if new.terms.stock < old.terms.stock && !self.sales.seal(&old, most_buyers).await? {
            return Err(UserErrorCode::WrongState
                .at("input.stock", "More units than that are sold or pending.")
                .into());
        }
        voucher.sale = Some(new);
        edit.save(&voucher).await?;
        self.announce(&voucher, terms).await.map(|()| voucher)
    }

    pub async fn delete_voucher(&self, id: VoucherId) -> Result<()> {
        let (voucher, edit) = self.edit(id, "id", Terms::Kept).await?;
        if let Some(sale) = &voucher.sale
            && (sale.has_ever_been_open(self.clock.now())
                || sale.has_had_entries()
                || !self.sales.seal(sale, 0).await?)
        {
            return Err(UserErrorCode::WrongState
                .at("id", "Its sale has been open, or has taken entries. Unlist the voucher instead.")
                .into());
        }
        edit.delete(&voucher).await?;
        self.cache.changed(&Subject::of_voucher(&voucher)).await;
        if voucher.sale.is_some() {
            // If this fails the sale stays sealed, which sells nothing either.
            log_failure("unloading a deleted sale", self.sales.withdraw(id).await);
        }
        Ok(())
    }

    async fn edit(&self, id: VoucherId, field: &str, terms: Terms) -> Result<(Voucher, VoucherEdit)> {
        let edit = self.catalogue.edit_voucher(id, terms == Terms::Stopped).await?;
        Ok(edit.ok_or_else(|| UserError::no_such("voucher", field))?)
    }

    async fn announce(&self, voucher: &Voucher, terms: Terms) -> Result<()> {
        let publish = async {
            match (&voucher.sale, terms) {
                (None, _) | (_, Terms::Kept) => Ok(()),
                (Some(sale), Terms::Changed) => self.sales.publish(sale).await,
                (Some(sale), Terms::Stopped) => self.sales.publish_stop(sale).await,
            }
        };
        let subjects = Subject::of_voucher(voucher);
        tokio::join!(publish, self.cache.changed(&subjects)).0
    }
}
