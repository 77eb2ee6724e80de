//! Erases buyers. One transaction gives their orders and entries an alias, and a worker then clears the other traces.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, TryStreamExt, stream};

use super::{Loops, Stores, sales::commit_held_pauses};
use crate::{
    domain::{
        clock::Clock,
        erasure::Erasure,
        error::{Result, UserErrorCode},
        ids::{BuyerId, OrderId},
        order::Status,
        queue::Batch,
        reason::Reason,
    },
    gate::Gate,
    ledger::{Erased, Ledger},
    queue::leftovers,
    redis::Redis,
    telemetry::log_failure,
};

const PERIOD: Duration = Duration::from_millis(500);
/// Lets the steps end that had read the id before its erasure.
const SETTLING_TIME: Duration = Duration::from_secs(1);
const MOST_SALES_AT_ONCE: usize = 32;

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

    pub async fn erase(&self, buyer: &str) -> Result<Erased> {
        let reason = if buyer.is_empty() { Reason::Blank } else { Reason::TooLong };
        let buyer = BuyerId::new(buyer)
            .ok_or_else(|| UserErrorCode::Invalid.at("buyerId", reason, "Must be 1 to 255 bytes long."))?;
        let pending = self.review_gate(std::slice::from_ref(&buyer)).await?;
        let erased = self.ledger.erase(&buyer, &pending).await?;
        let renamed = Vec::from_iter(erased.orders.iter().map(|order| (buyer.clone(), order.clone())));
        log_failure("erasing a buyer from the gate", self.gate.rename(&renamed).await);
        Ok(erased)
    }

    /// Gives the gate's orders of these buyers the alias that the ledger has for them. Tells those that it does not have.
    async fn review_gate(&self, buyers: &[BuyerId]) -> Result<Vec<OrderId>> {
        let sales = stream::iter(self.ledger.live_sales().await?);
        let mut rolls =
            sales.map(|sale| self.gate.orders_of(sale.voucher, buyers)).buffer_unordered(MOST_SALES_AT_ONCE);
        let mut held = Vec::new();
        while let Some(roll) = rolls.try_next().await? {
            held.extend(buyers.iter().zip(roll.ids).filter(|(_, ids)| !ids.is_empty()));
        }
        let mut pending = Vec::new();
        for (buyer, ids) in held {
            let recorded = self.ledger.orders(&ids).await?;
            pending.extend(ids.iter().filter(|id| recorded.iter().all(|order| order.id != **id)));
            let erased =
                recorded.iter().filter(|it| it.buyer.is_alias() && it.buyer != *buyer && it.status != Status::Rejected);
            let erased = Vec::from_iter(erased.map(|order| (buyer.clone(), order.admitted())));
            self.gate.rename(&erased).await?;
        }
        Ok(pending)
    }

    pub fn start(self, loops: &Loops) {
        loops.repeat("eraser", PERIOD, Arc::new(self), |eraser| async move { eraser.round().await });
    }

    /// Every step is safe to repeat, and the id is forgotten last.
    async fn round(&self) -> Result<()> {
        let erasures = self.ledger.erasures_before(self.clock.now() - SETTLING_TIME).await?;
        if erasures.is_empty() {
            return Ok(());
        }
        let Some(_lock) = self.redis.lock("erase", Duration::ZERO).await? else { return Ok(()) };
        self.review_gate(&Vec::from_iter(erasures.iter().map(|it| it.buyer.clone()))).await?;
        // These two come before the tables that they feed.
        commit_held_pauses(&self.gate, &self.ledger).await?;
        leftovers::discard(&self.redis, |batch| erasures.iter().any(|erasure| is_named_in(batch, erasure))).await?;
        self.ledger.erase_traces(&erasures).await?;
        for erasure in &erasures {
            self.ledger.finish_erasure(erasure).await?;
        }
        Ok(())
    }
}

fn is_named_in(batch: &Batch, erasure: &Erasure) -> bool {
    batch.orders.iter().any(|order| order.buyer == erasure.buyer && erasure.orders.contains(&order.id))
        || batch.unreadable.iter().any(|it| erasure.redact(&it.message) != it.message)
}
