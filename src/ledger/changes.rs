//! Commits what befalls an order after its confirmation.

use chrono::TimeDelta;

use super::{
    Ledger,
    order_rows::{OrderChanges, OrderRow, read_all},
    sale_rows::release,
};
use crate::{
    domain::{
        batcher::group_by,
        error::{UserError, UserErrorCode},
        ids::OrderId,
        order::{Order, Status},
        transition::{Action, Step, transition},
    },
    mysql::prelude::*,
};

const MOST_EXPIRED_AT_ONCE: i64 = 1000;

impl Ledger {
    /// Commits the order's transition, and with it the release of its unit. Safe to repeat.
    pub async fn apply(&self, order: OrderId, action: &Action, grace: TimeDelta) -> Result<Step> {
        retrying(|| self.try_apply(order, action, grace)).await
    }

    async fn try_apply(&self, id: OrderId, action: &Action, grace: TimeDelta) -> Result<Step> {
        let mut session = self.mysql.begin().await?;
        let rows = session.run(|db| orders::table.find(id.0).for_update().load::<OrderRow>(db)).await?;
        let before = read_all(rows)?.pop().ok_or_else(|| UserError::no_such("order", "id"))?;
        // The clock is read under the lock, so a payment and its expiry agree on which came first.
        let mut step = transition(before.clone(), action, self.clock.now(), grace);
        if step.order.status != before.status {
            let update = diesel::update(orders::table.find(id.0)).set(OrderChanges::from(&step.order));
            match session.run_unique(|db| update.execute(db)).await? {
                Ok(_) if step.order.status.has_released_its_unit() => release(&mut session, before.voucher, 1).await?,
                Ok(_) => {}
                Err(clash) if clash.contains("one_order_per_payment") => {
                    let user_error =
                        UserErrorCode::Conflict.at("paymentReference", "This reference has paid another order.");
                    step = Step { order: before, user_error: Some(user_error) };
                }
                Err(_) => return Err(Error::unavailable("MySQL", "a new code is taken already")),
            }
        }
        session.commit().await.map(|()| step)
    }

    /// Expires a batch of overdue orders. Empty when there are none left.
    pub async fn expire(&self, grace: TimeDelta) -> Result<Vec<Order>> {
        let now = self.clock.now();
        let overdue =
            orders::status.eq(<&str>::from(Status::Confirmed)).and(orders::pay_by.le((now - grace).naive_utc()));
        // Workers share the work by skipping each other's rows, and those of payments under way.
        let query =
            orders::table.filter(overdue).order(orders::pay_by).limit(MOST_EXPIRED_AT_ONCE).for_update().skip_locked();
        let mut session = self.mysql.begin().await?;
        let due = read_all(session.run(|db| query.load::<OrderRow>(db)).await?)?;
        let expired: Vec<_> = due.into_iter().map(|order| transition(order, &Action::Wait, now, grace).order).collect();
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
