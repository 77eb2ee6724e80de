//! Compares the gate with the ledger, repairs the gate, and retires sales that are long over.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, future::try_join_all, stream};
use parking_lot::Mutex;

use super::{Diagnosis, Loader, Restorer, commit_held_pauses, diagnose};
use crate::{
    domain::{
        clock::Clock,
        error::Result,
        ids::VoucherId,
        sale::{
            Sale,
            fault::{Fault, find_fault},
        },
    },
    gate::Gate,
    ledger::Ledger,
    services::{Loops, Stores},
};

/// The time between two rounds. The workers share them: whichever asks first runs the next one.
const ROUND_LENGTH: Duration = Duration::from_secs(1);
const MOST_SALES_AT_ONCE: usize = 32;

pub struct Reconciler {
    gate: Gate,
    ledger: Ledger,
    loader: Arc<Loader>,
    restorer: Restorer,
    clock: Clock,
}

/// How far the reconciler has come in its SCAN of Redis's keys. Each pass asks the server of the next partition, so
/// that all the servers of a Redis Cluster are covered.
#[derive(Clone, Copy, Default)]
struct KeyCursor {
    passes: i64,
    cursor: u64,
}

impl Reconciler {
    pub fn new(stores: &Stores, loader: Arc<Loader>) -> Self {
        let (gate, ledger, clock) = (stores.gate.clone(), stores.background.clone(), stores.clock.clone());
        Self { gate, ledger, clock, loader, restorer: Restorer::new(stores) }
    }

    pub fn start(self, loops: &Loops) {
        loops.repeat(
            "reconciler",
            ROUND_LENGTH / 5,
            (Arc::new(self), Arc::default()),
            |(reconciler, scan)| async move {
                let Some(cursor) = reconciler.gate.take_round(ROUND_LENGTH).await? else { return Ok(()) };
                reconciler.round(cursor, scan).await
            },
        );
    }

    /// Commits held pauses, checks the sales that have changed lately and the next ones after `cursor`, and unloads
    /// deleted sales. A failure with one sale does not keep the others from being checked.
    async fn round(&self, cursor: VoucherId, scan: Arc<Mutex<KeyCursor>>) -> Result<()> {
        let pauses = commit_held_pauses(&self.gate, &self.ledger).await;
        let (sales, next) = self.ledger.sales_for_round(cursor).await?;
        self.gate.note_cursor(next).await?;
        let sales = stream::iter(sales.into_iter().filter(|sale| !sale.retired));
        let outcomes: Vec<_> = sales.map(|sale| self.check(sale)).buffer_unordered(MOST_SALES_AT_ONCE).collect().await;
        outcomes.into_iter().chain([pauses, self.unload_deleted(&scan).await]).collect()
    }

    /// Unloads sales that the ledger lacks or has retired. The gate can have those after either server has gone back in
    /// time, and only a scan of Redis's keys finds them.
    async fn unload_deleted(&self, scan: &Mutex<KeyCursor>) -> Result<()> {
        let KeyCursor { passes, cursor } = *scan.lock();
        let (cursor, loaded) = self.gate.scan_sales(VoucherId(passes).partition(), cursor).await?;
        *scan.lock() = KeyCursor { passes: passes + i64::from(cursor == 0), cursor };
        let check = async |voucher| match self.ledger.sale(voucher).await? {
            Some(sale) if !sale.retired => Ok(()),
            _ => self.restorer.unload(voucher).await,
        };
        try_join_all(loaded.into_iter().map(check)).await.map(drop)
    }

    async fn check(&self, sale: Sale) -> Result<()> {
        let voucher = sale.voucher;
        // An idle sale agrees with the row that this round has read, which saves the further reads of a diagnosis.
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
                // A purchase may have loaded the sale again in between, and no round checks a retired sale.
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
            Fault::LateTerms => self.gate.set_terms_and_outwait_leases(sale, None).await.map(drop),
            Fault::ForeignTerms | Fault::WrongBuyers | Fault::LateBuyers => self.loader.repair(voucher).await,
        }
    }
}
