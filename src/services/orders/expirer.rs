//! Ends the unpaid orders that are overdue, or whose sale was called off. An order expires only for time in which it could
//! have been paid.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use chrono::TimeDelta;

use super::Orders;
use crate::{
    domain::error::Result,
    ledger::Ledger,
    services::{Loops, loops::Bookmark},
};

const PERIOD: Duration = Duration::from_millis(400);
const MOST_SALES_AT_ONCE: usize = 500;

/// Starts the loop, which only workers run.
pub fn start(loops: &Loops, orders: Arc<Orders>, ledger: Ledger, grace: TimeDelta) {
    let context = (orders, ledger, grace, Arc::<Bookmark>::default());
    loops.repeat("expirer", PERIOD, context, |(orders, ledger, grace, bookmark)| async move {
        // `join!` and not `try_join!`, so that a failure of one job does not cut the other short.
        let cancelled = bookmark.advance(|since| cancel_called_off(&orders, &ledger, since));
        let (expired, cancelled) = tokio::join!(expire(&orders, &ledger, grace), cancelled);
        expired.and(cancelled)
    });
}

async fn expire(orders: &Orders, ledger: &Ledger, grace: TimeDelta) -> Result<()> {
    loop {
        let expired = ledger.expire(grace).await?;
        if expired.is_empty() {
            return Ok(());
        }
        metrics::counter!("flashgate_orders_expired_total").increment(expired.len() as u64);
        orders.announce(&expired).await;
    }
}

/// Cancels the unpaid orders of sales that were called off. Such a sale is never finished with, since a pending order
/// can still arrive. But an arrival changes the sale's row, so only the sales that changed after `since` are visited.
async fn cancel_called_off(orders: &Orders, ledger: &Ledger, since: Option<Instant>) -> Result<()> {
    for sales in ledger.called_off_sales(since).await?.chunks(MOST_SALES_AT_ONCE) {
        while let Some(cancelled) = ledger.cancel_called_off(sales).await? {
            orders.announce(&cancelled).await;
        }
    }
    Ok(())
}
