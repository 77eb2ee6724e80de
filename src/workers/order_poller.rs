//! Brings news of orders to those who wait for it in this process.

use std::{sync::Arc, time::Duration};

use super::Workers;
use crate::domain::services::OrderWatch;

/// Wake-ups within this time share one look.
const PAUSE: Duration = Duration::from_millis(5);

pub fn start(workers: &Workers, watch: Arc<OrderWatch>) {
    workers.repeat("order poller", PAUSE, watch, |watch| async move {
        watch.refresh().await;
        Ok(())
    });
}
