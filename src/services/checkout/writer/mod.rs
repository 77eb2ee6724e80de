//! The writer: it takes admitted orders from the queue, commits them in the ledger, and then settles them in the gate.

mod committer;
mod sweeper;

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_util::StreamExt;
use metrics::counter;
use tokio::time::{Instant, sleep_until};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing::{Instrument, debug_span};

use self::committer::Committer;
use crate::{
    domain::{
        clock::{Clock, Time},
        error::Result,
        ids::{OrderId, Partition},
        order::{Admitted, verdict::Verdicts},
        queue::{Batch, Delivery, OrderQueue},
    },
    gate::Gate,
    ledger::Ledger,
    services::{
        Stores,
        loops::{Loops, persist},
        orders::OrderWatch,
        processes::{Activity, Carrier, Processes},
        sales::Restorer,
    },
    telemetry::trace,
};

/// The least time from one transaction to the next, over all partitions together. Fewer and fuller transactions leave
/// more time for admitting buyers. There is no pause after a batch that a buyer waits for, that has only one order, or
/// that is at least half full.
const TRANSACTION_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct Writer {
    ledger: Ledger,
    gate: Gate,
    clock: Clock,
    committer: Committer,
    activity: Arc<Activity>,
    processes: Processes,
    restorer: Restorer,
    batch_size: usize,
}

impl Writer {
    pub fn new(stores: &Stores, watch: Arc<OrderWatch>, batch_size: usize) -> Self {
        Self {
            ledger: stores.background.clone(),
            gate: stores.gate.clone(),
            clock: stores.clock.clone(),
            activity: stores.activity.clone(),
            processes: Processes::new(stores),
            restorer: Restorer::new(stores),
            committer: Committer::new(stores, watch, batch_size),
            batch_size,
        }
    }

    /// How many batches a delivery aims for when there is a backlog. A queue can only guess a delivery's size, and if
    /// it aimed for one batch, the few orders too many would cost a transaction of their own each time.
    pub const BATCHES_PER_DELIVERY: usize = 4;

    /// Starts the sweepers, and a writer task for each partition, so that one partition's backlog holds up no other.
    pub fn start(&self, loops: &Loops, queue: &Arc<dyn OrderQueue>) {
        sweeper::start(loops, self, queue);
        let (busy, stopped_at) = (TaskTracker::new(), Arc::new(OnceLock::new()));
        let (clock, noted) = (self.clock.clone(), stopped_at.clone());
        loops.spawn_finishing(|stop| async move {
            stop.cancelled().await;
            noted.get_or_init(|| clock.now());
        });
        for partition in Partition::all() {
            let (writer, queue, busy, stopped_at) = (self.clone(), queue.clone(), busy.clone(), stopped_at.clone());
            loops.spawn_finishing(|stop| async move {
                let drain = || async {
                    if stop.is_cancelled() {
                        Ok(())
                    } else {
                        writer.drain(&*queue, partition, &busy, &stop, &stopped_at).await
                    }
                };
                persist("writer", drain).await;
            });
        }
    }

    /// Writes one partition's deliveries. When told to stop, it still writes what the process already holds. Under
    /// `pubsub` more orders keep coming, so it ends after the first delivery with an order newer than `stopped_at`.
    /// `busy` counts the partitions that are handling a delivery.
    async fn drain(
        &self,
        queue: &dyn OrderQueue,
        partition: Partition,
        busy: &TaskTracker,
        stop: &CancellationToken,
        stopped_at: &OnceLock<Time>,
    ) -> Result<()> {
        let mut deliveries = queue.deliveries(partition);
        loop {
            let delivery = tokio::select! {
                biased;
                Some(delivery) = deliveries.next() => delivery?,
                () = stop.cancelled() => return Ok(()),
            };
            let (began, size, _counted) = (Instant::now(), delivery.batch.orders.len(), busy.token());
            let (newest, is_awaited) = (delivery.batch.orders.last().map(|it| it.id.time()), delivery.batch.is_awaited);
            let span = debug_span!(
                "delivery",
                partition = partition.index(),
                messages = delivery.batch.messages,
                orders = size
            );
            self.deliver(partition, delivery).instrument(span).await?;
            if stopped_at.get().is_some_and(|stopped_at| newest > Some(*stopped_at)) {
                return Ok(());
            }
            if !is_awaited && 1 < size && size < self.batch_size / 2 {
                sleep_until(began + TRANSACTION_INTERVAL * busy.len() as u32).await;
            }
        }
    }

    /// Commits one delivery, settles its orders and acknowledges it. `untold` is the verdicts that the gate has yet to
    /// hear.
    async fn deliver(&self, partition: Partition, Delivery { mut batch, ack }: Delivery) -> Result<()> {
        let (_holding, delivered) = (self.activity.hold(partition, &batch), Vec::from_iter(ids(&batch.orders)));
        trace("delivered", &delivered);
        let mut untold = Verdicts::default();
        if let Some(shared) = self.committer.commit_shared(&batch.orders, batch.is_awaited).await {
            (untold, batch.orders) = shared;
        }
        if !(batch.orders.is_empty() && batch.unreadable.is_empty()) {
            untold = persist("writer", || self.write(&batch, Carrier::Queue, &untold)).await;
        }
        // Settle and acknowledge at once, which saves a round trip. If only the acknowledgement arrives, the sweeper
        // settles the orders.
        let ((), acknowledged) = tokio::join!(persist("writer", || self.tell_gate(&untold)), ack);
        acknowledged.inspect(|()| trace("acknowledged", &delivered))
    }

    /// Commits the batch, in transactions of `batch_size` orders. During each one it tells the gate the verdicts of the
    /// one before, beginning with `earlier`. It returns the last verdicts, which the caller must tell the gate. It is
    /// safe to repeat from any point.
    async fn write(&self, batch: &Batch, carrier: Carrier, earlier: &Verdicts) -> Result<Verdicts> {
        let mut untold = earlier.clone();
        for orders in batch.orders.chunks(self.batch_size) {
            let commit = self.committer.commit(orders, carrier, batch.is_awaited);
            let (verdicts, told) = tokio::join!(commit, self.tell_gate(&untold));
            untold = told.and(verdicts)?;
        }
        for message in &batch.unreadable {
            self.ledger.set_aside(message).await?;
            counter!("flashgate_unreadable_messages_total").increment(1);
        }
        Ok(untold)
    }

    async fn tell_gate(&self, verdicts: &Verdicts) -> Result<()> {
        for sale in &verdicts.deleted {
            self.restorer.unload(*sale).await?;
        }
        for (old, order) in &verdicts.erased {
            self.gate.rename(old, order).await?;
        }
        // Settle before evicting. The buyer of a rejected duplicate then already points at the recorded order, and is
        // never free to win again.
        self.gate.settle(&verdicts.confirmed).await?;
        trace("settled", ids(&verdicts.confirmed));
        self.gate.evict(&verdicts.rejected).await?;
        trace("evicted, since MySQL has rejected it", ids(&verdicts.rejected));
        Ok(())
    }
}

fn ids(orders: &[Admitted]) -> impl Iterator<Item = OrderId> {
    orders.iter().map(|order| order.id)
}
