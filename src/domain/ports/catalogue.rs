//! Shops and vouchers: the store that keeps them, and the cache that the crowd reads.

use std::sync::Arc;

use async_trait::async_trait;

use crate::domain::{
    error::Result,
    ids::{ShopId, VoucherId},
    page::{Page, PageRequest},
    shop::{Shop, ShopDetails, ShopFilter, ShopPatch, ShopType, ShopTypeDetails},
    voucher::{NewVoucher, Shelf, Voucher, VoucherFilter},
};

/// Reads by id. The store offers them, and the cache decorates the store.
#[async_trait]
pub trait Catalogue: Send + Sync {
    async fn shop(&self, id: ShopId) -> Result<Option<Arc<Shop>>>;
    async fn voucher(&self, id: VoucherId) -> Result<Option<Arc<Voucher>>>;
    async fn shelf(&self, shop: ShopId) -> Result<Option<Arc<Shelf>>>;
    async fn shop_types(&self) -> Result<Arc<Vec<ShopType>>>;
}

#[async_trait]
pub trait CatalogueCache: Catalogue {
    /// Call it after a commit and before answering. It cannot fail: the store remembers what is
    /// outdated until Redis has heard.
    async fn changed(&self, subjects: &[Subject]);
}

/// What one cache entry is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Shop(ShopId),
    Voucher(VoucherId),
    Shelf(ShopId),
    ShopTypes,
}

impl Subject {
    pub fn of_voucher(voucher: &Voucher) -> [Self; 2] {
        [Self::Voucher(voucher.id), Self::Shelf(voucher.details.shop)]
    }

    /// As stored in MySQL and in Redis keys.
    pub fn to_parts(self) -> (&'static str, i64) {
        match self {
            Self::Shop(id) => ("shop", id.0),
            Self::Voucher(id) => ("voucher", id.0),
            Self::Shelf(id) => ("shelf", id.0),
            Self::ShopTypes => ("shop-types", 0),
        }
    }

    pub fn from_parts(kind: &str, id: i64) -> Option<Self> {
        let all = [Self::Shop(ShopId(id)), Self::Voucher(VoucherId(id)), Self::Shelf(ShopId(id)), Self::ShopTypes];
        all.into_iter().find(|subject| subject.to_parts().0 == kind)
    }
}

/// Every write notes, in its own transaction, which cache entries it has outdated.
#[async_trait]
pub trait CatalogueStore: Catalogue {
    async fn shops(&self, filter: &ShopFilter, page: PageRequest) -> Result<Page<Arc<Shop>>>;
    async fn vouchers(&self, filter: &VoucherFilter, page: PageRequest) -> Result<Page<Arc<Voucher>>>;
    /// Up to `count` ids above `after`, in the order in which they were committed.
    async fn shop_ids(&self, after: i64, count: usize) -> Result<Vec<i64>>;
    async fn voucher_ids(&self, after: i64, count: usize) -> Result<Vec<i64>>;

    async fn create_shop_type(&self, details: ShopTypeDetails) -> Result<ShopType>;
    async fn create_shop(&self, details: ShopDetails) -> Result<Shop>;
    async fn update_shop(&self, id: ShopId, patch: &ShopPatch) -> Result<Shop>;
    async fn delete_shop(&self, id: ShopId) -> Result<()>;
    async fn create_voucher(&self, new: NewVoucher) -> Result<Voucher>;
    /// Locks the voucher and its sale until the edit is saved or dropped.
    async fn edit_voucher(&self, id: VoucherId) -> Result<Option<(Voucher, Box<dyn VoucherEdit>)>>;

    /// The oldest notes of outdated entries, each with its number.
    async fn outdated(&self) -> Result<Vec<(i64, Subject)>>;
    async fn clear_outdated(&self, notes: &[i64]) -> Result<()>;
}

#[async_trait]
pub trait VoucherEdit: Send {
    async fn save(self: Box<Self>, voucher: &Voucher) -> Result<()>;
    async fn delete(self: Box<Self>, voucher: &Voucher) -> Result<()>;
}
