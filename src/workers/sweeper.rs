//! Hands the writer whatever a queue has dropped.

use std::{sync::Arc, time::Duration};

use tokio::{sync::Mutex, time::Instant};

use super::Workers;
use crate::domain::{
    clock::Clock,
    error::Result,
    ids::{OrderId, Partition},
    services::Writer,
};

/// Longer than a backend takes to reclaim its own deliveries.
const PATIENCE: Duration = Duration::from_secs(5);
const PERIOD: Duration = Duration::from_millis(500);

/// The oldest entry of a partition's unsettled orders.
#[derive(Clone, Copy, PartialEq)]
enum Head {
    Order(OrderId),
    Unreadable,
}

/// What it has seen outlasts a failed round, so that an outage does not start the wait anew.
struct Sweeper {
    writer: Arc<Writer>,
    clock: Clock,
    partition: Partition,
    head: Option<Head>,
    head_since: Instant,
    /// Drops come in runs. Until then it takes those that come of age, rather than wait for each to stall.
    alert_until: Instant,
}

pub fn start(workers: &Workers, writer: &Arc<Writer>, clock: &Clock) {
    for partition in Partition::all() {
        let (writer, clock, now) = (writer.clone(), clock.clone(), Instant::now());
        let sweeper = Sweeper { writer, clock, partition, head: None, head_since: now, alert_until: now };
        workers.repeat("sweeper", PERIOD, Arc::new(Mutex::new(sweeper)), |sweeper| async move {
            sweeper.lock().await.round().await
        });
    }
}

impl Sweeper {
    async fn round(&mut self) -> Result<()> {
        let oldest = self.writer.unsettled.oldest(self.partition, 1).await?;
        let head = oldest.orders.first().map(|order| Head::Order(order.id));
        let head = head.or(oldest.unreadable.first().map(|_| Head::Unreadable));
        if head != self.head {
            (self.head, self.head_since) = (head, Instant::now());
        }
        // A long backlog that moves is no fault. One whose oldest order stays put is.
        let is_stuck = self.head_since.elapsed() >= PATIENCE;
        let of_age = self.clock.now() - PATIENCE;
        let cutoff = match head {
            // The oldest is due even if a clock has been set back.
            Some(Head::Order(id)) if is_stuck => of_age.max(id.time()),
            Some(_) if is_stuck || Instant::now() < self.alert_until => of_age,
            _ => return Ok(()),
        };
        if self.writer.sweep(self.partition, |admitted_at| admitted_at <= cutoff).await? {
            self.alert_until = Instant::now() + PATIENCE;
        }
        Ok(())
    }
}
