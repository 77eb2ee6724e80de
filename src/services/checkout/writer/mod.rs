//! Carries admitted orders into the ledger, and tells the gate.

mod sweeper;

use std::{sync::Arc, time::Duration};

use futures_util::StreamExt;
use metrics::{counter, histogram};
use tokio::time::{Instant, sleep_until};
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing::{Instrument, debug_span};

use crate::{
    domain::{
        clock::Clock,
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
        processes::{Activity, Carrier},
    },
    telemetry::trace,
};

/// Under load, the least time from one transaction to the next, over all partitions together, unless batches are full.
/// Much of a transaction's cost is fixed, and buyers would pay for it. A lone order does not wait, nor
/// do buyers who are waiting for this very process.
const TRANSACTION_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone)]
pub struct Writer {
    ledger: Ledger,
    gate: Gate,
    clock: Clock,
    watch: Arc<OrderWatch>,
    activity: Arc<Activity>,
    batch_size: usize,
}

impl Writer {
    pub fn new(stores: &Stores, watch: Arc<OrderWatch>, batch_size: usize) -> Self {
        Self {
            ledger: stores.background.clone(),
            gate: stores.gate.clone(),
            clock: stores.clock.clone(),
            activity: stores.activity.clone(),
            watch,
            batch_size,
        }
    }

    /// Behind a backlog. A delivery's size is a guess, and with one batch the few orders over would cost a transaction.
    pub const BATCHES_PER_DELIVERY: usize = 4;

    /// Each partition has a task of its own, so that one's backlog does not hold up another.
    pub fn start(&self, loops: &Loops, queue: &Arc<dyn OrderQueue>) {
        sweeper::start(loops, self);
        let busy = TaskTracker::new();
        for partition in Partition::all() {
            let (writer, queue, busy) = (self.clone(), queue.clone(), busy.clone());
            loops.spawn_finishing(|stop| async move {
                let drain = || async {
                    if stop.is_cancelled() { Ok(()) } else { writer.drain(&*queue, partition, &busy, &stop).await }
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
    ) -> Result<()> {
        let (mut deliveries, mut stopped_at) = (queue.deliveries(partition), None);
        loop {
            let delivery = tokio::select! {
                biased;
                Some(delivery) = deliveries.next() => delivery?,
                () = stop.cancelled() => return Ok(()),
            };
            let (began, size, _counted) = (Instant::now(), delivery.batch.orders.len(), busy.token());
            let newest = delivery.batch.orders.last().map(|order| order.id.time());
            let span = debug_span!(
                "delivery",
                partition = partition.index(),
                messages = delivery.batch.messages,
                orders = size
            );
            let is_awaited = self.deliver(delivery).instrument(span).await?;
            if stop.is_cancelled() && newest > Some(*stopped_at.get_or_insert(self.clock.now())) {
                return Ok(());
            }
            if !is_awaited && 1 < size && size < self.batch_size / 2 {
                sleep_until(began + TRANSACTION_INTERVAL * busy.len() as u32).await;
            }
        }
    }

    async fn deliver(&self, Delivery { batch, ack }: Delivery) -> Result<bool> {
        let _holding = self.activity.hold(batch.messages);
        trace("delivered", ids(&batch.orders));
        let is_awaited = persist("writer", || self.write(&batch, Carrier::Queue)).await;
        ack.await?;
        trace("acknowledged", ids(&batch.orders));
        Ok(is_awaited)
    }

    /// Commits, then settles. Safe to repeat from any point. Says whether anybody in this process was waiting.
    async fn write(&self, batch: &Batch, carrier: Carrier) -> Result<bool> {
        let (mut untold, mut is_awaited) = (Verdicts::default(), false);
        for orders in batch.orders.chunks(self.batch_size) {
            // MySQL need not wait while Redis hears of the last transaction.
            let (verdicts, told) = tokio::join!(self.commit(orders, carrier), self.tell_gate(&untold));
            untold = told.and(verdicts)?;
            is_awaited |= self.watch.tell(std::mem::take(&mut untold.new));
        }
        self.tell_gate(&untold).await?;
        for message in &batch.unreadable {
            self.ledger.set_aside(message).await?;
            counter!("flashgate_unreadable_messages_total").increment(1);
        }
        Ok(is_awaited)
    }

    async fn commit(&self, orders: &[Admitted], carrier: Carrier) -> Result<Verdicts> {
        let verdicts = self.ledger.record(orders).await?;
        histogram!("flashgate_write_batch_size").record(orders.len() as f64);
        self.activity.note_written(carrier, verdicts.new.iter().map(|order| order.id));
        counter!("flashgate_orders_repeated_total", "carrier" => <&str>::from(carrier))
            .increment((orders.len() - verdicts.new.len()) as u64);
        if carrier == Carrier::Sweeper && !verdicts.new.is_empty() {
            tracing::warn!(orders = verdicts.new.len(), "the sweeper has rescued orders that no queue delivered");
        }
        let latency = histogram!("flashgate_confirmation_seconds");
        for order in &verdicts.new {
            match order.rejection {
                None => latency.record((order.updated_at - order.created_at).as_seconds_f64()),
                Some(reason) => counter!("flashgate_rejections_total", "reason" => <&str>::from(reason)).increment(1),
            }
        }
        Ok(verdicts)
    }

    async fn tell_gate(&self, verdicts: &Verdicts) -> Result<()> {
        for sale in &verdicts.deleted {
            self.gate.unload(*sale).await?;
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
