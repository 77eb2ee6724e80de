//! Changes to vouchers and their sales.

use std::{sync::Arc, time::Duration};

use super::Merchant;
use crate::{
    catalogue::VoucherEdit,
    domain::{
        caller::Caller,
        catalogue::{
            history::{Author, ChangeKind},
            subject::Subject,
            voucher::{NewVoucher, Voucher, VoucherPatch, shop_is_blocked},
        },
        clock::Time,
        error::{Result, UserError, UserErrorCode, within},
        ids::VoucherId,
        reason::Reason,
        rights::Right,
        sale::{input::NewSale, patch::SalePatch, pruning::Pruning},
    },
    telemetry::log_failure,
};

/// How long a pause waits for MySQL before the gate holds it instead. A pause must be answered within 3 s.
const PAUSE_COMMIT_TIMEOUT: Duration = Duration::from_millis(1500);

/// What a change does to the terms of its voucher's sale.
#[derive(Clone, Copy, PartialEq)]
enum Effect {
    Kept,
    Changed,
    /// Paused, unlisted, given another end, or called off.
    Stopped,
}

impl Merchant {
    pub async fn create_voucher(&self, new: NewVoucher, by: &str) -> Result<Voucher> {
        let voucher = self.catalogue.create_voucher(new.checked()?, by).await?;
        // The voucher is committed, so an error would only make the caller create a second one. If this load fails, the
        // reconciler loads the sale.
        log_failure(
            "loading a new sale",
            self.announce(&voucher, Effect::Changed, &Subject::of_voucher(&voucher)).await,
        );
        Ok(voucher)
    }

    pub async fn update_voucher(&self, id: VoucherId, patch: &VoucherPatch, caller: &Caller) -> Result<Voucher> {
        let effect = match patch {
            VoucherPatch { listed: Some(false), .. } | VoucherPatch { blocked: Some(true), .. } => Effect::Stopped,
            VoucherPatch { listed: None, price: None, value: None, sale: None, .. } => Effect::Kept,
            _ => Effect::Changed,
        };
        let mut edit = self.edit(id, "id", effect).await?;
        if patch.listed == Some(true) && edit.is_shop_blocked().await? {
            return Err(shop_is_blocked().into());
        }
        // Checked under the voucher's lock, or this save could restore a branch that an admin has just removed.
        caller.check_branches(patch.also_at.as_deref().unwrap_or_default(), &edit.old.details.also_at)?;
        let voucher = patch.apply(edit.old.clone(), edit.now)?;
        let (old, new) = (&edit.old.details.offer, &voucher.details.offer);
        if old.price != new.price || old.value != new.value {
            let field = if old.price == new.price { "input.value" } else { "input.price" };
            self.seal_untouched(&edit.old, edit.now, field, "Create another voucher instead.").await?;
        }
        let seed = patch.sale.as_ref().and_then(NewSale::seed);
        let author = Author { by: caller.buyer.as_str(), action: ChangeKind::UpdateVoucher };
        let outdated = edit.save(&voucher, seed, author).await?;
        self.announce(&voucher, effect, &outdated).await.map(|()| voucher)
    }

    /// Blocks one voucher because its shop is blocked. Does nothing if the voucher is gone, or if the shop's block was
    /// lifted.
    pub(super) async fn block_with_shop(&self, id: VoucherId, by: &str) -> Result<()> {
        let Some(mut edit) = self.catalogue.edit_voucher(id, true).await? else { return Ok(()) };
        if !edit.is_shop_blocked().await? {
            return Ok(());
        }
        let mut voucher = edit.old.clone();
        voucher.block(edit.now);
        let outdated = edit.save(&voucher, None, Author { by, action: ChangeKind::UpdateShop }).await?;
        let is_over = voucher.sale.as_ref().is_none_or(|sale| sale.retired);
        self.announce(&voucher, if is_over { Effect::Kept } else { Effect::Stopped }, &outdated).await
    }

    /// Changes a sale, and returns its voucher. If the patch only pauses and MySQL is away, the gate holds the pause.
    /// The voucher then comes from the cache, and is `None` if the cache does not have it.
    pub async fn update_sale(&self, id: VoucherId, patch: &SalePatch, by: &str) -> Result<Option<Arc<Voucher>>> {
        let commit = async { self.commit_sale(id, patch, by).await.map(|voucher| Some(Arc::new(voucher))) };
        if !patch.only_pauses() || !self.sales.keeper().holds_pauses() {
            return commit.await;
        }
        match within(PAUSE_COMMIT_TIMEOUT, "MySQL", commit).await {
            Err(error) if error.is_unavailable() && self.sales.keeper().hold_pause(id, by).await? => {
                self.sales.snapshots().forget(id);
                tracing::warn!(voucher = %id, %error, "the gate holds a pause until MySQL has it");
                Ok(within(PAUSE_COMMIT_TIMEOUT / 2, "MySQL", self.cache.voucher(id)).await.unwrap_or_default())
            }
            outcome => outcome,
        }
    }

