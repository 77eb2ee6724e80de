//! The catalogue: shops and vouchers in MySQL. Every write notes, in its own transaction, what it has
//! outdated in the cache.

mod blocks;
mod branches;
mod conditions;
pub mod import;
mod keys;
mod outdated;
mod sale_states;
mod shop_search;
mod shop_types;
mod shops;
mod sizes;
mod voucher_conditions;
mod voucher_edit;
mod voucher_search;
mod vouchers;

use std::sync::Arc;

use parking_lot::Mutex;

pub use self::{blocks::ToBlock, sizes::Sizes, voucher_edit::VoucherEdit};
use crate::{
    domain::{
        batcher::Batcher,
        catalogue::{
            offer::Offers,
            shop::{Shop, ShopType},
            voucher::{ShopVouchers, Voucher},
        },
        clock::Clock,
        ids::{ShopId, VoucherId},
    },
    ledger::sales::offers,
    mysql::{prelude::*, schema},
};

/// The handle through which services read and change the catalogue. Each `Batcher` gathers concurrent lookups of one
/// kind into a single query.
#[derive(Clone)]
pub struct Catalogue {
    mysql: Mysql,
    clock: Clock,
    sizes: Arc<Mutex<Sizes>>,
    shops: Batcher<ShopId, Option<Arc<Shop>>>,
    vouchers: Batcher<VoucherId, Option<Arc<Voucher>>>,
    offers: Batcher<VoucherId, Option<Arc<Offers>>>,
    shop_vouchers: Batcher<ShopId, Option<Arc<ShopVouchers>>>,
    shop_types: Batcher<(), Arc<Vec<ShopType>>>,
}

impl Catalogue {
    pub fn new(mysql: Mysql, clock: Clock) -> Self {
        Self {
            shops: lookup(&mysql, "shops", self::shops::find_all),
            vouchers: lookup(&mysql, "vouchers", self::vouchers::find_all),
            offers: lookup(&mysql, "offers", offers::find_all),
            shop_vouchers: lookup(&mysql, "shop_vouchers", self::vouchers::find_ids_by_shop),
            shop_types: lookup(&mysql, "shop_types", |mysql, callers| async move {
                let types = Arc::new(self::shop_types::find_all(&mut mysql.read().await?).await?);
                Ok(vec![types; callers.len()])
            }),
            sizes: Arc::default(),
            mysql,
            clock,
        }
    }

    pub async fn shop(&self, id: ShopId) -> Result<Option<Arc<Shop>>> {
        self.shops.ask(id).await
    }

    pub async fn voucher(&self, id: VoucherId) -> Result<Option<Arc<Voucher>>> {
        self.vouchers.ask(id).await
    }

    pub async fn offers(&self, id: VoucherId) -> Result<Option<Arc<Offers>>> {
        self.offers.ask(id).await
    }

    pub async fn shop_vouchers(&self, shop: ShopId) -> Result<Option<Arc<ShopVouchers>>> {
        self.shop_vouchers.ask(shop).await
    }

    pub async fn shop_types(&self) -> Result<Arc<Vec<ShopType>>> {
        self.shop_types.ask(()).await
    }

    async fn counter(&self, name: &'static str) -> Result<i64> {
        let query = id_counters::table.find(name).select(id_counters::last_id);
        Ok(self.mysql.read().await?.run(|db| query.load(db)).await?.pop().unwrap_or(0))
    }

    /// Up to `count` shop ids above `after`, lowest first. That is also the order in which they were committed.
    pub async fn shop_ids(&self, after: i64, count: usize) -> Result<Vec<i64>> {
        let query = schema::shops::table
            .select(schema::shops::id)
            .filter(schema::shops::id.gt(after))
            .order(schema::shops::id)
            .limit(count as i64);
        self.mysql.read().await?.run(|db| query.load(db)).await
    }

    pub async fn voucher_ids(&self, after: i64, count: usize) -> Result<Vec<i64>> {
        let query = schema::vouchers::table
            .select(schema::vouchers::id)
            .filter(schema::vouchers::id.gt(after))
            .order(schema::vouchers::id)
            .limit(count as i64);
        self.mysql.read().await?.run(|db| query.load(db)).await
    }
}

/// Takes the next id for `table`. The counter stays locked until the transaction ends, so that ids commit in order.
async fn next_id(session: &mut Session, table: &'static str) -> Result<i64> {
    use id_counters::last_id;

    let counter = id_counters::table.find(table);
    session.run(|db| diesel::update(counter).set(last_id.eq(last_id + 1)).execute(db)).await?;
    session.run(|db| counter.select(last_id).get_result(db)).await
}
