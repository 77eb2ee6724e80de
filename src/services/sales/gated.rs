//! The gatekeeper of `mode = "queued"`.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::time::sleep;

use super::{gatekeeper::Gatekeeper, loader::Loader};
use crate::{
    domain::{
        clock::Time,
        error::{Error, Result},
        ids::{BuyerId, OrderId, Partition, ShopId, VoucherId},
        order::Admitted,
        queue::{Depth, Held, OrderQueue},
        sale::{Sale, fault::LoadedSale},
    },
    gate::{Backlog, Gate, KnownOrders, LEASE_LIFE},
    ledger::Ledger,
    services::Stores,
    telemetry::log_failure,
};

/// How often `stop` tries to commit a cut-off. It tries again only when another change of the same sale got in between.
const MOST_ATTEMPTS_TO_STOP: usize = 10;

pub struct Gated {
    gate: Gate,
    ledger: Ledger,
    loader: Arc<Loader>,
    queue: Arc<dyn OrderQueue>,
}

impl Gated {
    pub fn new(stores: &Stores, loader: Arc<Loader>, queue: Arc<dyn OrderQueue>) -> Self {
        Self { gate: stores.gate.clone(), ledger: stores.ledger.clone(), loader, queue }
    }
}

#[async_trait]
impl Gatekeeper for Gated {
    async fn set_terms(&self, sale: &Sale) -> Result<()> {
        if !self.gate.set_terms_and_outwait_leases(sale, None).await? && !sale.retired {
            // A sale that is not open admits nobody, and opens with the ledger's terms. So the
            // change holds even if this load does not end in time.
            log_failure("loading a changed sale", self.loader.load(sale.voucher).await);
        }
        Ok(())
    }

    /// Tells the gate of the stop, and then commits the gate's time as the sale's cut-off. The ledger rejects later
    /// orders, so the stop holds even if Redis goes back in time.
    async fn stop(&self, sale: &Sale) -> Result<()> {
        let mut sale = sale.clone();
        for _ in 0..MOST_ATTEMPTS_TO_STOP {
            self.set_terms(&sale).await?;
            let told_at = self.gate.make_order_id(sale.voucher).await?.time();
            match self.ledger.cut_off(&sale, told_at).await? {
                Some(changed) if changed.changed_at != sale.changed_at => sale = changed,
                _ => return Ok(()),
            }
        }
        Err(Error::unavailable("The sale", "it keeps changing"))
    }

    fn has_stopped(&self, sale: &Sale) -> bool {
        sale.is_cut_off()
    }

    fn holds_pauses(&self) -> bool {
        true
    }

    async fn hold_pause(&self, sale: VoucherId, by: &str) -> Result<bool> {
        let is_held = self.gate.hold_pause(sale, by).await?;
        sleep(LEASE_LIFE).await;
        Ok(is_held)
    }

    async fn commit_held_pause(&self, sale: VoucherId) -> Result<()> {
        let Some(pause) = self.gate.held_pause(sale).await? else { return Ok(()) };
        self.ledger.adopt_pause(&pause).await.map(drop)
    }

    async fn seal(&self, sale: &Sale, most_orders: i64) -> Result<bool> {
        match self.gate.seal(sale.voucher, most_orders).await? {
            Some(sealed) => Ok(sealed),
            None if sale.retired => Ok(true),
            None => Err(Error::unavailable("The sale", "it is being loaded")),
        }
    }

    async fn withdraw(&self, sale: VoucherId) -> Result<()> {
        self.gate.unload(sale).await?;
        sleep(LEASE_LIFE).await;
        Ok(())
    }

    async fn settle(&self, orders: &[Admitted]) -> Result<()> {
        self.gate.settle(orders).await
    }

    async fn inspect(&self, sale: VoucherId) -> Result<Option<LoadedSale>> {
        self.gate.inspect(sale).await
    }

    async fn load_and_inspect(&self, sale: VoucherId) -> Result<Option<LoadedSale>> {
        self.loader.inspect(sale).await
    }

    async fn shop_of(&self, sale: VoucherId) -> Result<Option<ShopId>> {
        self.gate.shop_of(sale).await
    }

    async fn orders_of(&self, sale: VoucherId, buyers: &[BuyerId]) -> Result<KnownOrders> {
        self.gate.orders_of(sale, buyers).await
    }

    async fn find_unsettled(&self, ids: &[OrderId]) -> Result<Vec<Admitted>> {
        self.gate.find_unsettled(ids).await
    }

    async fn exhausted(&self, now: Time) -> Result<Vec<VoucherId>> {
        self.gate.exhausted(now).await
    }

    async fn backlog(&self) -> Result<Backlog> {
        self.gate.backlog().await
    }

    async fn partition(&self, partition: Partition) -> Result<(Backlog, Option<Depth>)> {
        tokio::try_join!(self.gate.backlog_of(partition), self.queue.depth(partition))
    }

    fn buffered(&self, partition: Partition) -> Held {
        self.queue.buffered(partition)
    }
}
