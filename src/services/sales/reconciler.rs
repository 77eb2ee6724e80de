//! Compares the gate with the ledger, repairs the gate, and retires sales that are long over.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, stream};

use super::{Diagnosis, Loader, commit_held_pauses, diagnose};
use crate::{
    domain::{
        clock::Clock,
        error::Result,
        fault::{Fault, find_fault},
        sale::Sale,
    },
    gate::Gate,
    ledger::Ledger,
    services::Loops,
};

const PERIOD: Duration = Duration::from_secs(1);
const MOST_SALES_AT_ONCE: usize = 32;

pub struct Reconciler {
    pub gate: Gate,
    pub ledger: Ledger,
    pub loader: Arc<Loader>,
    pub clock: Clock,
}

impl Reconciler {
    pub fn start(self, loops: &Loops) {
        loops.repeat("reconciler", PERIOD, Arc::new(self), Self::round);
    }

    /// One sale's trouble does not keep the others from their turn.
    async fn round(self: Arc<Self>) -> Result<()> {
        let pauses = commit_held_pauses(&self.gate, &self.ledger).await;
        let sales = stream::iter(self.ledger.live_sales().await?);
        let outcomes: Vec<_> = sales.map(|sale| self.check(sale)).buffer_unordered(MOST_SALES_AT_ONCE).collect().await;
        outcomes.into_iter().chain([pauses]).collect()
    }

    async fn check(&self, sale: Sale) -> Result<()> {
        let voucher = sale.voucher;
        // A sale at rest agrees with the row that we have, and needs no closer look.
        let agrees =
            self.gate.inspect(voucher).await?.is_some_and(|loaded| find_fault(&loaded, &sale, &loaded).is_none());
        if agrees && !sale.is_due_to_retire(self.clock.now()) {
            return Ok(());
        }
        match diagnose(&self.gate, &self.ledger, voucher).await? {
            Some(Diagnosis { fault: Some(fault), sale, .. }) => self.repair(&sale, fault).await,
            Some(Diagnosis { sale, gate: Some(loaded), .. })
                if loaded.pending() == 0 && sale.is_due_to_retire(self.clock.now()) =>
            {
                self.gate.unload(voucher).await?;
                self.ledger.retire(&sale).await?;
                // A buyer may have had it loaded in between, and nobody looks at a retired sale again.
                self.gate.unload(voucher).await
            }
            _ => Ok(()),
        }
    }

    async fn repair(&self, sale: &Sale, fault: Fault) -> Result<()> {
        let voucher = sale.voucher;
        metrics::counter!("flashgate_repairs_total", "fault" => <&str>::from(fault)).increment(1);
        if matches!(fault, Fault::ForeignTerms | Fault::WrongBuyers) {
            tracing::warn!(%voucher, ?fault, "the gate differs from the ledger; repairing it");
        }
        match fault {
            Fault::NotLoaded => self.loader.load(voucher).await.map(drop),
            Fault::LateTerms => self.gate.set_terms(sale, None).await.map(drop),
            Fault::WrongBuyers => self.loader.repair(voucher).await,
            Fault::ForeignTerms => {
                self.gate.unload(voucher).await?;
                self.loader.load(voucher).await.map(drop)
            }
        }
    }
}
