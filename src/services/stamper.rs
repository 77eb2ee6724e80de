//! Writes the uptime stamp, a heartbeat in MySQL which says that payments can be taken. No order expires unless some
//! process writes it. Redis gets a copy of each stamp, which shows when MySQL has gone back in time, and by how far.

use std::{sync::Arc, time::Duration};

use chrono::TimeDelta;
use tokio::time::timeout;

use super::{Loops, Stores, health::Health, sales::report_setback};
use crate::{
    cache::Cache,
    domain::{catalogue::subject::Subject, error::Result},
    ledger::Ledger,
    redis::Redis,
};

const PERIOD: Duration = Duration::from_millis(500);

pub async fn start(loops: &Loops, stores: &Stores, health: Arc<Health>, grace: TimeDelta) {
    let context = (stores.redis.clone(), stores.background.clone(), stores.cache.clone(), health, grace);
    // Stamp once before the first payment can arrive. If MySQL is away, the loop will report that.
    timeout(PERIOD, stamp(context.clone())).await.ok();
    loops.repeat("uptime stamp", PERIOD, context, stamp);
}

async fn stamp(
    (redis, ledger, cache, health, grace): (Redis, Ledger, Arc<Cache>, Arc<Health>, TimeDelta),
) -> Result<()> {
    // A stamp means that some process reaches both servers, so a process without Redis writes none.
    if health.redis.obstacle().is_some() {
        return Ok(());
    }
    let (_, copy) = tokio::try_join!(redis.reach_all(), redis.stamp())?;
    if let Some(stamp) = ledger.stamp_uptime(grace, copy).await? {
        return redis.copy_stamp(stamp).await;
    }
    // MySQL has lost a stamp, so it has gone back in time. The cache may show shops and vouchers that it no longer has.
    cache.changed(&[Subject::All]).await;
    ledger.note_lost_stamps(copy).await?.iter().for_each(report_setback);
    Ok(())
}
