//! The `OrderBook` port.

use std::collections::BTreeSet;

use async_trait::async_trait;
use chrono::TimeDelta;

use super::{
    Mysql, in_order, lookup,
    order_rows::{OrderChanges, OrderRow, RejectedRow, read_all},
    pool::retrying,
    prelude::*,
    sales::release,
};
use crate::domain::{
    batcher::{Batcher, group_by},
    clock::Clock,
    code::Code,
    error::{Refusal, RefusalKind},
    ids::{BuyerId, OrderId, VoucherId},
    order::{Order, OrderFilter, Status},
    page::{Page, PageRequest},
    ports::OrderBook,
    transition::{Event, Step, transition},
};

const EXPIRY_BATCH: i64 = 1000;

pub struct MysqlOrderBook {
    mysql: Mysql,
    clock: Clock,
    by_buyer: Batcher<(VoucherId, BuyerId), Option<Order>>,
}

impl MysqlOrderBook {
    pub fn new(mysql: Mysql, clock: Clock) -> Self {
        Self { by_buyer: lookup(&mysql, find_by_buyers), mysql, clock }
    }

    async fn try_apply(&self, id: OrderId, event: &Event, grace: TimeDelta) -> Result<Step> {
        let mut session = self.mysql.begin().await?;
        let rows = session.run(|db| orders::table.find(id.0).for_update().load::<OrderRow>(db)).await?;
        let before = read_all(rows)?.pop().ok_or_else(|| Refusal::no_such("order", "id"))?;
        // The clock is read under the lock, so a payment and its expiry agree on which came first.
        let mut step = transition(before.clone(), event, self.clock.now(), grace);
        if step.order.status != before.status {
            let update = diesel::update(orders::table.find(id.0)).set(OrderChanges::from(&step.order));
            match session.run_unique(|db| update.execute(db)).await? {
                Ok(_) if step.order.status.has_released_its_unit() => release(&mut session, before.voucher, 1).await?,
                Ok(_) => {}
                Err(clash) if clash.contains("one_order_per_payment") => {
                    let refusal =
                        RefusalKind::Conflict.at("paymentReference", "This reference has paid another order.");
                    step = Step { order: before, refusal: Some(refusal) };
                }
                Err(_) => return Err(Error::unavailable("MySQL", "a new code is taken already")),
            }
        }
        session.commit().await.map(|()| step)
    }
}

#[async_trait]
impl OrderBook for MysqlOrderBook {
    async fn orders(&self, ids: &[OrderId]) -> Result<Vec<Order>> {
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

    async fn order_of(&self, sale: VoucherId, buyer: &BuyerId) -> Result<Option<Order>> {
        self.by_buyer.ask((sale, buyer.clone())).await
    }

    async fn order_by_code(&self, code: &Code) -> Result<Option<Order>> {
        let query = orders::table.filter(orders::code.eq(code.as_str()));
        Ok(read_all(self.mysql.read().await?.run(|db| query.load::<OrderRow>(db)).await?)?.pop())
    }

    async fn list(&self, filter: &OrderFilter, page: PageRequest) -> Result<Page<Order>> {
        super::order_list::list(&mut self.mysql.read().await?, filter, page).await
    }

    async fn counts(&self, sale: VoucherId) -> Result<Vec<(Status, i64)>> {
        let mut session = self.mysql.read().await?;
        let query = orders::table.filter(orders::voucher_id.eq(sale.0)).group_by(orders::status);
        let rows: Vec<(String, i64)> =
            session.run(|db| query.select((orders::status, diesel::dsl::count_star())).load(db)).await?;
        let rejected = session.run(|db| sales::table.find(sale.0).select(sales::rejected).load::<i64>(db)).await?;
        let counts = rows.into_iter().filter_map(|(status, count)| Some((status.parse().ok()?, count)));
        Ok(counts.chain(rejected.into_iter().map(|count| (Status::Rejected, count))).collect())
    }

    async fn apply(&self, order: OrderId, event: &Event, grace: TimeDelta) -> Result<Step> {
        retrying(|| self.try_apply(order, event, grace)).await
    }

    async fn expire(&self, grace: TimeDelta) -> Result<Vec<Order>> {
        let now = self.clock.now();
        let overdue =
            orders::status.eq(<&str>::from(Status::Confirmed)).and(orders::pay_by.le((now - grace).naive_utc()));
        // Workers share the work by skipping each other's rows, and those of payments under way.
        let query = orders::table.filter(overdue).order(orders::pay_by).limit(EXPIRY_BATCH).for_update().skip_locked();
        let mut session = self.mysql.begin().await?;
        let due = read_all(session.run(|db| query.load::<OrderRow>(db)).await?)?;
        let expired: Vec<_> = due.into_iter().map(|order| transition(order, &Event::Wait, now, grace).order).collect();
        if !expired.is_empty() {
            let ids: Vec<_> = expired.iter().map(|order| order.id.0).collect();
            let changes =
                (orders::status.eq(<&str>::from(Status::Expired)), orders::updated_at.eq(self.clock.now().naive_utc()));
            session
                .run(|db| diesel::update(orders::table.filter(orders::id.eq_any(ids))).set(changes).execute(db))
                .await?;
        }
        for (sale, orders) in group_by(&expired, |order| order.voucher) {
            release(&mut session, sale, orders.len() as i64).await?;
        }
        session.commit().await.map(|()| expired)
    }
}

async fn find_by_buyers(mysql: Mysql, keys: Vec<(VoucherId, BuyerId)>) -> Result<Vec<Option<Order>>> {
    let vouchers: BTreeSet<_> = keys.iter().map(|(voucher, _)| voucher.0).collect();
    let buyers: BTreeSet<_> = keys.iter().map(|(_, buyer)| buyer.as_str().as_bytes()).collect();
    let query = orders::table.filter(orders::buyer_id.eq_any(buyers).and(orders::voucher_id.eq_any(vouchers)));
    let found = read_all(mysql.read().await?.run(|db| query.load::<OrderRow>(db)).await?)?;
    Ok(in_order(&keys, found.into_iter().map(|order| ((order.voucher, order.buyer.clone()), order))))
}
