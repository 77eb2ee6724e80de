//! The ledger: MySQL's record of sales and orders, which is the authority.

use std::ops::Range;

use async_trait::async_trait;
use chrono::TimeDelta;

use super::Unreadable;
use crate::domain::{
    checkout::Attempt,
    clock::Time,
    code::Code,
    error::Result,
    ids::{BuyerId, OrderId, VoucherId},
    order::{Admitted, Order, OrderFilter, Status},
    page::{Page, PageRequest},
    sale::Sale,
    transition::{Event, Step},
    verdict::Verdicts,
};

#[async_trait]
pub trait Ledger: Send + Sync {
    /// Decides and commits orders that the gate has admitted. Safe to repeat.
    async fn record(&self, orders: &[Admitted]) -> Result<Verdicts>;
    /// Decides and commits an order that no gate has seen. A refusal leaves no trace. Safe to repeat.
    async fn sell(&self, order: &Admitted) -> Result<Attempt>;
    async fn set_aside(&self, message: &Unreadable) -> Result<()>;

    async fn sale(&self, voucher: VoucherId) -> Result<Option<Sale>>;
    /// Waits for a change that is under way.
    async fn sale_at_rest(&self, voucher: VoucherId) -> Result<Option<Sale>>;
    /// The sales that are not retired.
    async fn live_sales(&self) -> Result<Vec<Sale>>;
    async fn sales_beginning(&self, during: Range<Time>) -> Result<Vec<VoucherId>>;
    /// Does nothing if the terms have changed meanwhile.
    async fn retire(&self, sale: &Sale) -> Result<()>;

    /// The sale's next orders by id. Empty at the end.
    async fn orders_after(&self, sale: VoucherId, after: OrderId) -> Result<Vec<Admitted>>;
    /// Those of `orders` that the ledger does not hold.
    async fn strays(&self, orders: Vec<Admitted>) -> Result<Vec<Admitted>>;
}

/// The ledger's orders, from CONFIRMED onwards, and the rejected ones.
#[async_trait]
pub trait OrderBook: Send + Sync {
    async fn orders(&self, ids: &[OrderId]) -> Result<Vec<Order>>;
    async fn order_of(&self, sale: VoucherId, buyer: &BuyerId) -> Result<Option<Order>>;
    async fn order_by_code(&self, code: &Code) -> Result<Option<Order>>;
    async fn list(&self, filter: &OrderFilter, page: PageRequest) -> Result<Page<Order>>;
    async fn counts(&self, sale: VoucherId) -> Result<Vec<(Status, i64)>>;

    /// Commits the order's transition, and with it the release of its unit. Safe to repeat.
    async fn apply(&self, order: OrderId, event: &Event, grace: TimeDelta) -> Result<Step>;
    /// Expires a batch of overdue orders. Empty when there are none left.
    async fn expire(&self, grace: TimeDelta) -> Result<Vec<Order>>;
}
