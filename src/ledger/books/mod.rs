//! Counts and sums of orders, for reports, exports and the audit. This file has the figures of a single sale.

pub mod census;
pub mod export;
pub mod line_census;
pub mod progress;
mod report;

use diesel::{
    dsl::sql,
    sql_types::{BigInt, Text},
};
use strum::IntoEnumIterator;

use super::Ledger;
use crate::{
    domain::{
        ids::{OrderId, VoucherId},
        money::Money,
        order::{Status, books::Timeline},
    },
    mysql::prelude::*,
};

impl Ledger {
    /// The money held for the sale's PAID orders, which are not used yet: `price` for each, less their refunds.
    pub async fn held_for_unused(&self, sale: VoucherId, price: &Money) -> Result<Money> {
        // Count times price reads only an index, where a sum would read every row. Few orders have a refund.
        let is_unused = format!("voucher_id = {sale} AND status = 'PAID'");
        let sum = format!(
            "CAST((SELECT COUNT(*) FROM orders WHERE {is_unused}) * {} - (
               SELECT COALESCE(SUM(order_journal.amount), 0) FROM order_journal STRAIGHT_JOIN orders ON id = order_id
               WHERE kind = 'MONEY_RETURNED' AND {is_unused}
             ) AS CHAR)",
            price.amount
        );
        let mut session = self.mysql.reserved_for(Purpose::Search).read().await?;
        let sum: String = session.run(|db| diesel::select(sql::<Text>(&sum)).get_result(db)).await?;
        Ok(price.with_amount(sum.parse().map_err(Error::internal)?))
    }

    /// Counts the sale's orders over time. `None` if it has none. An order's time is in its id, so only indexes are
    /// read.
    pub async fn timeline(&self, sale: VoucherId) -> Result<Option<Timeline>> {
        let mut session = self.mysql.reserved_for(Purpose::Search).read().await?;
        let own = orders::table.filter(orders::voucher_id.eq(sale.0));
        let ends = own.select((diesel::dsl::min(orders::id), diesel::dsl::max(orders::id)));
        let (Some(first), Some(last)) = session.run(|db| ends.get_result(db)).await? else { return Ok(None) };
        let mut timeline = Timeline::spanning(OrderId(first).time(), OrderId(last).time());

        let start = (timeline.start - OrderId(0).time()).num_microseconds().unwrap_or(0);
        let step = format!(
            "((id >> 32) * 1000000 + LEAST((id & 4294967295) >> 12, 999999) - {start}) DIV {}",
            timeline.step.num_milliseconds() * 1000
        );
        let step = || sql::<BigInt>(&format!("CAST({step} AS SIGNED)"));
        let counts =
            || own.filter(orders::id.between(first, last)).group_by(step()).select((step(), sql::<BigInt>("COUNT(*)")));
        // The released orders are counted first, so that a concurrent change cannot make them more than all the orders.
        let statuses = Status::iter().filter(|status| status.has_released_its_unit()).map(<&str>::from);
        let released: Vec<(i64, i64)> =
            session.run(|db| counts().filter(orders::status.eq_any(statuses)).load(db)).await?;
        let all: Vec<(i64, i64)> = session.run(|db| counts().load(db)).await?;
        for (steps, found) in [(&mut timeline.released, released), (&mut timeline.orders, all)] {
            for (step, orders) in found {
                steps.get_mut(step as usize).into_iter().for_each(|count| *count = orders);
            }
        }
        Ok(Some(timeline))
    }
}
