//! Orders in the ledger. This file looks them up by id, buyer, code and sale.

pub mod changes;
pub mod holdings;
pub mod journal;
pub mod lapsed;
pub mod order_conditions;
pub mod order_list;
pub mod order_rows;
pub mod record;
pub mod references;
pub mod scanners;
pub mod sell;
pub mod stages;
pub mod unpaid;
pub mod uptime;

use std::collections::{BTreeSet, HashMap};

use futures_util::future::try_join_all;

use self::order_rows::{KeyRow, ORDER_KEY, OrderRow, RejectedRow, admitted, read_all};
use super::{Ledger, ROWS_PER_READ};
use crate::{
    domain::{
        catalogue::offer::Deal,
        ids::{BuyerId, OrderId, ShopId, VoucherId},
        money::Money,
        order::{Admitted, Order, Status, code::Code},
    },
    mysql::prelude::*,
};

impl Ledger {
    pub async fn orders(&self, ids: &[OrderId]) -> Result<Vec<Order>> {
        let mut session = self.mysql.read().await?;
        let mut ids: BTreeSet<_> = ids.iter().map(|id| id.0).collect();
        let mut found =
            read_all(session.run(|db| orders::table.filter(orders::id.eq_any(&ids)).load::<OrderRow>(db)).await?)?;
        found.iter().for_each(|order| _ = ids.remove(&order.id.0));
        if !ids.is_empty() {
            let query = rejected_orders::table.filter(rejected_orders::id.eq_any(ids));
            found.extend(read_all(session.run(|db| query.load::<RejectedRow>(db)).await?)?);
        }
        Ok(found)
    }

    /// The buyer's orders in a sale, oldest first. Rejected ones are left out.
    pub async fn orders_of(&self, sale: VoucherId, buyer: &BuyerId) -> Result<Vec<Order>> {
        self.by_buyer.ask((sale, buyer.clone())).await
    }

    pub async fn order_ids_of(&self, sale: VoucherId, buyers: &[BuyerId]) -> Result<Vec<Vec<OrderId>>> {
        let all = try_join_all(buyers.iter().map(|buyer| self.orders_of(sale, buyer))).await?;
        Ok(all.iter().map(|own| own.iter().map(|order| order.id).collect()).collect())
    }

    pub async fn order_by_code(&self, code: &Code) -> Result<Option<Order>> {
        let query = orders::table.filter(orders::code.eq(code.as_str()));
        Ok(read_all(self.mysql.read().await?.run(|db| query.load::<OrderRow>(db)).await?)?.pop())
    }

    /// The deal (shop, price and offer version) that each of these orders was bought under. A rejected order is left
    /// out.
    pub async fn deals(&self, ids: Vec<OrderId>) -> Result<HashMap<OrderId, Deal>> {
        let query = orders::table.filter(orders::id.eq_any(Vec::from_iter(ids.iter().map(|id| id.0))));
        let query =
            query.select((orders::id, orders::shop_id, orders::amount, orders::currency, orders::offer_version));
        let rows: Vec<(i64, i64, String, String, i32)> = self.mysql.read().await?.run(|db| query.load(db)).await?;
        let read = |(id, shop, amount, currency, offer_version): (_, _, String, _, _)| {
            Ok((OrderId(id), Deal { shop: ShopId(shop), price: Money::stored(&amount, currency)?, offer_version }))
        };
        rows.into_iter().map(read).collect()
    }

    pub async fn count_orders(&self, sale: VoucherId) -> Result<Vec<(Status, i64)>> {
        let mut session = self.mysql.read().await?;
        let query = orders::table.filter(orders::voucher_id.eq(sale.0)).group_by(orders::status);
        let rows: Vec<(String, i64)> =
            session.run(|db| query.select((orders::status, diesel::dsl::count_star())).load(db)).await?;
        let rejected = session.run(|db| sales::table.find(sale.0).select(sales::rejected).load::<i64>(db)).await?;
        let counts = rows.into_iter().filter_map(|(status, count)| Some((status.parse().ok()?, count)));
        Ok(counts.chain(rejected.into_iter().map(|count| (Status::Rejected, count))).collect())
    }

    /// Reads the next batch of a sale's orders, in the order of their ids. The batch is empty at the end.
    pub async fn orders_after(&self, sale: VoucherId, after: OrderId) -> Result<Vec<Admitted>> {
        let query = orders::table.filter(orders::voucher_id.eq(sale.0).and(orders::id.gt(after.0)));
        let query = query.order(orders::id).select(ORDER_KEY).limit(ROWS_PER_READ);
        self.mysql.read().await?.run(|db| query.load::<KeyRow>(db)).await?.into_iter().map(admitted).collect()
    }
}

/// The id of each of these buyers' latest order in the sale. A buyer without an order is left out.
pub(super) async fn ids_of(
    session: &mut Session,
    sale: VoucherId,
    buyers: &[&BuyerId],
) -> Result<HashMap<BuyerId, OrderId>> {
    let buyers = Vec::from_iter(buyers.iter().map(|buyer| buyer.as_str().as_bytes()));
    let query = orders::table.filter(orders::voucher_id.eq(sale.0).and(orders::buyer_id.eq_any(buyers)));
    let mut rows = session.run(|db| query.select(ORDER_KEY).load::<KeyRow>(db)).await?;
    rows.sort();
    rows.into_iter().map(|row| admitted(row).map(|order| (order.buyer, order.id))).collect()
}

pub(super) async fn find_by_buyers(mysql: Mysql, keys: Vec<(VoucherId, BuyerId)>) -> Result<Vec<Vec<Order>>> {
    let vouchers: BTreeSet<_> = keys.iter().map(|(voucher, _)| voucher.0).collect();
    let buyers: BTreeSet<_> = keys.iter().map(|(_, buyer)| buyer.as_str().as_bytes()).collect();
    let query = orders::table.filter(orders::buyer_id.eq_any(buyers).and(orders::voucher_id.eq_any(vouchers)));
    let mut found = read_all(mysql.read().await?.run(|db| query.load::<OrderRow>(db)).await?)?;
    found.sort_by_key(|order| order.id);
    let mut own = HashMap::<_, Vec<_>>::new();
    found.into_iter().for_each(|order| own.entry((order.voucher, order.buyer.clone())).or_default().push(order));
    Ok(keys.iter().map(|key| own.get(key).cloned().unwrap_or_default()).collect())
}
