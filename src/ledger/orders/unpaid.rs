//! Ends unpaid orders in batches: it expires those that are overdue, and cancels those whose sale was called off.

use chrono::TimeDelta;
use diesel::{dsl::sql, sql_types::BigInt};

use super::{
    changes::{closed_among, follow_up},
    order_rows::{OrderRow, read_all},
    uptime,
};
use crate::{
    domain::{
        batcher::group_by,
        clock::Time,
        ids::VoucherId,
        order::{
            Order, Status,
            transition::{Action, Circumstances, transition},
        },
    },
    ledger::Ledger,
    mysql::{literals::list, prelude::*},
};

const MOST_AT_ONCE: i64 = 1000;

impl Ledger {
    /// Expires one batch of overdue orders, and returns them. The list is empty when there are none left.
    pub async fn expire(&self, grace: TimeDelta) -> Result<Vec<Order>> {
        let (uptime, now) = (uptime::read(&mut self.mysql.read().await?).await?, self.clock.now());
        let Some(through) = uptime.and_then(|uptime| uptime.overdue_through(now, grace)) else { return Ok(Vec::new()) };
        let overdue = orders::status.eq(<&str>::from(Status::Confirmed)).and(orders::pay_by.le(through.naive_utc()));
        // SKIP LOCKED lets workers share the work, and passes over an order whose payment is under way.
        let query = orders::table.filter(overdue).order(orders::pay_by).limit(MOST_AT_ONCE).for_update().skip_locked();
        let mut session = self.mysql.begin().await?;
        let due = read_all(session.run(|db| query.load::<OrderRow>(db)).await?)?;
        end(session, due, now, Some(through)).await
    }

    /// Cancels some of the unpaid orders of these sales, which have been called off. `None` when there are none left.
    pub async fn cancel_called_off(&self, sales: &[VoucherId]) -> Result<Option<Vec<Order>>> {
        // This is a join because, given a long list of vouchers on `orders`, MySQL would read the whole index.
        let query = diesel::select(sql::<BigInt>(&format!(
            "id FROM sales STRAIGHT_JOIN orders FORCE INDEX (orders_by_voucher_and_status) ON orders.voucher_id = sales.voucher_id
             WHERE sales.voucher_id IN ({}) AND status = 'CONFIRMED' LIMIT {MOST_AT_ONCE}",
            list(sales)
        )));
        let ids: Vec<i64> = self.mysql.read().await?.run(|db| query.load(db)).await?;
        if ids.is_empty() {
            return Ok(None);
        }
        let query = orders::table.filter(orders::id.eq_any(ids)).order(orders::id).for_update();
        let mut session = self.mysql.begin().await?;
        let due = read_all(session.run(|db| query.load::<OrderRow>(db)).await?)?;
        end(session, due, self.clock.now(), None).await.map(Some)
    }
}

/// Expires or cancels those of the locked orders whose time has come, commits, and returns them.
async fn end(mut session: Session, due: Vec<Order>, now: Time, overdue_through: Option<Time>) -> Result<Vec<Order>> {
    let called_off = closed_among(&mut session, &due).await?.called_off;
    let wait = |order: Order| {
        let circumstances = Circumstances {
            now,
            overdue_through,
            is_called_off: called_off.contains(&order.voucher),
            ..Default::default()
        };
        Some(transition(order, &Action::Wait, circumstances)).filter(|step| step.happened.is_some())
    };
    let ended: Vec<_> = due.into_iter().filter_map(wait).collect();
    for ((status, at), alike) in group_by(&ended, |step| (<&str>::from(step.order.status), step.order.updated_at)) {
        let rows = orders::table.filter(orders::id.eq_any(Vec::from_iter(alike.iter().map(|step| step.order.id.0))));
        let changes = (orders::status.eq(status), orders::updated_at.eq(at.naive_utc()));
        session.run(|db| diesel::update(rows).set(changes).execute(db)).await?;
    }
    follow_up(&mut session, &ended).await?;
    session.commit().await.map(|()| ended.into_iter().map(|step| step.order).collect())
}
