//! Commits what befalls orders after their confirmation.

use std::collections::{BTreeSet, HashMap};

use chrono::TimeDelta;

use super::{
    Ledger,
    order_rows::{OrderChanges, OrderRow, read_all},
    sale_rows::release,
    uptime,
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
    /// Takes the actions in turn, and commits them together with the units that they release. Safe to repeat.
    pub async fn apply(&self, actions: &[(OrderId, Action)], grace: TimeDelta) -> Result<Vec<Result<Step>>> {
        retrying(|| self.try_apply(actions, grace)).await
    }

    async fn try_apply(&self, actions: &[(OrderId, Action)], grace: TimeDelta) -> Result<Vec<Result<Step>>> {
        let mut session = self.mysql.begin().await?;
        let ids: BTreeSet<_> = actions.iter().map(|(id, _)| id.0).collect();
        let query = orders::table.filter(orders::id.eq_any(ids)).order(orders::id).for_update();
        let locked = read_all(session.run(|db| query.load::<OrderRow>(db)).await?)?;
        // The clock is read under the locks, so a payment and its expiry agree on which came first.
        let now = self.clock.now();
        let is_late =
            |order: &Order| order.status == Status::Confirmed && order.pay_by.is_some_and(|it| it + grace <= now);
        let uptime = if locked.iter().any(is_late) { uptime::read(&mut session).await? } else { None };
        let overdue_through = uptime.and_then(|uptime| uptime.overdue_through(now, grace));

        let mut orders: HashMap<_, _> = locked.into_iter().map(|order| (order.id, order)).collect();
        let (mut steps, mut changed) = (Vec::new(), Vec::new());
        for (id, action) in actions {
            let Some(order) = orders.get_mut(id) else {
                steps.push(Err(UserError::no_such("order", "id").into()));
                continue;
            };
            let step = save(&mut session, order, transition(order.clone(), action, now, overdue_through)).await?;
            changed.extend((step.order.status != order.status).then(|| step.order.clone()));
            order.clone_from(&step.order);
            steps.push(Ok(step));
        }
        release_units(&mut session, &changed).await?;
        session.commit().await.map(|()| steps)
    }

    /// Expires a batch of overdue orders. Empty when there are none left.
    pub async fn expire(&self, grace: TimeDelta) -> Result<Vec<Order>> {
        let (uptime, now) = (uptime::read(&mut self.mysql.read().await?).await?, self.clock.now());
        let Some(through) = uptime.and_then(|uptime| uptime.overdue_through(now, grace)) else { return Ok(Vec::new()) };
        let overdue = orders::status.eq(<&str>::from(Status::Confirmed)).and(orders::pay_by.le(through.naive_utc()));
        // Workers share the work by skipping each other's rows, and those of payments under way.
        let query =
            orders::table.filter(overdue).order(orders::pay_by).limit(MOST_EXPIRED_AT_ONCE).for_update().skip_locked();
        let mut session = self.mysql.begin().await?;
        let due = read_all(session.run(|db| query.load::<OrderRow>(db)).await?)?;
        let expired: Vec<_> =
            due.into_iter().map(|order| transition(order, &Action::Wait, now, Some(through)).order).collect();
        if !expired.is_empty() {
            let rows = orders::table.filter(orders::id.eq_any(Vec::from_iter(expired.iter().map(|order| order.id.0))));
            let changes = (orders::status.eq(<&str>::from(Status::Expired)), orders::updated_at.eq(now.naive_utc()));
            session.run(|db| diesel::update(rows).set(changes).execute(db)).await?;
        }
        release_units(&mut session, &expired).await?;
        session.commit().await.map(|()| expired)
    }
}

/// The step as it was really taken: only MySQL knows whether a reference has paid another order.
async fn save(session: &mut Session, before: &Order, step: Step) -> Result<Step> {
    if step.order.status == before.status {
        return Ok(step);
    }
    let update = diesel::update(orders::table.find(before.id.0)).set(OrderChanges::from(&step.order));
    match session.run_unique(|db| update.execute(db)).await? {
        Ok(_) => Ok(step),
        Err(clash) if clash.contains("one_order_per_payment") => {
            let conflict = UserErrorCode::Conflict.at("paymentReference", "This reference has paid another order.");
            Ok(Step { order: before.clone(), user_error: Some(conflict) })
        }
        Err(_) => Err(Error::unavailable("MySQL", "a new code is taken already")),
    }
}

async fn release_units(session: &mut Session, changed: &[Order]) -> Result<()> {
    let sales = group_by(changed.iter().filter(|order| order.status.has_released_its_unit()), |order| order.voucher);
    for (sale, orders) in sales {
        release(session, sale, orders.len() as i64).await?;
    }
    Ok(())
}
