//! Reads shops, vouchers and sales for display. Each read is noted, so that a kept answer is dropped when something
//! that it shows changes.

use std::sync::Arc;

use super::{Stores, sales::Sales};
use crate::{
    cache::Cache,
    catalogue::{Catalogue, Sizes},
    domain::{
        catalogue::{
            shop::{Shop, ShopFilter, ShopType},
            voucher::Voucher,
            voucher_list::{Listed, VoucherFilter},
        },
        error::Result,
        ids::{ShopId, VoucherId},
        page::{Page, PageRequest},
        rights::Shops,
        sale::{Sale, Snapshot},
    },
    kept::{Topic, note_topic},
};

pub struct Storefront {
    cache: Arc<Cache>,
    catalogue: Catalogue,
    sales: Arc<Sales>,
}

impl Storefront {
    pub fn new(stores: &Stores, sales: Arc<Sales>) -> Self {
        Self { cache: stores.cache.clone(), catalogue: stores.catalogue.clone(), sales }
    }

    /// The catalogue, for a read that bypasses the cache. It notes that any change of the catalogue may outdate the
    /// answer.
    fn uncached(&self) -> &Catalogue {
        note_topic(Topic::Catalogue);
        &self.catalogue
    }

    pub async fn shop(&self, id: ShopId) -> Result<Option<Arc<Shop>>> {
        self.cache.shop(id).await
    }

    pub async fn shop_types(&self) -> Result<Arc<Vec<ShopType>>> {
        self.cache.shop_types().await
    }

    pub async fn voucher(&self, id: VoucherId) -> Result<Option<Arc<Voucher>>> {
        self.cache.voucher(id).await
    }

    /// A sale's live counts. `known` is the sale as the caller last read it, which is the fallback in an outage.
    pub async fn sale(&self, known: &Sale) -> Snapshot {
        self.sales.snapshots().get(known).await
    }

    /// A page of a shop's vouchers from the cache. `None` if it reaches beyond what the cache holds.
    pub async fn cached_vouchers(
        &self,
        shop: ShopId,
        managed: &Shops,
        page: PageRequest,
    ) -> Result<Option<Page<Listed>>> {
        self.cache.page_of_shop(shop, managed, page).await
    }

    pub async fn vouchers(&self, filter: &VoucherFilter, page: PageRequest) -> Result<Page<Listed>> {
        self.uncached().vouchers(filter, page).await
    }

    pub async fn count_vouchers(&self, filter: &VoucherFilter) -> Result<i64> {
        self.uncached().count_vouchers(filter).await
    }

    pub async fn shops(&self, filter: &ShopFilter, page: PageRequest) -> Result<Page<Arc<Shop>>> {
        self.uncached().shops(filter, page).await
    }

    pub async fn has_blocked_shops(&self) -> Result<bool> {
        self.uncached().has_blocked_shops().await
    }

    pub async fn count_shops(&self, filter: &ShopFilter) -> Result<i64> {
        self.uncached().count_shops(filter).await
    }

    /// The sales that pending orders have sold out, which MySQL cannot know yet.
    pub async fn exhausted_sales(&self) -> Vec<VoucherId> {
        self.sales.snapshots().exhausted().await
    }

    /// How many rows a search may have to read.
    pub fn sizes(&self) -> Sizes {
        self.catalogue.sizes()
    }
}
