//! Makes a change of a sale's terms take effect on all servers, and show at once on this one.

use std::sync::Arc;

use super::{gatekeeper::Gatekeeper, snapshots::Snapshots};
use crate::{
    domain::{error::Result, sale::Sale},
    ledger::Ledger,
    services::Stores,
};

pub struct Sales {
    keeper: Arc<dyn Gatekeeper>,
    snapshots: Arc<Snapshots>,
    ledger: Ledger,
}

impl Sales {
    pub fn new(stores: &Stores, keeper: Arc<dyn Gatekeeper>) -> Self {
        let snapshots = Arc::new(Snapshots::new(stores, keeper.clone()));
        Self { keeper, snapshots, ledger: stores.ledger.clone() }
    }

    pub fn keeper(&self) -> &Arc<dyn Gatekeeper> {
        &self.keeper
    }

    pub fn snapshots(&self) -> &Arc<Snapshots> {
        &self.snapshots
    }

    /// Gives the gate a sale's committed terms, and drops this process's snapshot of the sale.
    pub async fn publish(&self, sale: &Sale) -> Result<()> {
        let published = self.keeper.set_terms(sale).await;
        self.snapshots.forget(sale.voucher);
        published
    }

    /// Like `publish`, for a change that stops the sale. It also commits the cut-off.
    pub async fn publish_stop(&self, sale: &Sale) -> Result<()> {
        let published = self.keeper.stop(sale).await;
        self.snapshots.forget(sale.voucher);
        published
    }

    /// Puts the sale's units back on public sale if nobody waits in its line. It does nothing until the gate has all
    /// the line's orders, or the gate would sell those units again.
    pub async fn clear_line(&self, sale: &Sale) -> Result<()> {
        if self.keeper.load_and_inspect(sale.voucher).await?.is_none_or(|loaded| loaded.settled == sale.recorded)
            && let Some(sale) = self.ledger.clear_line(sale).await?
        {
            self.publish(&sale).await?;
        }
        Ok(())
    }
}
