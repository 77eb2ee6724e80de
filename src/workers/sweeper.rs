//! Hands the writer whatever a queue has dropped.

use std::{sync::Arc, time::Duration};

use chrono::TimeDelta;
use tokio::time::{Instant, sleep};

use super::Workers;
use crate::domain::{clock::Clock, error::Result, ids::Partition, services::Writer};

/// Longer than a backend takes to reclaim its own deliveries.
const PATIENCE: Duration = Duration::from_secs(5);
const PERIOD: Duration = Duration::from_millis(500);

pub fn start(workers: &Workers, writer: &Arc<Writer>, clock: &Clock) {
    for partition in Partition::all() {
        workers.repeat("sweeper", PERIOD, (writer.clone(), clock.clone(), partition), round);
    }
}

async fn round((writer, clock, partition): (Arc<Writer>, Clock, Partition)) -> Result<()> {
    let head = || async {
        let mut batch = writer.unsettled.oldest(partition, 1).await?;
        Result::<_>::Ok((batch.orders.pop(), batch.unreadable.len()))
    };
    let first = head().await?;
    if first == (None, 0) {
        return Ok(());
    }
    // A long backlog that moves is no fault. One whose oldest order stays put is.
    let (since, stuck_at) = (Instant::now(), clock.now());
    while since.elapsed() < PATIENCE {
        sleep(PERIOD).await;
        if head().await? != first {
            return Ok(());
        }
    }
    // Drops come in runs, so keep up with those that come of age, rather than wait for each to stall.
    let (patience, until) = (TimeDelta::seconds(PATIENCE.as_secs() as i64), Instant::now() + PATIENCE);
    loop {
        // The oldest is due even if a clock has been set back.
        let cutoff = (clock.now() - patience).max(first.0.as_ref().map_or(stuck_at, |order| order.id.time()));
        if !writer.sweep(partition, |admitted_at| admitted_at <= cutoff).await? && Instant::now() >= until {
            return Ok(());
        }
        sleep(PERIOD).await;
    }
}
