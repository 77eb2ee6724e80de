//! All that the services need of the gate, so that none of them asks whether the mode has one.

use async_trait::async_trait;

use crate::{
    domain::{
        clock::Time,
        error::Result,
        ids::{BuyerId, OrderId, Partition, ShopId, VoucherId},
        order::Admitted,
        queue::Depth,
        sale::{Sale, fault::LoadedSale},
    },
    gate::{Backlog, Roll},
};

/// The defaults are those of a mode without a gate, where a commit is all that it takes.
#[async_trait]
pub trait Gatekeeper: Send + Sync {
    /// Makes committed terms take effect on all servers.
    async fn set_terms(&self, _sale: &Sale) -> Result<()> {
        Ok(())
    }

    /// Like `set_terms`, and then tells the ledger from when on it must reject orders.
    async fn stop(&self, _sale: &Sale) -> Result<()> {
        Ok(())
    }

    /// Whether buyers are known to be held to the sale's stop.
    fn has_stopped(&self, _sale: &Sale) -> bool {
        true
    }

    /// Whether `hold_pause` can succeed, so that a pause should not wait long for MySQL.
    fn holds_pauses(&self) -> bool {
        false
    }

    /// Pauses a sale without the ledger. False if it does not have the sale.
    async fn hold_pause(&self, _sale: VoucherId, _by: &str) -> Result<bool> {
        Ok(false)
    }

    /// Gives the ledger the pause that it holds for the sale, if any.
    async fn commit_held_pause(&self, _sale: VoucherId) -> Result<()> {
        Ok(())
    }

    /// Stops admission until the change under the sale's row lock has ended, unless it has more than `most_orders`.
    async fn seal(&self, _sale: &Sale, _most_orders: i64) -> Result<bool> {
        Ok(true)
    }

    /// Forgets a deleted sale.
    async fn withdraw(&self, _sale: VoucherId) -> Result<()> {
        Ok(())
    }

    /// Takes note of orders that came from a line.
    async fn settle(&self, _orders: &[Admitted]) -> Result<()> {
        Ok(())
    }

    /// `None` if the ledger must answer.
    async fn inspect(&self, _sale: VoucherId) -> Result<Option<LoadedSale>> {
        Ok(None)
    }

    /// The same, but it loads a sale that is missing.
    async fn load_and_inspect(&self, _sale: VoucherId) -> Result<Option<LoadedSale>> {
        Ok(None)
    }

    async fn shop_of(&self, _sale: VoucherId) -> Result<Option<ShopId>> {
        Ok(None)
    }

    async fn orders_of(&self, _sale: VoucherId, buyers: &[BuyerId]) -> Result<Roll> {
        Ok(Roll { ids: vec![Vec::new(); buyers.len()], is_loaded: false, is_whole: false })
    }

    async fn find_unsettled(&self, _ids: &[OrderId]) -> Result<Vec<Admitted>> {
        Ok(Vec::new())
    }

    /// The sales that pending orders have sold out.
    async fn exhausted(&self, _now: Time) -> Result<Vec<VoucherId>> {
        Ok(Vec::new())
    }

    async fn backlog(&self) -> Result<Backlog> {
        Ok(Backlog::default())
    }

    /// One partition's backlog, and what the queue holds of it.
    async fn partition(&self, _partition: Partition) -> Result<(Backlog, Option<Depth>)> {
        Ok(Default::default())
    }

    fn buffered_messages(&self) -> usize {
        0
    }
}

pub struct Ungated;

impl Gatekeeper for Ungated {}
