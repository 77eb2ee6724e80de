//! Removes sales that are over, with their vouchers and orders, for `flashgate prune`. Every step is idempotent, so a
//! second run finishes the work of one that was killed.

use std::time::{Duration, Instant};

use chrono::TimeDelta;
use tokio::time::sleep;

use super::Stores;
use crate::domain::{
    clock::Time,
    error::{Error, Result},
    ids::VoucherId,
    sale::{
        Sale,
        pruning::{Hindrance, Pruning},
    },
};

/// How long a run waits for a sale's lock. The lock of a run that was killed expires well within this time.
const LONGEST_WAIT_FOR_LOCK: Duration = Duration::from_secs(15);
/// How long before the plan was made the second search for undelivered events begins. An event gets its time before it
/// commits, so the plan may have missed one with a slightly earlier time.
const OVERLAP: TimeDelta = TimeDelta::minutes(1);

pub struct Pruner<'a>(pub &'a Stores);

/// Which sales a run would remove, and which must stay and why, as of `made_at`.
pub struct Plan {
    pub going: Vec<Sale>,
    pub staying: Vec<(VoucherId, Hindrance)>,
    made_at: Time,
}

impl Pruner<'_> {
    /// Plans the removal of one voucher's sale. The plan is empty if the voucher has none.
    pub async fn plan_for(&self, voucher: VoucherId) -> Result<Plan> {
        self.plan(Vec::from_iter(self.0.ledger.sale(voucher).await?)).await
    }

    pub async fn plan_before(&self, time: Time) -> Result<Plan> {
        self.plan(self.0.ledger.sales_to_prune(time.min(self.0.clock.now())).await?).await
    }

    async fn plan(&self, sales: Vec<Sale>) -> Result<Plan> {
        let mut plan = Plan { going: Vec::new(), staying: Vec::new(), made_at: self.0.clock.now() };
        let undelivered = self.0.ledger.with_undelivered_events(Time::UNIX_EPOCH).await?;
        for sale in sales {
            let of_events = undelivered.contains(&sale.voucher).then_some(Hindrance::UndeliveredEvent);
            let hindrance =
                if sale.pruning == Pruning::Deleting { None } else { self.hindrance(&sale).await?.or(of_events) };
            match hindrance {
                Some(hindrance) => plan.staying.push((sale.voucher, hindrance)),
                None => plan.going.push(sale),
            }
        }
        Ok(plan)
    }

    /// Why the sale must stay, if it must. Undelivered events are left to the caller to check.
    async fn hindrance(&self, sale: &Sale) -> Result<Option<Hindrance>> {
        if !sale.terms.has_ended(self.0.clock.now()) {
            return Ok(Some(Hindrance::NotEnded));
        }
        if self.0.gate.inspect(sale.voucher).await?.is_some_and(|loaded| loaded.pending() > 0) {
            return Ok(Some(Hindrance::PendingOrders));
        }
        self.0.ledger.open_order(sale).await
    }

    /// Takes the pruning mark off the sales that must stay, so that they accept changes again. A run that was killed
    /// while it checked a sale leaves that mark behind.
    pub async fn release(&self, plan: &Plan) -> Result<()> {
        for (voucher, _) in &plan.staying {
            if self.0.ledger.sale(*voucher).await?.is_some_and(|sale| sale.pruning == Pruning::Checking) {
                self.0.ledger.set_pruning(*voucher, Pruning::No).await?;
            }
        }
        Ok(())
    }

    /// Removes one sale, or returns the hindrance that has come up since the plan was made. `advance` is told how many
    /// orders each step has deleted.
    pub async fn remove(&self, voucher: VoucherId, plan: &Plan, advance: impl Fn(usize)) -> Result<Option<Hindrance>> {
        let Stores { redis, ledger, .. } = self.0;
        // This is the loader's lock, since a load would mistake the deleted orders for ones that MySQL has forgotten.
        let lock = redis.lock(&format!("load:{voucher}"), LONGEST_WAIT_FOR_LOCK).await?;
        let lock = lock.ok_or_else(|| Error::unavailable("The sale", "another process is loading or pruning it"))?;
        let Some(sale) = ledger.set_pruning(voucher, Pruning::Checking).await? else { return Ok(None) };
        if sale.pruning == Pruning::Checking {
            let hindrance = self.hindrance(&sale).await?;
            let is_owed = ledger.with_undelivered_events(plan.made_at - OVERLAP).await?.contains(&voucher);
            if let Some(hindrance) = hindrance.or(is_owed.then_some(Hindrance::UndeliveredEvent)) {
                return ledger.set_pruning(voucher, Pruning::No).await.map(|_| Some(hindrance));
            }
            ledger.set_pruning(voucher, Pruning::Deleting).await?;
        }
        self.delete(voucher, advance).await?;
        lock.release().await;
        Ok(None)
    }

    /// Deletes the sale's events, its orders and its other rows. The voucher goes last, so that no order is ever
    /// without it.
    async fn delete(&self, voucher: VoucherId, advance: impl Fn(usize)) -> Result<()> {
        let Stores { gate, ledger, catalogue, .. } = self.0;
        gate.unload(voucher).await?;
        ledger.delete_events(voucher).await?;
        loop {
            let began = Instant::now();
            match ledger.delete_some_orders(voucher).await? {
                0 if ledger.delete_some_remains(voucher).await? == 0 => break,
                orders => advance(orders),
            }
            // Rest for as long as the step took, so that running sales get MySQL for at least half of the time.
            sleep(began.elapsed()).await;
        }
        match catalogue.edit_voucher(voucher, false).await? {
            Some(edit) => edit.delete().await,
            None => Ok(()),
        }
    }
}
