//! Takes each partition's deliveries from the queue to the ledger.

use std::{sync::Arc, time::Duration};

use futures_util::StreamExt;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{Workers, persist};
use crate::domain::{error::Result, ids::Partition, ports::OrderQueue, services::Writer};

/// Under load, the least time from one transaction to the next, unless batches are full. Much of a
/// transaction's cost is fixed, and buyers would pay for it. A lone order does not wait.
const PACE: Duration = Duration::from_millis(20);

/// Each partition has a task of its own, so that one's backlog does not hold up another.
pub fn start(workers: &Workers, queue: &Arc<dyn OrderQueue>, writer: &Arc<Writer>) {
    for partition in Partition::all() {
        let (queue, writer, stop) = (queue.clone(), writer.clone(), workers.stop.clone());
        workers.tasks.spawn(async move {
            let attempt =
                || async { if stop.is_cancelled() { Ok(()) } else { drain(&*queue, &writer, partition, &stop).await } };
            persist("writer", attempt).await;
        });
    }
}

/// When told to stop, it still writes what the process holds already.
async fn drain(queue: &dyn OrderQueue, writer: &Writer, partition: Partition, stop: &CancellationToken) -> Result<()> {
    let mut deliveries = queue.deliveries(partition);
    loop {
        let delivery = tokio::select! {
            biased;
            Some(delivery) = deliveries.next() => delivery?,
            () = stop.cancelled() => return Ok(()),
        };
        let (began, size) = (Instant::now(), delivery.batch.orders.len());
        persist("writer", || writer.write(&delivery.batch, "queue")).await;
        delivery.ack().await?;
        if 1 < size && size < writer.batch_size / 2 {
            sleep_until(began + PACE).await;
        }
    }
}
