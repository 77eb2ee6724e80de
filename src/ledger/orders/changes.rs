//! Commits what befalls orders after their confirmation.

use std::collections::{BTreeSet, HashMap};

use chrono::TimeDelta;

use super::{
    order_rows::{OrderRow, read_all, save_changes},
    references::References,
    scanners, undone, uptime,
};
use crate::{
    domain::{
        batcher::group_by,
        error::{UserError, UserErrorCode},
        ids::VoucherId,
        order::{
            Order, Status,
            event::Kind,
            transition::{Action, Circumstances, Command, Step, pay_all_or_none, transition},
        },
        reason::Reason,
    },
    ledger::{
        Ledger,
        events::event_rows,
        sales::{
            offers,
            sale_rows::{release, touch},
        },
    },
    mysql::prelude::*,
};

impl Ledger {
    /// Takes the actions in turn, and commits them together with their events and the units that they release. Safe to repeat.
    pub async fn apply(&self, actions: &[Command], grace: TimeDelta) -> Result<Vec<Result<Vec<Step>>>> {
        retrying(|| self.try_apply(actions, grace)).await
    }

    async fn try_apply(&self, actions: &[Command], grace: TimeDelta) -> Result<Vec<Result<Vec<Step>>>> {
        let mut session = self.mysql.begin().await?;
        let ids: BTreeSet<_> = actions.iter().flat_map(|(ids, _)| ids).map(|id| id.0).collect();
        let query = orders::table.filter(orders::id.eq_any(ids)).order(orders::id).for_update();
        let locked = read_all(session.run(|db| query.load::<OrderRow>(db)).await?)?;
        // The clock is read under the locks, so a payment and its expiry agree on which came first.
        let now = self.clock.now();
        let is_late =
            |order: &Order| order.status == Status::Confirmed && order.pay_by.is_some_and(|it| it + grace <= now);
        let uptime = if locked.iter().any(is_late) { uptime::read(&mut session).await? } else { None };
        let overdue_through = uptime.and_then(|uptime| uptime.overdue_through(now, grace));
        let called_off = called_off_among(&mut session, &locked).await?;
        let at_the_till = actions.iter().filter(|(_, it)| matches!(it, Action::Redeem { .. } | Action::Undo { .. }));
        let at_the_till = Vec::from_iter(at_the_till.flat_map(|(ids, _)| ids).copied());
        let mut undone = undone::read(&mut session, &at_the_till).await?;
        let mut references = References::read(&mut session, actions).await?;
        let needs_offers = actions.iter().any(|(_, it)| matches!(it, Action::Pay { .. } | Action::Redeem { .. }));
        let vouchers = locked.iter().filter(|_| needs_offers).map(|order| order.voucher).collect();
        let offers = offers::read(&mut session, &vouchers).await?;

        let mut orders: HashMap<_, _> = locked.into_iter().map(|order| (order.id, order)).collect();
        let (mut outcomes, mut changed) = (Vec::new(), Vec::new());
        for (ids, action) in actions {
            let Some(before) = ids.iter().map(|id| orders.get(id).cloned()).collect::<Option<Vec<_>>>() else {
                outcomes.push(Err(UserError::missing(Reason::NoSuchOrder, "id").into()));
                continue;
            };
            let mut steps = Vec::from_iter(before.iter().map(|order| {
                let (undone, is_called_off) =
                    (undone.get(&order.id).map_or(&[][..], |it| it), called_off.contains(&order.voucher));
                let validity = offers.get(&order.voucher).map(|it| it.of(order).validity).unwrap_or_default();
                transition(
                    order.clone(),
                    action,
                    Circumstances { now, overdue_through, is_called_off, validity, undone },
                )
            }));
            if let Action::Pay { reference, is_by_manager } = action
                && steps.iter().all(|step| step.user_error.is_none())
                && let Some(paid) = steps.iter_mut().find(|step| step.happened == Some(Kind::Paid))
                && let Some(deal) = &paid.order.deal
                && !references.claim(&mut session, (ids, deal.shop), reference, *is_by_manager).await?
            {
                let advice = "This reference has paid another order.";
                paid.user_error = Some(UserErrorCode::Conflict.at("paymentReference", Reason::ReferenceTaken, advice));
            }
            pay_all_or_none(&mut steps, &before);
            for (Step { order, happened, .. }, before) in steps.iter().zip(before) {
                if let Some(scan) = before.scan.filter(|_| *happened == Some(Kind::RedemptionUndone)) {
                    undone::keep(&mut session, order, &scan).await?;
                    undone.entry(order.id).or_default().push(scan);
                }
                changed.extend(happened.map(|kind| (kind, order.clone())));
                orders.insert(order.id, order.clone());
            }
            outcomes.push(Ok(steps));
        }
        let ids = BTreeSet::from_iter(changed.iter().map(|(_, order)| order.id));
        save_changes(&mut session, &Vec::from_iter(ids.iter().map(|id| &orders[id]))).await?;
        scanners::note(&mut session, changed.iter().filter(|(kind, _)| *kind == Kind::Redeemed).map(|it| &it.1))
            .await?;
        follow_up(&mut session, &changed).await?;
        // Undoing the scan of a free order leaves it unpaid, and the expirer visits only sales that have changed.
        for (_, order) in &changed {
            if order.status == Status::Confirmed && called_off.contains(&order.voucher) {
                touch(&mut session, order.voucher).await?;
            }
        }
        session.commit().await.map(|()| outcomes)
    }
}

/// It takes no lock, or payments would wait for the writer. What slips past a call-off is found by `cancel_called_off`.
pub async fn called_off_among(session: &mut Session, orders: &[Order]) -> Result<Vec<VoucherId>> {
    let vouchers = Vec::from_iter(BTreeSet::from_iter(orders.iter().map(|order| order.voucher.0)));
    let query = sales::table.filter(sales::called_off_at.is_not_null()).select(sales::voucher_id);
    let called_off = match vouchers[..] {
        // This form stays prepared.
        [voucher] => session.run(|db| query.filter(sales::voucher_id.eq(voucher)).load(db)).await?,
        _ => session.run(|db| query.filter(sales::voucher_id.eq_any(vouchers)).load(db)).await?,
    };
    Ok(called_off.into_iter().map(VoucherId).collect())
}

/// Stores the events of changed orders, and puts their units back on sale.
pub async fn follow_up(session: &mut Session, changed: &[(Kind, Order)]) -> Result<()> {
    event_rows::store(session, Vec::from_iter(changed.iter().map(|(kind, order)| (*kind, order)))).await?;
    let released = changed.iter().filter(|(_, order)| order.status.has_released_its_unit());
    for (sale, orders) in group_by(released, |(_, order)| order.voucher) {
        release(session, sale, orders.len() as i64).await?;
    }
    Ok(())
}
