//! The sweeper: it finds the unsettled orders that a queue has dropped, and writes them.
//!
//! An unsettled order is on its way as long as the queue or a live worker has it. Both take orders oldest first, so an
//! order that is older than all of theirs has been dropped. A queue that is merely slow thus keeps its orders. A sweep
//! that comes too early only repeats work.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::{sync::Mutex, time::Instant};
use tracing::{Instrument, debug_span};

use super::{Writer, ids};
use crate::{
    domain::{
        clock::Time,
        error::Result,
        ids::{OrderId, Partition},
        order::verdict::Verdicts,
        queue::OrderQueue,
    },
    services::{Loops, processes::Carrier, sales::commit_held_pauses},
    telemetry::trace,
};

const PERIOD: Duration = Duration::from_millis(250);
/// How long a message may be on the wire to a worker, where nobody can see it.
const LONGEST_TRANSIT: Duration = Duration::from_secs(1);
/// A worker that has not reported for this long counts as dead, and the orders that it held count as dropped.
const LONGEST_SILENCE: Duration = Duration::from_millis(1750);
/// An order that stays its partition's oldest for this long is swept, whoever has it. This is longer than a queue takes
/// to reclaim a dead worker's deliveries.
const STUCK_AFTER: Duration = Duration::from_secs(5);
const MOST_UNLOADS_AT_ONCE: usize = 32;

/// One partition's sweeper. Its state outlasts a failed round, so that an outage does not restart the wait of
/// `STUCK_AFTER`.
struct Sweeper {
    writer: Writer,
    queue: Arc<dyn OrderQueue>,
    partition: Partition,
    /// The partition's oldest unsettled order, and since when it has been that.
    head: Option<(OrderId, Instant)>,
}

pub fn start(loops: &Loops, writer: &Writer, queue: &Arc<dyn OrderQueue>) {
    for partition in Partition::all() {
        let sweeper = Sweeper { writer: writer.clone(), queue: queue.clone(), partition, head: None };
        loops.repeat("sweeper", PERIOD, Arc::new(Mutex::new(sweeper)), |sweeper| async move {
            sweeper.lock().await.round().await
        });
    }
}

impl Sweeper {
    async fn round(&mut self) -> Result<()> {
        let first = self.writer.gate.oldest_unsettled(self.partition, 1).await?;
        self.head = first.oldest().map(|id| self.head.filter(|(head, _)| *head == id).unwrap_or((id, Instant::now())));
        let now = self.writer.clock.now();
        let before = match self.head {
            // The oldest order is swept even if the clock has been set back.
            Some((id, since)) if since.elapsed() >= STUCK_AFTER => (now - STUCK_AFTER).max(id.time() + PERIOD),
            Some((id, _)) if id.time() < now - LONGEST_TRANSIT => self.dropped_before(now).await?,
            // The oldest entry is unreadable. A sweep up to the earliest time sets it aside, and takes no order.
            None if !first.unreadable.is_empty() => Time::MIN_UTC,
            _ => return Ok(()),
        };
        if self.head.is_some_and(|(id, _)| id.time() >= before) {
            return Ok(());
        }
        self.writer.sweep(self.partition, |admitted_at| admitted_at < before).await
    }

    /// Finds a time such that orders admitted before it are neither in the queue nor with a live worker.
    async fn dropped_before(&self, now: Time) -> Result<Time> {
        let Self { writer, queue, partition, .. } = self;
        let mut on_their_way = Vec::from_iter(queue.oldest(*partition).await?);
        on_their_way.extend(queue.buffered(*partition).and(writer.activity.held(*partition)).oldest);
        let mut seen_until = now;
        for process in writer.processes.list().await? {
            if let Some(held) = process.oldest_held.filter(|_| process.reported_at > now - LONGEST_SILENCE) {
                on_their_way.extend(held.into_iter().filter(|id| id.partition() == *partition));
                seen_until = seen_until.min(process.reported_at);
            }
        }
        Ok(on_their_way.into_iter().map(OrderId::time).fold(seen_until - LONGEST_TRANSIT, Time::min))
    }
}

impl Writer {
    /// Writes the partition's oldest unsettled orders, whatever the queue did with them, for as
    /// long as `is_due` holds.
    async fn sweep(&self, partition: Partition, is_due: impl Fn(Time) -> bool) -> Result<()> {
        loop {
            let mut batch = self.gate.oldest_unsettled(partition, self.batch_size.max(100)).await?;
            batch.orders.retain(|order| is_due(order.id.time()));
            if batch.orders.is_empty() && batch.unreadable.is_empty() {
                return Ok(());
            }
            let span = debug_span!("sweep", partition = partition.index(), orders = batch.orders.len());
            span.in_scope(|| trace("delivered by the sweeper", ids(&batch.orders)));
            let write =
                async { self.tell_gate(&self.write(&batch, Carrier::Sweeper, &Verdicts::default()).await?).await };
            write.instrument(span).await?;
            for order_key in &batch.unreadable {
                self.gate.discard_unsettled(partition, &order_key.message).await?;
            }
        }
    }

    /// Prepares for a mode without a gate: writes every unsettled order, and takes the sales out of
    /// Redis, so that `queued` will load them anew with all that was sold meanwhile.
    pub async fn vacate_gate(&self) -> Result<()> {
        for partition in Partition::all() {
            self.sweep(partition, |_| true).await?;
        }
        commit_held_pauses(&self.gate, &self.ledger).await?;
        let sales = stream::iter(self.ledger.live_sales().await?).map(Ok);
        sales.try_for_each_concurrent(MOST_UNLOADS_AT_ONCE, |sale| self.restorer.unload(sale)).await
    }
}
