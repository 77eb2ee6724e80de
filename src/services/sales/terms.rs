//! Makes a change of a sale's terms take effect on all servers.

use std::sync::Arc;

use tokio::time::sleep;

use super::{Loader, Snapshots};
use crate::{
    domain::{
        error::{Error, Result},
        ids::VoucherId,
        sale::{Sale, fault::LoadedSale},
    },
    gate::LEASE_LIFE,
    ledger::Ledger,
    telemetry::log_failure,
};

pub struct Sales {
    /// `None` in a mode without a gate, where a commit is all that it takes.
    pub loader: Option<Arc<Loader>>,
    pub snapshots: Arc<Snapshots>,
    pub ledger: Ledger,
}

impl Sales {
    /// Tells the gate of committed terms, and makes them visible on this server.
    pub async fn publish(&self, sale: &Sale) -> Result<()> {
        let published = self.push(sale).await;
        self.snapshots.forget(sale.voucher);
        published
    }

    async fn push(&self, sale: &Sale) -> Result<()> {
        if let Some(loader) = &self.loader
            && !loader.gate.set_terms_and_outwait_leases(sale, None).await?
            && !sale.retired
        {
            // A sale that is not open admits nobody, and opens with the ledger's terms. So the
            // change holds even if this load does not end in time.
            log_failure("loading a changed sale", loader.load(sale.voucher).await);
        }
        Ok(())
    }

    /// Stops admission until the change under the sale's row lock has ended, unless more than
    /// `most_buyers` have won.
    pub async fn seal(&self, sale: &Sale, most_buyers: i64) -> Result<bool> {
        let Some(loader) = &self.loader else { return Ok(true) };
        match loader.gate.seal(sale.voucher, most_buyers).await? {
            Some(sealed) => Ok(sealed),
            None if sale.retired => Ok(true),
            None => Err(Error::unavailable("The sale", "it is being loaded")),
        }
    }

    /// Gives the units back to the public if nobody waits. A gate that lacked one of the line's buyers would sell that
    /// unit again.
    pub async fn clear_line(&self, sale: &Sale) -> Result<()> {
        if self.in_gate(sale).await?.is_none_or(|loaded| loaded.settled == sale.recorded)
            && let Some(sale) = self.ledger.clear_line(sale).await?
        {
            self.publish(&sale).await?;
        }
        Ok(())
    }

    /// `None` in a mode without a gate.
    pub async fn in_gate(&self, sale: &Sale) -> Result<Option<LoadedSale>> {
        let Some(loader) = &self.loader else { return Ok(None) };
        loader.inspect(sale.voucher).await
    }

    /// Forgets a deleted sale.
    pub async fn withdraw(&self, sale: VoucherId) -> Result<()> {
        let Some(loader) = &self.loader else { return Ok(()) };
        loader.gate.unload(sale).await?;
        sleep(LEASE_LIFE).await;
        Ok(())
    }
}
