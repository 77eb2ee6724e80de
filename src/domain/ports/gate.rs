//! The gate: what Redis knows of sales, and of orders on their way to the ledger.

use async_trait::async_trait;

use super::Batch;
use crate::domain::{
    error::Result,
    ids::{BuyerId, OrderId, Partition, VoucherId},
    order::Admitted,
    sale::{Standing, Tally, Terms},
};

#[async_trait]
pub trait Gate: Send + Sync {
    /// `None` unless the sale is open, which here means loaded, whatever its terms.
    async fn inspect(&self, sale: VoucherId) -> Result<Option<GateView>>;
    async fn order_of(&self, sale: VoucherId, buyer: &BuyerId) -> Result<Lookup>;

    async fn begin_load(&self, sale: VoucherId, token: &str) -> Result<LoadNeed>;
    /// Sets the terms if they are newer, and opens the sale if `token` is still its load's.
    /// Tells whether it is open.
    async fn set_terms(&self, sale: VoucherId, terms: &Terms, token: Option<&str>) -> Result<bool>;
    /// Makes sure that the buyers of the sale's unsettled orders are among its buyers.
    async fn restore_unsettled(&self, sale: VoucherId) -> Result<()>;
    async fn clear_doubt(&self, sale: VoucherId) -> Result<()>;
    /// One page of the sale's orders that are not unsettled. The cursor starts and ends at 0.
    async fn scan_settled(&self, sale: VoucherId, cursor: u64) -> Result<(u64, Vec<Admitted>)>;
    /// Closes the sale until its next load, unless it has more buyers. `None` if it is not loaded.
    async fn freeze(&self, sale: VoucherId, most_buyers: i64) -> Result<Option<bool>>;
    async fn unload(&self, sale: VoucherId) -> Result<()>;

    /// Records orders that are in the ledger. Tells how many were still unsettled.
    async fn settle(&self, orders: &[Admitted]) -> Result<usize>;
    /// Forgets orders that are not in the ledger, and frees their buyers. Tells the same.
    async fn evict(&self, orders: &[Admitted]) -> Result<usize>;
}

/// The orders that the gate has admitted and the writer has not settled.
#[async_trait]
pub trait Unsettled: Send + Sync {
    async fn find(&self, ids: &[OrderId]) -> Result<Vec<Admitted>>;
    async fn count(&self, partition: Partition) -> Result<u64>;
    async fn oldest(&self, partition: Partition, count: usize) -> Result<Batch>;
    async fn discard(&self, partition: Partition, entry: &[u8]) -> Result<()>;
}

/// Order ids for the modes that bypass the gate.
#[async_trait]
pub trait Mint: Send + Sync {
    async fn order_id(&self, sale: VoucherId) -> Result<OrderId>;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GateView {
    pub terms: Terms,
    pub buyers: i64,
    pub settled: Tally,
    /// An order was rejected, or a pending buyer's order is no longer on its way.
    pub doubted: bool,
}

impl GateView {
    pub fn pending(&self) -> i64 {
        self.buyers - self.settled.count
    }

    pub fn standing(&self) -> Standing {
        // An order can be cancelled before it is settled.
        let held = (self.buyers - self.terms.released).max(0);
        let pending = self.pending().min(held);
        Standing { terms: self.terms, sold: held - pending, pending: Some(pending) }
    }
}

pub enum Lookup {
    Found(OrderId),
    Absent,
    /// Only the ledger can tell.
    Unknown,
}

#[derive(PartialEq, Eq)]
pub enum LoadNeed {
    Nothing,
    Terms,
    Everything,
}
