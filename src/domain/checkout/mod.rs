//! The ways to buy, one for each `mode`.

mod admissions;
mod direct;
mod locked;
mod queued;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;

pub use self::{admissions::Admissions, direct::Direct, locked::Locked, queued::Queued};
use super::{
    error::Result,
    ids::{BuyerId, OrderId, VoucherId},
    order::Order,
    sale::Closed,
};

/// How long a buyer waits for Redis before hearing UNAVAILABLE.
const REDIS_PATIENCE: Duration = Duration::from_millis(2500);

#[async_trait]
pub trait Checkout: Send + Sync {
    /// Safe to repeat. After an error, the buyer may or may not have won.
    async fn buy(&self, voucher: VoucherId, buyer: &BuyerId) -> Result<Attempt>;
}

#[derive(Clone, Debug)]
pub enum Attempt {
    Accepted(Arc<Order>),
    AlreadyOrdered(OrderId),
    Closed(Closed),
}
