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

/// The services' view of the gate: `Gated` in mode `queued`, and `Ungated` in the others. No method has a default, so
/// that the compiler makes both implement a new one.
#[async_trait]
pub trait Gatekeeper: Send + Sync {
    /// Makes committed terms take effect on all servers.
    async fn set_terms(&self, sale: &Sale) -> Result<()>;

    /// Like `set_terms`, and then commits the cut-off: the time after which the ledger rejects the sale's orders.
    async fn stop(&self, sale: &Sale) -> Result<()>;

    /// Whether the sale's stop is known to be in force, so that `stop` need not be called again.
    fn has_stopped(&self, sale: &Sale) -> bool;

    /// Whether `hold_pause` can succeed, so that a pause should not wait long for MySQL.
    fn holds_pauses(&self) -> bool;

    /// Pauses a sale in the gate alone, for when MySQL is away. False if the gate does not have the sale.
    async fn hold_pause(&self, sale: VoucherId, by: &str) -> Result<bool>;

    /// Commits to the ledger the pause that the gate holds for the sale, if there is one.
    async fn commit_held_pause(&self, sale: VoucherId) -> Result<()>;

    /// Stops admission until the change that holds the lock on the sale's row has ended. Returns false, and stops
    /// nothing, if the gate has more than `most_orders` orders.
    async fn seal(&self, sale: &Sale, most_orders: i64) -> Result<bool>;

    /// Takes a deleted sale out of the gate.
    async fn withdraw(&self, sale: VoucherId) -> Result<()>;

    /// Tells the gate of orders that the ledger has given to a line.
    async fn settle(&self, orders: &[Admitted]) -> Result<()>;

    /// The sale as the gate has it. `None` if it is not there, in which case the caller must ask the ledger.
    async fn inspect(&self, sale: VoucherId) -> Result<Option<LoadedSale>>;

    /// Like `inspect`, but first loads a sale that the gate lacks.
    async fn load_and_inspect(&self, sale: VoucherId) -> Result<Option<LoadedSale>>;

    async fn shop_of(&self, sale: VoucherId) -> Result<Option<ShopId>>;

    async fn orders_of(&self, sale: VoucherId, buyers: &[BuyerId]) -> Result<KnownOrders>;

    async fn find_unsettled(&self, ids: &[OrderId]) -> Result<Vec<Admitted>>;

    /// The sales that pending orders have sold out.
    async fn exhausted(&self, now: Time) -> Result<Vec<VoucherId>>;

    async fn backlog(&self) -> Result<Backlog>;

    /// One partition's backlog, and the depth of its queue.
    async fn partition(&self, partition: Partition) -> Result<(Backlog, Option<Depth>)>;

    /// The messages that wait in this process's memory for the partition's writer.
    fn buffered(&self, partition: Partition) -> Held;
}
