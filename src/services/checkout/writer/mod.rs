//! Carries admitted orders into the ledger, and tells the gate.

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

/// While no buyer waits for the commit: the least time from one transaction to the next, over all partitions together.
/// Fewer and fuller transactions leave more time for admitting buyers. A lone order does not wait, nor does a full batch.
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

    /// Behind a backlog. A delivery's size is a guess, and with one batch the few orders over would cost a transaction.
    pub const BATCHES_PER_DELIVERY: usize = 4;

    /// Each partition has a task of its own, so that one's backlog does not hold up another.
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

    /// When told to stop, it still writes what the process holds already. Under `pubsub` more keeps coming,
    /// which it leaves to the next worker.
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
        // Both at once, which saves a round trip. If only the acknowledgement arrives, the sweeper settles the orders.
        let ((), acknowledged) = tokio::join!(persist("writer", || self.tell_gate(&untold)), ack);
        acknowledged.inspect(|()| trace("acknowledged", &delivered))
    }

    /// Commits the batch, and meanwhile tells the gate of `earlier` and of each transaction but the last, whose verdicts it
    /// gives. Safe to repeat from any point.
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
        // In this order a duplicate's buyer points at the recorded order, and is never free.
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
