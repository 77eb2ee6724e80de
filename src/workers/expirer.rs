//! Expires unpaid orders, and puts their units back on sale.

use std::{sync::Arc, time::Duration};

use super::Workers;
use crate::domain::services::Orders;

const PERIOD: Duration = Duration::from_millis(400);

pub fn start(workers: &Workers, orders: Arc<Orders>) {
    workers.repeat("expirer", PERIOD, orders, |orders| async move {
        while let expired @ 1.. = orders.expire().await? {
            metrics::counter!("flashgate_orders_expired_total").increment(expired as u64);
        }
        Ok(())
    });
}
