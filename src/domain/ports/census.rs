//! What the ledger's rows add up to, for the audit.

use std::collections::BTreeMap;

use async_trait::async_trait;

use super::Unreadable;
use crate::domain::{
    error::Result,
    ids::VoucherId,
    order::Order,
    sale::{Sale, Tally},
};

#[async_trait]
pub trait Records: Send + Sync {
    /// Reads every order as of one instant, without a lock. The lists hold the `most_listed` newest.
    async fn census(&self, most_listed: i64) -> Result<Census>;
}

pub struct Census {
    pub sales: Vec<Sale>,
    pub orders: BTreeMap<VoucherId, OrderCount>,
    pub rejected: Newest<Order>,
    pub set_aside: Newest<Unreadable>,
}

/// One voucher's orders, counted from their rows.
#[derive(Clone, Copy, Default)]
pub struct OrderCount {
    pub tally: Tally,
    pub buyers: i64,
    pub released: i64,
}

impl OrderCount {
    pub fn sold(&self) -> i64 {
        self.tally.count - self.released
    }
}

pub struct Newest<T> {
    pub total: i64,
    pub items: Vec<T>,
}
