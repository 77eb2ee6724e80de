//! Commits what happens to orders after their confirmation: payments, cancellations, scans and amendments.

use std::collections::{BTreeSet, HashMap};

use chrono::TimeDelta;

use super::{
    journal::Journals,
    order_rows::{OrderRow, read_all, save_changes},
    references::References,
    scanners, uptime,
};
use crate::{
    domain::{
        batcher::group_by,
        error::{UserError, UserErrorCode},
        ids::VoucherId,
        order::{
            Order, Status,
            event::{Event, Kind},
            transition::{Action, Circumstances, Command, Step, check_sum, pay_all_or_none, transition},
        },
        reason::Reason,
        sale::pruning::Pruning,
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
    /// Applies the actions in turn, and commits them in one transaction with their events and the units that they
    /// release. Returns one result for each action, with a step for each of its orders. It is idempotent.
    pub async fn apply(&self, actions: &[Command], grace: TimeDelta) -> Result<Vec<Result<Vec<Step>>>> {
        retrying(|| self.try_apply(actions, grace)).await
    }

    async fn try_apply(&self, actions: &[Command], grace: TimeDelta) -> Result<Vec<Result<Vec<Step>>>> {
        let mut session = self.mysql.begin().await?;
        let ids: BTreeSet<_> = actions.iter().flat_map(|(ids, _)| ids).map(|id| id.0).collect();
        let query = orders::table.filter(orders::id.eq_any(ids)).order(orders::id).for_update();
        let mut locked = read_all(session.run(|db| query.load::<OrderRow>(db)).await?)?;
        // The clock is read under the locks, so a payment and its expiry agree on which came first.
        let now = self.clock.now();
        let is_late =
            |order: &Order| order.status == Status::Confirmed && order.pay_by.is_some_and(|it| it + grace <= now);
        let uptime = if locked.iter().any(is_late) { uptime::read(&mut session).await? } else { None };
        let overdue_through = uptime.and_then(|uptime| uptime.overdue_through(now, grace));
        let ClosedSales { called_off, being_pruned } = closed_among(&mut session, &locked).await?;
        locked.retain(|order| !being_pruned.contains(&order.voucher));
        let with_journal = actions.iter().filter(|(_, it)| matches!(it, Action::Redeem { .. } | Action::Amend(_)));
        let mut journals = Journals::default();
        journals.load(&mut session, &Vec::from_iter(with_journal.flat_map(|(ids, _)| ids).copied())).await?;
        let mut references = References::read(&mut session, actions).await?;
        let needs_offers = actions.iter().any(|(_, it)| !matches!(it, Action::Cancel));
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
                let (journal, is_called_off) = (journals.of(order.id), called_off.contains(&order.voucher));
                let validity = offers.get(&order.voucher).map(|it| it.validity_of(order)).unwrap_or_default();
                transition(
                    order.clone(),
                    action,
                    Circumstances { now, overdue_through, is_called_off, validity, journal },
                )
            }));
            if let Action::Pay { amount: Some(collected), .. } = action {
                check_sum(&mut steps, collected);
            }
            if let Action::Pay { reference, is_by_manager, .. } = action
                && steps.iter().all(|step| step.user_error.is_none())
                && let Some(paid) = steps.iter_mut().find(|step| step.happened == Some(Kind::Paid))
                && let Some(deal) = &paid.order.deal
                && !references.claim(&mut session, (ids, deal.shop), reference, *is_by_manager).await?
            {
                let advice = "This reference has paid another order.";
                paid.user_error = Some(UserErrorCode::Conflict.at("paymentReference", Reason::ReferenceTaken, advice));
            }
            pay_all_or_none(&mut steps, &before);
            journals.add_refusal(&mut session, action, &steps, now).await?;
            for step in steps.iter().filter(|step| step.happened.is_some()) {
                if let Some(fact) = &step.fact {
                    journals.add(&mut session, step.order.id, fact).await?;
                }
                orders.insert(step.order.id, step.order.clone());
                changed.push(step.clone());
            }
            outcomes.push(Ok(steps));
        }
        let ids = BTreeSet::from_iter(changed.iter().map(|step| step.order.id));
        save_changes(&mut session, &Vec::from_iter(ids.iter().map(|id| &orders[id]))).await?;
        let redeemed = changed.iter().filter(|step| step.happened == Some(Kind::Redeemed));
        scanners::note(&mut session, redeemed.map(|step| &step.order)).await?;
        follow_up(&mut session, &changed).await?;
        // Undoing the scan of a free order makes it CONFIRMED again, and in a called-off sale it must then be
        // cancelled. The expirer visits only sales that have changed, so the sale is marked as changed.
        for Step { order, .. } in &changed {
            if order.status == Status::Confirmed && called_off.contains(&order.voucher) {
                touch(&mut session, order.voucher).await?;
            }
        }
        session.commit().await.map(|()| outcomes)
    }
}

/// The sales whose state changes what can be done to their orders.
#[derive(Default)]
pub struct ClosedSales {
    pub called_off: Vec<VoucherId>,
    /// The sales that `flashgate prune` has marked. Actions treat their orders as if they did not exist.
    being_pruned: Vec<VoucherId>,
}

/// Finds which of these orders' sales are called off or being pruned. It takes no lock on the sales, or payments would
/// wait for the writer. An unpaid order that just misses a call-off is found later by `cancel_called_off`.
pub async fn closed_among(session: &mut Session, orders: &[Order]) -> Result<ClosedSales> {
    let vouchers = Vec::from_iter(BTreeSet::from_iter(orders.iter().map(|order| order.voucher.0)));
    let query = sales::table.select((sales::voucher_id, sales::called_off_at.is_not_null(), sales::pruning));
    let rows: Vec<(i64, bool, u8)> = match vouchers[..] {
        [] => Vec::new(),
        // diesel caches the prepared statement for `=`, but not for `IN`.
        [voucher] => session.run(|db| query.filter(sales::voucher_id.eq(voucher)).load(db)).await?,
        _ => session.run(|db| query.filter(sales::voucher_id.eq_any(vouchers)).load(db)).await?,
    };
    let mut closed = ClosedSales::default();
    for (voucher, is_called_off, pruning) in rows {
        closed.called_off.extend(is_called_off.then_some(VoucherId(voucher)));
        closed.being_pruned.extend((pruning != Pruning::No as u8).then_some(VoucherId(voucher)));
    }
    Ok(closed)
}

/// Stores the events of the steps that have changed an order, and puts released units back on sale.
pub async fn follow_up(session: &mut Session, changed: &[Step]) -> Result<()> {
    let event = |step: &Step| Some((step.happened?, Event::of_change(&step.order, step.fact.as_ref())));
    event_rows::store(session, Vec::from_iter(changed.iter().filter_map(event))).await?;
    let released = changed.iter().filter(|step| step.order.status.has_released_its_unit());
    for (sale, steps) in group_by(released, |step| step.order.voucher) {
        release(session, sale, steps.len() as i64).await?;
    }
    Ok(())
}