    async fn commit_sale(&self, id: VoucherId, patch: &SalePatch, by: &str) -> Result<Voucher> {
        let (asked_at, effect) = (self.clock.now(), if patch.may_stop() { Effect::Stopped } else { Effect::Changed });
        // Pausing or resuming replaces a pause that the gate holds, so that one is committed first, to get into the
        // history. A resume must wait for that. A pause waits only briefly, and goes ahead even if it fails.
        let earlier = self.sales.keeper().commit_held_pause(id);
        match patch.paused {
            Some(true) => {
                log_failure("committing a held pause", within(PAUSE_COMMIT_TIMEOUT / 6, "Redis", earlier).await)
            }
            Some(false) => earlier.await?,
            None => drop(earlier),
        }
        let edit = self.edit(id, "voucherId", effect).await?;
        let old = edit.old.sale.as_ref().ok_or_else(|| UserError::missing(Reason::NoSuchSale, "voucherId"))?;
        let mut new = patch.apply(old, &edit.old.details.offer.validity, edit.now)?;
        new.pause_decided_at = old.pause_decided_at.max(patch.paused.map(|_| asked_at));
        if let Some(field) = new.terms.limit.lowered_field(old.terms.limit) {
            self.seal_untouched(&edit.old, edit.now, field, "This can only rise.").await?;
        }
        let most_orders = new.terms.most_orders(edit.now);
        if patch.may_withhold_more(&old.terms) && !self.sales.keeper().seal(old, most_orders).await? {
            return Err(UserErrorCode::WrongState
                .at(
                    patch.stock_field(),
                    Reason::StockBelowSold,
                    "More units are sold or pending than would be on sale.",
                )
                .into());
        }
        let voucher = Voucher { sale: Some(new), ..edit.old.clone() };
        let outdated = edit.save(&voucher, None, Author { by, action: ChangeKind::UpdateSale }).await?;
        self.announce(&voucher, effect, &outdated).await.map(|()| voucher)
    }

    /// Calls a sale off. A worker cancels its unpaid orders afterwards.
    pub async fn call_off(&self, id: VoucherId, by: &str) -> Result<Voucher> {
        let edit = self.edit(id, "voucherId", Effect::Stopped).await?;
        let mut voucher = edit.old.clone();
        voucher.sale.as_mut().ok_or_else(|| UserError::missing(Reason::NoSuchSale, "voucherId"))?.call_off(edit.now);
        let outdated = edit.save(&voucher, None, Author { by, action: ChangeKind::CancelSale }).await?;
        self.announce(&voucher, Effect::Stopped, &outdated).await.map(|()| voucher)
    }

    /// Lets the voucher's existing orders be used until `until`. It writes only the voucher, however many orders there
    /// are.
    pub async fn extend_orders(&self, id: VoucherId, until: Time, by: &str) -> Result<Voucher> {
        let edit = self.edit(id, "voucherId", Effect::Kept).await?;
        let mut voucher = edit.old.clone();
        voucher.extend_orders(until, edit.now)?;
        let outdated = edit.save(&voucher, None, Author { by, action: ChangeKind::ExtendOrders }).await?;
        self.announce(&voucher, Effect::Kept, &outdated).await.map(|()| voucher)
    }

    pub async fn delete_voucher(&self, id: VoucherId, caller: &Caller) -> Result<()> {
        let edit = self.edit(id, "id", Effect::Kept).await?;
        // Only an admin may delete a blocked voucher, since its history goes with it, and the admin may need that.
        if edit.old.blocked && !caller.may_everywhere(Right::Administer) {
            let advice = "An admin has blocked the voucher, and must lift that first.";
            return Err(UserErrorCode::WrongState.at("id", Reason::VoucherBlocked, advice).into());
        }
        self.seal_untouched(&edit.old, edit.now, "id", "Unlist the voucher instead.").await?;
        let voucher = edit.old.clone();
        edit.delete().await?;
        self.cache.changed(&Subject::of_voucher(&voucher)).await;
        if voucher.sale.is_some() {
            // If this fails the sale stays sealed, which sells nothing either.
            log_failure("unloading a deleted sale", self.sales.keeper().withdraw(id).await);
        }
        Ok(())
    }

    /// Locks the voucher and its sale for a change. A voucher that is being pruned counts as missing.
    async fn edit(&self, id: VoucherId, field: &str, effect: Effect) -> Result<VoucherEdit> {
        let edit = self.catalogue.edit_voucher(id, effect == Effect::Stopped).await?;
        let edit = edit.filter(|edit| edit.old.sale.as_ref().is_none_or(|sale| sale.pruning == Pruning::No));
        Ok(edit.ok_or_else(|| UserError::missing(Reason::NoSuchVoucher, field))?)
    }

    /// Fails if a buyer may have relied on the sale, because it has been open or has taken entries. Otherwise it seals
    /// the sale, so that nobody can buy until the edit has ended.
    async fn seal_untouched(&self, voucher: &Voucher, now: Time, field: &str, advice: &str) -> Result<()> {
        match &voucher.sale {
            Some(sale) if !sale.is_untouched(now) || !self.sales.keeper().seal(sale, 0).await? => {
                Err(UserErrorCode::WrongState
                    .at(
                        field,
                        Reason::SaleHasBeenOpen,
                        format!("Its sale has been open, or has taken entries. {advice}"),
                    )
                    .into())
            }
            _ => Ok(()),
        }
    }

    /// Makes a committed change take effect: gives the gate the new terms, and evicts what is `outdated` from the
    /// cache.
    async fn announce(&self, voucher: &Voucher, effect: Effect, outdated: &[Subject]) -> Result<()> {
        let publish = async {
            match (&voucher.sale, effect) {
                (None, _) | (_, Effect::Kept) => Ok(()),
                (Some(sale), Effect::Changed) => self.sales.publish(sale).await,
                (Some(sale), Effect::Stopped) => self.sales.publish_stop(sale).await,
            }
        };
        tokio::join!(publish, self.cache.changed(outdated)).0
    }
}
