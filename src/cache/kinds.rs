//! The kinds of value that are cached, and how each is loaded and evicted.

use std::{sync::Arc, time::Duration};

use futures_util::{FutureExt, future::try_join_all};

use super::{Strategy, known_ids::KnownIds, levels::Levels, shared::SharedLevel};
use crate::{
    catalogue::Catalogue,
    domain::{
        catalogue::{
            shop::{Shop, ShopType},
            subject::Subject,
            voucher::{ShopVouchers, Voucher},
        },
        clock::Clock,
        error::Result,
        ids::{ShopId, VoucherId},
    },
    kept::{Changes, Topic},
    redis::Redis,
    telemetry::log_failure,
};

/// The most batches of outdated items that one call of `evict_outdated` handles.
const MOST_EVICTION_ROUNDS: usize = 100;

/// The cached reads of the catalogue, with one `Levels` for each kind of value.
pub struct Cache {
    catalogue: Catalogue,
    shared: Arc<SharedLevel>,
    shop_ids: Arc<KnownIds>,
    voucher_ids: Arc<KnownIds>,
    shops: Levels<ShopId, Shop>,
    vouchers: Levels<VoucherId, Voucher>,
    shop_vouchers: Levels<ShopId, ShopVouchers>,
    shop_types: Levels<(), Vec<ShopType>>,
    /// Records what this process has changed, so that kept answers which used it are not given out again.
    changes: Arc<Changes>,
}

impl Cache {
    pub fn new(
        catalogue: Catalogue,
        redis: Redis,
        clock: Clock,
        ttl: Duration,
        strategy: Option<Arc<dyn Strategy>>,
    ) -> Self {
        let shared = Arc::new(SharedLevel::new(redis, clock, ttl, strategy));
        let shop_ids = Arc::new(KnownIds::new(catalogue.clone(), |catalogue, after, count| {
            catalogue.shop_ids(after, count).boxed()
        }));
        let voucher_ids = Arc::new(KnownIds::new(catalogue.clone(), |catalogue, after, count| {
            catalogue.voucher_ids(after, count).boxed()
        }));
        Self {
            shops: Levels::new(
                catalogue.clone(),
                shared.clone(),
                Some(shop_ids.clone()),
                Subject::Shop,
                |catalogue, id| catalogue.shop(id).boxed(),
            ),
            shop_vouchers: Levels::new(
                catalogue.clone(),
                shared.clone(),
                Some(shop_ids.clone()),
                Subject::ShopVouchers,
                |catalogue, id| catalogue.shop_vouchers(id).boxed(),
            ),
            vouchers: Levels::new(
                catalogue.clone(),
                shared.clone(),
                Some(voucher_ids.clone()),
                Subject::Voucher,
                |catalogue, id| catalogue.voucher(id).boxed(),
            ),
            shop_types: Levels::new(
                catalogue.clone(),
                shared.clone(),
                None,
                |()| Subject::ShopTypes,
                |catalogue, ()| catalogue.shop_types().map(|types| types.map(Some)).boxed(),
            ),
            catalogue,
            shared,
            shop_ids,
            voucher_ids,
            changes: Arc::new(Changes::new()),
        }
    }

    /// Puts all that a voucher's page needs into Redis.
    pub async fn warm(&self, voucher: VoucherId) -> Result<()> {
        if self.shared.strategy.is_some()
            && let Some(voucher) = self.vouchers.warm(voucher).await?
        {
            let shop = voucher.details.shop;
            tokio::try_join!(self.shops.warm(shop), self.shop_vouchers.warm(shop), self.shop_types.warm(()))?;
        }
        Ok(())
    }

    /// Evicts what MySQL has noted as outdated, in case the process that changed it could not.
    pub async fn evict_outdated(&self) -> Result<()> {
        let evict_all = async {
            for _ in 0..MOST_EVICTION_ROUNDS {
                let (notes, subjects): (Vec<_>, Vec<_>) = self.catalogue.outdated().await?.into_iter().unzip();
                let last_mark = self.catalogue.eviction_mark().await?;
                if notes.is_empty() {
                    return self.shared.mark(last_mark, last_mark).await;
                }
                self.shared.evict(&subjects).await?;
                let mark = self.shared.mark_after(last_mark);
                self.shared.mark(last_mark, mark).await?;
                self.catalogue.clear_outdated(&notes, mark).await?;
                self.reload_vouchers(&subjects).await;
            }
            Ok(())
        };
        self.shared.catch_up(evict_all).await
    }

    pub async fn shop(&self, id: ShopId) -> Result<Option<Arc<Shop>>> {
        self.shops.get(id).await
    }

    pub async fn voucher(&self, id: VoucherId) -> Result<Option<Arc<Voucher>>> {
        self.vouchers.get(id).await
    }

    pub async fn shop_vouchers(&self, shop: ShopId) -> Result<Option<Arc<ShopVouchers>>> {
        self.shop_vouchers.get(shop).await
    }

    pub async fn shop_types(&self) -> Result<Arc<Vec<ShopType>>> {
        Ok(self.shop_types.get(()).await?.unwrap_or_default())
    }

    /// Evicts the items that a change has outdated. Call it after the commit and before answering. It cannot fail:
    /// MySQL remembers what is outdated, and `evict_outdated` repeats the eviction.
    pub async fn changed(&self, subjects: &[Subject]) {
        // Redis first, or a local fetch could bring the old value back from there.
        log_failure("evicting from the cache", self.shared.evict(subjects).await);
        for subject in subjects {
            match *subject {
                Subject::Shop(id) => _ = tokio::join!(self.shops.forget(id), self.shop_ids.admit(id.0)),
                Subject::Voucher(id) => _ = tokio::join!(self.vouchers.forget(id), self.voucher_ids.admit(id.0)),
                Subject::ShopVouchers(id) => self.shop_vouchers.forget(id).await,
                Subject::ShopTypes | Subject::All => self.shop_types.forget(()).await,
            }
            self.changes.note(Topic::Item(*subject));
        }
        self.changes.note(Topic::Catalogue);
        self.reload_vouchers(subjects).await;
    }

    pub fn changes(&self) -> &Arc<Changes> {
        &self.changes
    }

    /// Puts evicted vouchers straight back into Redis. Purchases do not read the voucher, so nothing else may reload
    /// it, and its page must still show if MySQL then goes away.
    async fn reload_vouchers(&self, evicted: &[Subject]) {
        let reloads = evicted.iter().filter_map(|subject| match subject {
            Subject::Voucher(id) if self.shared.strategy.is_some() => Some(self.vouchers.warm(*id)),
            _ => None,
        });
        log_failure("caching a changed voucher", try_join_all(reloads).await);
    }
}
