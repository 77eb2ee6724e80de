//! Erases buyers. One transaction gives their orders and entries an alias, and a worker then clears the other traces.

use std::{collections::HashMap, sync::Arc, time::Duration};

use super::{Loops, Stores, sales::commit_held_pauses};
use crate::{
    domain::{
        batcher::group_by,
        clock::Clock,
        erasure::Erasure,
        error::{Error, Result, UserError, UserErrorCode},
        ids::{BuyerId, OrderId},
        order::Admitted,
        queue::Batch,
        reason::Reason,
    },
    gate::{Gate, ScanPage},
    ledger::{Erased, Ledger},
    queue::leftovers,
    redis::{Redis, keys::Keys},
    telemetry::log_failure,
};

const PERIOD: Duration = Duration::from_millis(500);
/// How long after an erasure the worker begins to clear its traces. Work that had read the old buyer id before the
/// erasure can end in that time.
const SETTLING_TIME: Duration = Duration::from_secs(1);

pub struct Eraser {
    ledger: Ledger,
    gate: Gate,
    redis: Redis,
    clock: Clock,
}

impl Eraser {
    pub fn new(stores: &Stores, ledger: &Ledger) -> Self {
        Self {
            ledger: ledger.clone(),
            gate: stores.gate.clone(),
            redis: stores.redis.clone(),
            clock: stores.clock.clone(),
        }
    }

    /// Gives the buyer's orders an alias, first in the ledger and then in the gate. The buyer is fenced meanwhile, or
    /// the gate would decide a purchase by orders that are no longer theirs.
    pub async fn erase(&self, buyer: &str) -> Result<Erased> {
        let reason = if buyer.is_empty() { Reason::Blank } else { Reason::TooLong };
        let refusal = UserErrorCode::Invalid.at("buyerId", reason, "Must be 1 to 255 bytes long.");
        let buyer = BuyerId::new(buyer).ok_or(UserError { most: Some(255), ..refusal })?;
        let began = self.clock.now();
        self.gate.fence(&buyer, began).await?;
        let outcome = self.ledger.erase(&buyer, &self.pending_orders(&buyer).await?).await;
        let renamed = match &outcome {
            Ok(erased) => self.rename(&buyer, &erased.orders).await,
            Err(Error::User(_)) => Ok(()),
            // The erasure may have been committed despite the error, so the fence stays.
            Err(_) => return outcome,
        };
        let lifted = async {
            renamed?;
            self.gate.lift_fence(&buyer, began).await
        };
        log_failure("erasing a buyer from the gate", lifted.await);
        outcome
    }

    /// The buyer's orders that the gate has admitted and the ledger does not have yet.
    async fn pending_orders(&self, buyer: &BuyerId) -> Result<Vec<OrderId>> {
        let mut ids = self.gate.unsettled_of(buyer).await?;
        let recorded = self.ledger.orders(&ids).await?;
        ids.retain(|id| recorded.iter().all(|order| order.id != *id));
        Ok(ids)
    }

    async fn rename(&self, old: &BuyerId, orders: &[Admitted]) -> Result<()> {
        for order in orders {
            self.gate.rename(old, order).await?;
        }
        Ok(())
    }

    pub fn start(self, loops: &Loops) {
        loops.repeat("eraser", PERIOD, Arc::new(self), |eraser| async move { eraser.round().await });
    }

    /// Clears the traces of unfinished erasures. Every step is idempotent, and the old buyer id is deleted last, so a
    /// round that fails can be run again.
    async fn round(&self) -> Result<()> {
        let erasures = self.ledger.erasures_before(self.clock.now() - SETTLING_TIME).await?;
        if erasures.is_empty() {
            return Ok(());
        }
        let Some(_lock) = self.redis.lock("erase", Duration::ZERO).await? else { return Ok(()) };
        for erasure in &erasures {
            self.rename(&erasure.buyer, &erasure.confirmed()).await?;
            self.gate.lift_fence(&erasure.buyer, erasure.at).await?;
        }
        self.catch_up_with_earlier_erasures().await?;
        // Held pauses and leftover messages can name the buyer, and end up in MySQL. So they are dealt with before
        // MySQL's tables are cleared.
        commit_held_pauses(&self.gate, &self.ledger).await?;
        leftovers::discard(&self.redis, |batch| erasures.iter().any(|erasure| is_named_in(batch, erasure))).await?;
        self.ledger.erase_traces(&erasures).await?;
        for erasure in &erasures {
            self.ledger.finish_erasure(erasure).await?;
        }
        Ok(())
    }

    /// Repeats all earlier erasures in the gate if Redis has come back with older data, which may hold erased ids. To
    /// notice that, each round stores a rising mark in both servers, and checks that Redis still has the last one.
    async fn catch_up_with_earlier_erasures(&self) -> Result<()> {
        // A Redis without marks may hold data from before marks were kept. So a missing mark counts as too old, even at
        // the first erasure.
        let last = self.ledger.erasure_mark().await?.max(1);
        let new = self.clock.now().timestamp_micros().max(last + 1);
        if !self.redis.advance_marks(Keys::erasure_mark, last, new).await? {
            let mut page = self.ledger.aliased_orders_after(None).await?;
            while let Some(last) = page.last().cloned() {
                self.rename_by_id(page).await?;
                page = self.ledger.aliased_orders_after(Some(&last)).await?;
            }
            self.redis.advance_marks(Keys::erasure_mark, 0, new).await?;
        }
        self.ledger.keep_erasure_mark(new).await
    }

    /// Gives orders in the gate their aliases when their old buyer ids are no longer known. It scans each sale for the
    /// orders' ids.
    async fn rename_by_id(&self, aliased: Vec<Admitted>) -> Result<()> {
        for (sale, orders) in group_by(aliased, |order| order.voucher) {
            let (by_id, mut cursor) = (HashMap::<_, _>::from_iter(orders.iter().map(|order| (order.id, order))), 0);
            loop {
                let ScanPage { next, settled, vanished } = self.gate.scan_settled(sale, cursor).await?;
                for old in settled.into_iter().chain(vanished) {
                    if let Some(order) = by_id.get(&old.id).filter(|order| order.buyer != old.buyer) {
                        self.gate.rename(&old.buyer, order).await?;
                    }
                }
                if next == 0 {
                    break;
                }
                cursor = next;
            }
        }
        Ok(())
    }
}

fn is_named_in(batch: &Batch, erasure: &Erasure) -> bool {
    batch.orders.iter().any(|order| order.buyer == erasure.buyer && erasure.orders.contains_key(&order.id))
        || batch.unreadable.iter().any(|it| erasure.redact(&it.message) != it.message)
}
