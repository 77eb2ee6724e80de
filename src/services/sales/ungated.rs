//! The gatekeeper of the modes without a gate. A change takes effect when MySQL commits it, so there is nothing to do.

use async_trait::async_trait;

use super::Gatekeeper;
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

pub struct Ungated;

#[async_trait]
impl Gatekeeper for Ungated {
    async fn set_terms(&self, _: &Sale) -> Result<()> {
        Ok(())
    }

    async fn stop(&self, _: &Sale) -> Result<()> {
        Ok(())
    }

    fn has_stopped(&self, _: &Sale) -> bool {
        true
    }

    fn holds_pauses(&self) -> bool {
        false
    }

    async fn hold_pause(&self, _: VoucherId, _: &str) -> Result<bool> {
        Ok(false)
    }

    async fn commit_held_pause(&self, _: VoucherId) -> Result<()> {
        Ok(())
    }

    async fn seal(&self, _: &Sale, _: i64) -> Result<bool> {
        Ok(true)
    }

    async fn withdraw(&self, _: VoucherId) -> Result<()> {
        Ok(())
    }

    async fn settle(&self, _: &[Admitted]) -> Result<()> {
        Ok(())
    }

    async fn inspect(&self, _: VoucherId) -> Result<Option<LoadedSale>> {
        Ok(None)
    }

    async fn load_and_inspect(&self, _: VoucherId) -> Result<Option<LoadedSale>> {
        Ok(None)
    }

    async fn shop_of(&self, _: VoucherId) -> Result<Option<ShopId>> {
        Ok(None)
    }

    async fn orders_of(&self, _: VoucherId, buyers: &[BuyerId]) -> Result<KnownOrders> {
        Ok(KnownOrders { ids: vec![Vec::new(); buyers.len()], pending: Vec::new(), is_loaded: false, is_whole: false })
    }

    async fn find_unsettled(&self, _: &[OrderId]) -> Result<Vec<Admitted>> {
        Ok(Vec::new())
    }

    async fn exhausted(&self, _: Time) -> Result<Vec<VoucherId>> {
        Ok(Vec::new())
    }

    async fn backlog(&self) -> Result<Backlog> {
        Ok(Backlog::default())
    }

    async fn partition(&self, _: Partition) -> Result<(Backlog, Option<Depth>)> {
        Ok(Default::default())
    }

    fn buffered(&self, _: Partition) -> Held {
        Held::default()
    }
}
