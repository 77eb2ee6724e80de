//! Expires unpaid orders, and puts their units back on sale.

use std::{sync::Arc, time::Duration};

use super::Orders;
use crate::services::Loops;

const PERIOD: Duration = Duration::from_millis(400);

pub fn start(loops: &Loops, orders: Arc<Orders>) {
    loops.repeat("expirer", PERIOD, orders, |orders| async move {
        loop {
            let expired = orders.ledger.expire(orders.payment_grace).await?;
            if expired.is_empty() {
                return Ok(());
            }
            metrics::counter!("flashgate_orders_expired_total").increment(expired.len() as u64);
            orders.announce(&expired).await;
        }
    });
}
