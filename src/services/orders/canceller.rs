//! Cancels the unpaid orders of sales that have been called off.

use std::{sync::Arc, time::Duration};

use super::Orders;
use crate::{
    domain::{error::Result, ids::VoucherId},
    ledger::Ledger,
    services::{Loops, loops::Bookmark},
};

const PERIOD: Duration = Duration::from_millis(400);
const MOST_SALES_AT_ONCE: usize = 500;

/// No sale is ever done, since a pending order can still arrive. But that changes its row, so only changed ones are visited.
pub fn start(loops: &Loops, orders: Arc<Orders>, ledger: Ledger) {
    let context = (orders, ledger, Arc::<Bookmark>::default());
    loops.repeat("canceller", PERIOD, context, |(orders, ledger, bookmark)| async move {
        let (orders, ledger) = (&orders, &ledger);
        bookmark
            .advance(|since| async move { cancel(orders, ledger, ledger.called_off_sales(since).await?).await })
            .await
    });
}

async fn cancel(orders: &Orders, ledger: &Ledger, sales: Vec<VoucherId>) -> Result<()> {
    for sales in sales.chunks(MOST_SALES_AT_ONCE) {
        while let Some(cancelled) = ledger.cancel_called_off(sales).await? {
            orders.announce(&cancelled).await;
        }
    }
    Ok(())
}
