//! All that the services need of the gate, so that none of them asks whether the mode has one.

use async_trait::async_trait;

use crate::{
    domain::{
        clock::Time,
        error::Result,
        ids::{BuyerId, OrderId, Partition, ShopId, VoucherId},
        order::Admitted,
        queue::{Depth, Held},
        sale::{Sale, fault::LoadedSale},
    },
    gate::{Backlog, KnownOrders},
};

/// It has no default methods, so that the compiler asks every mode for an answer to a new one.
#[async_trait]
pub trait Gatekeeper: Send + Sync {
    /// Makes committed terms take effect on all servers.
    async fn set_terms(&self, sale: &Sale) -> Result<()>;

    /// Like `set_terms`, and then tells the ledger from when on it must reject orders.
    async fn stop(&self, sale: &Sale) -> Result<()>;

    /// Whether buyers are known to be held to the sale's stop.
    fn has_stopped(&self, sale: &Sale) -> bool;

    /// Whether `hold_pause` can succeed, so that a pause should not wait long for MySQL.
    fn holds_pauses(&self) -> bool;

    /// Pauses a sale without the ledger. False if it does not have the sale.
    async fn hold_pause(&self, sale: VoucherId, by: &str) -> Result<bool>;

    /// Gives the ledger the pause that it holds for the sale, if any.
    async fn commit_held_pause(&self, sale: VoucherId) -> Result<()>;

    /// Stops admission until the change under the sale's row lock has ended, unless it has more than `most_orders`.
    async fn seal(&self, sale: &Sale, most_orders: i64) -> Result<bool>;

    /// Forgets a deleted sale.
    async fn withdraw(&self, sale: VoucherId) -> Result<()>;

    /// Takes note of orders that came from a line.
    async fn settle(&self, orders: &[Admitted]) -> Result<()>;

    /// `None` if the ledger must answer.
    async fn inspect(&self, sale: VoucherId) -> Result<Option<LoadedSale>>;

    /// The same, but it loads a sale that is missing.
    async fn load_and_inspect(&self, sale: VoucherId) -> Result<Option<LoadedSale>>;

    async fn shop_of(&self, sale: VoucherId) -> Result<Option<ShopId>>;

    async fn orders_of(&self, sale: VoucherId, buyers: &[BuyerId]) -> Result<KnownOrders>;

    async fn find_unsettled(&self, ids: &[OrderId]) -> Result<Vec<Admitted>>;

    /// The sales that pending orders have sold out.
    async fn exhausted(&self, now: Time) -> Result<Vec<VoucherId>>;

    async fn backlog(&self) -> Result<Backlog>;

    /// One partition's backlog, and what the queue holds of it.
    async fn partition(&self, partition: Partition) -> Result<(Backlog, Option<Depth>)>;

    /// What waits in this process's memory for its writer.
    fn buffered(&self, partition: Partition) -> Held;
}
