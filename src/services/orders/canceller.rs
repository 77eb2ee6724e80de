//! Cancels the unpaid orders of sales that have been called off.

use std::{sync::Arc, time::Duration};

use super::Orders;
use crate::{ledger::Ledger, services::Loops};

const PERIOD: Duration = Duration::from_millis(400);

pub fn start(loops: &Loops, orders: Arc<Orders>, ledger: Ledger) {
    loops.repeat("canceller", PERIOD, (orders, ledger), |(orders, ledger)| async move {
        loop {
            match &ledger.cancel_called_off().await?[..] {
                [] => return Ok(()),
                cancelled => orders.announce(cancelled).await,
            }
        }
    });
}
