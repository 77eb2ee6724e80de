//! Expires unpaid orders, but only for time in which they could have been paid.

use std::{sync::Arc, time::Duration};

use chrono::TimeDelta;
use tokio::time::timeout;

use super::Orders;
use crate::{domain::error::Result, ledger::Ledger, redis::Redis, services::Loops};

const EXPIRY_PERIOD: Duration = Duration::from_millis(400);
const STAMP_PERIOD: Duration = Duration::from_millis(500);

/// For workers.
pub fn start(loops: &Loops, orders: Arc<Orders>, ledger: Ledger, grace: TimeDelta) {
    loops.repeat("expirer", EXPIRY_PERIOD, (orders, ledger, grace), |(orders, ledger, grace)| async move {
        loop {
            let expired = ledger.expire(grace).await?;
            if expired.is_empty() {
                return Ok(());
            }
            metrics::counter!("flashgate_orders_expired_total").increment(expired.len() as u64);
            orders.announce(&expired).await;
        }
    });
}

/// For processes that take payments. No order expires unless one of them stamps.
pub async fn start_stamping(loops: &Loops, redis: Redis, ledger: Ledger, grace: TimeDelta) {
    let context = (redis, ledger, grace);
    // Before the first payment if MySQL is there. If not, the loop will say so.
    timeout(STAMP_PERIOD, stamp(context.clone())).await.ok();
    loops.repeat("uptime stamp", STAMP_PERIOD, context, stamp);
}

/// A payment needs both servers.
async fn stamp((redis, ledger, grace): (Redis, Ledger, TimeDelta)) -> Result<()> {
    redis.reach_all().await?;
    ledger.stamp_uptime(grace).await
}
