//! Hands the writer whatever a queue has dropped.

use std::{sync::Arc, time::Duration};

use tokio::{sync::Mutex, time::Instant};
use tracing::{Instrument, debug_span};

use super::{Writer, ids};
use crate::{
    domain::{
        clock::Time,
        error::Result,
        ids::{OrderId, Partition},
    },
    services::{Loops, processes::Carrier, sales::commit_held_pauses},
    telemetry::trace,
};

/// Longer than a backend takes to reclaim its own deliveries.
const STUCK_AFTER: Duration = Duration::from_secs(5);
const PERIOD: Duration = Duration::from_millis(500);

/// The oldest member of a partition's unsettled orders.
#[derive(Clone, Copy, PartialEq)]
enum Head {
    Order(OrderId),
    Unreadable,
}

/// What it has seen outlasts a failed round, so that an outage does not start the wait anew.
struct Sweeper {
    writer: Writer,
    partition: Partition,
    head: Option<Head>,
    head_since: Instant,
    /// Drops come in runs. Until then it takes those that come of age, rather than wait for each to stall.
    alert_until: Instant,
}

pub fn start(loops: &Loops, writer: &Writer) {
    for partition in Partition::all() {
        let (writer, now) = (writer.clone(), Instant::now());
        let sweeper = Sweeper { writer, partition, head: None, head_since: now, alert_until: now };
        loops.repeat("sweeper", PERIOD, Arc::new(Mutex::new(sweeper)), |sweeper| async move {
            sweeper.lock().await.round().await
        });
    }
}

impl Sweeper {
    async fn round(&mut self) -> Result<()> {
        let oldest = self.writer.gate.oldest_unsettled(self.partition, 1).await?;
        let head = oldest.orders.first().map(|order| Head::Order(order.id));
        let head = head.or(oldest.unreadable.first().map(|_| Head::Unreadable));
        if head != self.head {
            (self.head, self.head_since) = (head, Instant::now());
        }
        // A long backlog that moves is no fault. One whose oldest order stays put is.
        let is_stuck = self.head_since.elapsed() >= STUCK_AFTER;
        let of_age = self.writer.clock.now() - STUCK_AFTER;
        let cutoff = match head {
            // The oldest is due even if a clock has been set back.
            Some(Head::Order(id)) if is_stuck => of_age.max(id.time()),
            Some(_) if is_stuck || Instant::now() < self.alert_until => of_age,
            _ => return Ok(()),
        };
        if self.writer.sweep(self.partition, |admitted_at| admitted_at <= cutoff).await? {
            self.alert_until = Instant::now() + STUCK_AFTER;
        }
        Ok(())
    }
}

impl Writer {
    /// Writes the partition's oldest unsettled orders, whatever the queue did with them, for as
    /// long as `is_due` holds. Tells whether there were any.
    async fn sweep(&self, partition: Partition, is_due: impl Fn(Time) -> bool) -> Result<bool> {
        let mut swept = false;
        loop {
            let mut batch = self.gate.oldest_unsettled(partition, self.batch_size.max(100)).await?;
            batch.orders.retain(|order| is_due(order.id.time()));
            if batch.orders.is_empty() && batch.unreadable.is_empty() {
                return Ok(swept);
            }
            let span = debug_span!("sweep", partition = partition.index(), orders = batch.orders.len());
            span.in_scope(|| trace("delivered by the sweeper", ids(&batch.orders)));
            self.write(&batch, Carrier::Sweeper).instrument(span).await?;
            for order_key in &batch.unreadable {
                self.gate.discard_unsettled(partition, &order_key.message).await?;
            }
            swept = true;
        }
    }

    /// Prepares for a mode without a gate: writes every unsettled order, and takes the sales out of
    /// Redis, so that `queued` will load them anew with all that was sold meanwhile.
    pub async fn vacate_gate(&self) -> Result<()> {
        for partition in Partition::all() {
            self.sweep(partition, |_| true).await?;
        }
        commit_held_pauses(&self.gate, &self.ledger).await?;
        for sale in self.ledger.live_sales().await? {
            self.gate.unload(sale).await?;
        }
        Ok(())
    }
}
