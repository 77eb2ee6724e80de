//! The catalogue, decorated with one cache for each kind of entry.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use futures_util::FutureExt;

use super::{Strategy, generic::Cache, known_ids::KnownIds, shared::SharedLevel};
use crate::{
    domain::{
        clock::Clock,
        error::Result,
        ids::{ShopId, VoucherId},
        ports::{Catalogue, CatalogueCache, CatalogueStore, Subject},
        shop::{Shop, ShopType},
        voucher::{Shelf, Voucher},
    },
    redis::Redis,
};

const MOST_EVICTION_ROUNDS: usize = 100;

pub struct CachedCatalogue {
    store: Arc<dyn CatalogueStore>,
    shared: Arc<SharedLevel>,
    shop_ids: Arc<KnownIds>,
    voucher_ids: Arc<KnownIds>,
    shops: Cache<ShopId, Shop>,
    vouchers: Cache<VoucherId, Voucher>,
    shelves: Cache<ShopId, Shelf>,
    shop_types: Cache<(), Vec<ShopType>>,
}

impl CachedCatalogue {
    pub fn new(
        store: Arc<dyn CatalogueStore>,
        redis: Redis,
        clock: Clock,
        ttl: Duration,
        strategy: Option<Arc<dyn Strategy>>,
    ) -> Self {
        let shared = Arc::new(SharedLevel::new(redis, clock, ttl, strategy));
        let shop_ids = Arc::new(KnownIds::new(store.clone(), |store, after, count| store.shop_ids(after, count)));
        let voucher_ids = Arc::new(KnownIds::new(store.clone(), |store, after, count| store.voucher_ids(after, count)));
        Self {
            shops: Cache::new(store.clone(), shared.clone(), Some(shop_ids.clone()), Subject::Shop, |store, id| {
                store.shop(id)
            }),
            shelves: Cache::new(store.clone(), shared.clone(), Some(shop_ids.clone()), Subject::Shelf, |store, id| {
                store.shelf(id)
            }),
            vouchers: Cache::new(
                store.clone(),
                shared.clone(),
                Some(voucher_ids.clone()),
                Subject::Voucher,
                |store, id| store.voucher(id),
            ),
            shop_types: Cache::new(
                store.clone(),
                shared.clone(),
                None,
                |()| Subject::ShopTypes,
                |store, ()| store.shop_types().map(|types| types.map(Some)).boxed(),
            ),
            store,
            shared,
            shop_ids,
            voucher_ids,
        }
    }

    /// Puts all that a voucher's page needs into Redis.
    pub async fn warm(&self, voucher: VoucherId) -> Result<()> {
        if self.shared.strategy.is_some()
            && let Some(voucher) = self.vouchers.warm(voucher).await?
        {
            let shop = voucher.details.shop;
            tokio::try_join!(self.shops.warm(shop), self.shelves.warm(shop), self.shop_types.warm(()))?;
        }
        Ok(())
    }

    /// Evicts what MySQL has noted as outdated, in case the process that changed it could not.
    pub async fn evict_outdated(&self) -> Result<()> {
        let evict_all = async {
            for _ in 0..MOST_EVICTION_ROUNDS {
                let (notes, subjects): (Vec<_>, Vec<_>) = self.store.outdated().await?.into_iter().unzip();
                if notes.is_empty() {
                    break;
                }
                self.shared.evict(&subjects).await?;
                self.store.clear_outdated(&notes).await?;
            }
            Ok(())
        };
        self.shared.catch_up(evict_all).await
    }
}

#[async_trait]
impl Catalogue for CachedCatalogue {
    async fn shop(&self, id: ShopId) -> Result<Option<Arc<Shop>>> {
        self.shops.get(id).await
    }

    async fn voucher(&self, id: VoucherId) -> Result<Option<Arc<Voucher>>> {
        self.vouchers.get(id).await
    }

    async fn shelf(&self, shop: ShopId) -> Result<Option<Arc<Shelf>>> {
        self.shelves.get(shop).await
    }

    async fn shop_types(&self) -> Result<Arc<Vec<ShopType>>> {
        Ok(self.shop_types.get(()).await?.unwrap_or_default())
    }
}

#[async_trait]
impl CatalogueCache for CachedCatalogue {
    async fn changed(&self, subjects: &[Subject]) {
        // Redis first, or a local fetch could bring the old value back from there.
        self.shared.evict(subjects).await.ok();
        for subject in subjects {
            match *subject {
                Subject::Shop(id) => _ = tokio::join!(self.shops.forget(id), self.shop_ids.admit(id.0)),
                Subject::Voucher(id) => _ = tokio::join!(self.vouchers.forget(id), self.voucher_ids.admit(id.0)),
                Subject::Shelf(id) => self.shelves.forget(id).await,
                Subject::ShopTypes => self.shop_types.forget(()).await,
            }
        }
    }
}
