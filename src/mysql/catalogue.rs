//! The `Catalogue` and `CatalogueStore` ports.

use std::sync::Arc;

use async_trait::async_trait;

use super::{Mysql, lookup, outdated, prelude::*, shop_search};
use crate::domain::{
    batcher::Batcher,
    clock::Clock,
    ids::{ShopId, VoucherId},
    page::{Page, PageRequest},
    ports::{Catalogue, CatalogueStore, Subject, VoucherEdit},
    shop::{Shop, ShopDetails, ShopFilter, ShopPatch, ShopType, ShopTypeDetails},
    voucher::{NewVoucher, Shelf, Voucher, VoucherFilter},
};

pub struct MysqlCatalogue {
    mysql: Mysql,
    clock: Clock,
    shops: Batcher<ShopId, Option<Arc<Shop>>>,
    vouchers: Batcher<VoucherId, Option<Arc<Voucher>>>,
    shelves: Batcher<ShopId, Option<Arc<Shelf>>>,
    shop_types: Batcher<(), Arc<Vec<ShopType>>>,
}

impl MysqlCatalogue {
    pub fn new(mysql: Mysql, clock: Clock) -> Self {
        Self {
            shops: lookup(&mysql, super::shops::find_all),
            vouchers: lookup(&mysql, super::vouchers::find_all),
            shelves: lookup(&mysql, super::vouchers::find_shelves),
            shop_types: lookup(&mysql, |mysql, callers| async move {
                let types = Arc::new(super::shops::types(&mut mysql.read().await?).await?);
                Ok(vec![types; callers.len()])
            }),
            mysql,
            clock,
        }
    }
}

/// Keeps the counter locked until the transaction ends, so that ids commit in order.
pub(super) async fn next_id(session: &mut Session, table: &'static str) -> Result<i64> {
    use id_counters::last_id;

    let counter = id_counters::table.find(table);
    session.run(|db| diesel::update(counter).set(last_id.eq(last_id + 1)).execute(db)).await?;
    session.run(|db| counter.select(last_id).get_result(db)).await
}

#[async_trait]
impl Catalogue for MysqlCatalogue {
    async fn shop(&self, id: ShopId) -> Result<Option<Arc<Shop>>> {
        self.shops.ask(id).await
    }

    async fn voucher(&self, id: VoucherId) -> Result<Option<Arc<Voucher>>> {
        self.vouchers.ask(id).await
    }

    async fn shelf(&self, shop: ShopId) -> Result<Option<Arc<Shelf>>> {
        self.shelves.ask(shop).await
    }

    async fn shop_types(&self) -> Result<Arc<Vec<ShopType>>> {
        self.shop_types.ask(()).await
    }
}

#[async_trait]
impl CatalogueStore for MysqlCatalogue {
    async fn shops(&self, filter: &ShopFilter, page: PageRequest) -> Result<Page<Arc<Shop>>> {
        shop_search::search(&mut self.mysql.read().await?, filter, page).await
    }

    async fn vouchers(&self, filter: &VoucherFilter, page: PageRequest) -> Result<Page<Arc<Voucher>>> {
        super::vouchers::list(&mut self.mysql.read().await?, filter, page, self.clock.now()).await
    }

    async fn shop_ids(&self, after: i64, count: usize) -> Result<Vec<i64>> {
        let query = shops::table.select(shops::id).filter(shops::id.gt(after)).order(shops::id).limit(count as i64);
        self.mysql.read().await?.run(|db| query.load(db)).await
    }

    async fn voucher_ids(&self, after: i64, count: usize) -> Result<Vec<i64>> {
        let query =
            vouchers::table.select(vouchers::id).filter(vouchers::id.gt(after)).order(vouchers::id).limit(count as i64);
        self.mysql.read().await?.run(|db| query.load(db)).await
    }

    async fn create_shop_type(&self, details: ShopTypeDetails) -> Result<ShopType> {
        super::shops::create_type(self.mysql.begin().await?, details).await
    }

    async fn create_shop(&self, details: ShopDetails) -> Result<Shop> {
        super::shops::create(self.mysql.begin().await?, details).await
    }

    async fn update_shop(&self, id: ShopId, patch: &ShopPatch) -> Result<Shop> {
        super::shops::update(self.mysql.begin().await?, id, patch).await
    }

    async fn delete_shop(&self, id: ShopId) -> Result<()> {
        super::shops::delete(self.mysql.begin().await?, id).await
    }

    async fn create_voucher(&self, new: NewVoucher) -> Result<Voucher> {
        super::vouchers::create(self.mysql.begin().await?, new, self.clock.now()).await
    }

    async fn edit_voucher(&self, id: VoucherId) -> Result<Option<(Voucher, Box<dyn VoucherEdit>)>> {
        super::vouchers::edit(self.mysql.begin().await?, id).await
    }

    async fn outdated(&self) -> Result<Vec<(i64, Subject)>> {
        outdated::oldest(&mut self.mysql.read().await?).await
    }

    async fn clear_outdated(&self, notes: &[i64]) -> Result<()> {
        outdated::clear(&mut self.mysql.read().await?, notes).await
    }
}
