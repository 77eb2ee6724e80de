//! What stands between the buyers and the ledger: the gate, or in a synchronous mode nothing.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::try_join_all;

use super::Loader;
use crate::domain::{
    clock::Time,
    error::{Error, Result},
    ids::{BuyerId, OrderId, Partition, VoucherId},
    order::Admitted,
    ports::{Gate, Lookup, Unsettled},
    sale::{Sale, Standing},
};

/// The defaults are those of a mode without a gate.
#[async_trait]
pub trait Front: Send + Sync {
    /// Makes committed terms take effect on all servers.
    async fn publish(&self, _sale: &Sale) -> Result<()> {
        Ok(())
    }

    /// Stops admission until the change under the sale's row lock has ended, unless more than
    /// `most_buyers` have won.
    async fn freeze(&self, _sale: &Sale, _most_buyers: i64) -> Result<bool> {
        Ok(true)
    }

    /// Forgets a deleted sale.
    async fn withdraw(&self, _sale: VoucherId) -> Result<()> {
        Ok(())
    }

    /// `None` when the ledger knows best.
    async fn standing(&self, _sale: VoucherId) -> Result<Option<Standing>> {
        Ok(None)
    }

    async fn order_of(&self, _sale: VoucherId, _buyer: &BuyerId) -> Result<Lookup> {
        Ok(Lookup::Unknown)
    }

    async fn pending(&self, _ids: &[OrderId]) -> Result<Vec<Admitted>> {
        Ok(Vec::new())
    }

    async fn backlog(&self) -> Result<Backlog> {
        Ok(Backlog::default())
    }
}

#[derive(Default)]
pub struct Backlog {
    pub orders: u64,
    pub oldest: Option<OrderId>,
}

impl Backlog {
    pub fn age_seconds(&self, now: Time) -> Option<f64> {
        self.oldest.map(|id| (now - id.time()).as_seconds_f64().max(0.0))
    }
}

pub struct Ungated;

impl Front for Ungated {}

pub struct Gated {
    pub gate: Arc<dyn Gate>,
    pub unsettled: Arc<dyn Unsettled>,
    pub loader: Arc<Loader>,
}

#[async_trait]
impl Front for Gated {
    async fn publish(&self, sale: &Sale) -> Result<()> {
        if !self.gate.set_terms(sale.voucher, &sale.terms, None).await? && !sale.retired {
            // A sale that is not open admits nobody, and opens with the ledger's terms. So the
            // change holds even if this load does not end in time.
            self.loader.load(sale.voucher).await.ok();
        }
        Ok(())
    }

    async fn freeze(&self, sale: &Sale, most_buyers: i64) -> Result<bool> {
        match self.gate.freeze(sale.voucher, most_buyers).await? {
            Some(frozen) => Ok(frozen),
            None if sale.retired => Ok(true),
            None => Err(Error::unavailable("The sale", "it is being loaded")),
        }
    }

    async fn withdraw(&self, sale: VoucherId) -> Result<()> {
        self.gate.unload(sale).await
    }

    async fn standing(&self, sale: VoucherId) -> Result<Option<Standing>> {
        Ok(self.gate.inspect(sale).await?.map(|view| view.standing()))
    }

    async fn order_of(&self, sale: VoucherId, buyer: &BuyerId) -> Result<Lookup> {
        self.gate.order_of(sale, buyer).await
    }

    async fn pending(&self, ids: &[OrderId]) -> Result<Vec<Admitted>> {
        self.unsettled.find(ids).await
    }

    async fn backlog(&self) -> Result<Backlog> {
        let partitions = Partition::all().map(|partition| async move {
            tokio::try_join!(self.unsettled.count(partition), self.unsettled.oldest(partition, 1))
        });
        let partitions = try_join_all(partitions).await?;
        Ok(Backlog {
            orders: partitions.iter().map(|(count, _)| count).sum(),
            oldest: partitions.iter().flat_map(|(_, oldest)| &oldest.orders).map(|order| order.id).min(),
        })
    }
}
