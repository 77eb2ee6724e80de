//! Reads the live counts of sales. All readers of a sale share one read (single-flight), which is cached for a moment.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use moka::sync::Cache;
use tokio::sync::OnceCell;

use super::gatekeeper::Gatekeeper;
use crate::{
    domain::{
        clock::Clock,
        error::{Result, within},
        ids::VoucherId,
        sale::{Sale, Snapshot},
    },
    kept::{self, Changes, Topic},
    ledger::Ledger,
    services::Stores,
};

/// The greatest age of the counts that a client is shown. It covers the life of a snapshot, and then that of the kept
/// answers that were made from it.
const FRESH_FOR: Duration = Duration::from_millis(250);
/// How long a snapshot is cached.
const SNAPSHOT_LIFE: Duration = Duration::from_millis(200);
/// How long a reader waits for each of Redis and MySQL.
const READ_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Snapshots {
    keeper: Arc<dyn Gatekeeper>,
    ledger: Ledger,
    clock: Clock,
    /// The cached snapshots, each with the time until which it may be shown. A cell is inserted before its read begins,
    /// so `forget` also keeps later readers from getting the result of a read that is under way.
    recent: Cache<VoucherId, Arc<OnceCell<(Snapshot, Instant)>>>,
    changes: Arc<Changes>,
}

impl Snapshots {
    pub fn new(stores: &Stores, keeper: Arc<dyn Gatekeeper>) -> Self {
        let recent = Cache::builder().max_capacity(10_000).time_to_live(SNAPSHOT_LIFE).build();
        Self {
            keeper,
            ledger: stores.ledger.clone(),
            clock: stores.clock.clone(),
            recent,
            changes: stores.cache.changes().clone(),
        }
    }

    /// Drops the sale's snapshot and outdates the kept answers that show it, so that this process shows a change at
    /// once.
    pub fn forget(&self, voucher: VoucherId) {
        self.recent.invalidate(&voucher);
        self.changes.note(Topic::Sale(voucher));
    }

    /// The sale's current snapshot. `known` is the sale as the caller last read it, and is the fallback when neither
    /// Redis nor MySQL answers.
    pub async fn get(&self, known: &Sale) -> Snapshot {
        let before = (self.clock.now(), Instant::now());
        let cell = self.recent.get_with(known.voucher, Arc::default);
        let read = async || {
            let (last, until) = (Snapshot::from_ledger(known, None), Instant::now() + FRESH_FOR);
            (Box::pin(self.read(known.voucher, &last)).await.ok().flatten().unwrap_or(last), until)
        };
        let (snapshot, until) = cell.get_or_init(read).await.clone();
        let snapshot = snapshot.at(self.clock.now());
        kept::note(|reads| reads.note_sale(known.voucher, &snapshot.terms, before, until));
        snapshot
    }

    /// The sales that pending orders have sold out. Empty while Redis is away, so that lists then go by MySQL alone, as
    /// the state of a single sale does.
    pub async fn exhausted(&self) -> Vec<VoucherId> {
        within(READ_TIMEOUT, "Redis", self.keeper.exhausted(self.clock.now())).await.unwrap_or_default()
    }

    /// Reads a new snapshot from the gate, or else from the ledger. `None` if the sale has been deleted. `last`
    /// supplies the line if MySQL does not answer.
    pub(super) async fn read(&self, voucher: VoucherId, last: &Snapshot) -> Result<Option<Snapshot>> {
        let pending = match within(READ_TIMEOUT, "Redis", self.keeper.inspect(voucher)).await {
            Ok(Some(loaded)) if loaded.terms.has_line => {
                let sale = within(READ_TIMEOUT, "MySQL", self.ledger.sale(voucher)).await;
                let line = sale.map_or_else(|_| last.line.clone(), |sale| Some(sale?.line?.into()));
                return Ok(Some(Snapshot { line, ..loaded.snapshot() }));
            }
            Ok(Some(loaded)) => return Ok(Some(loaded.snapshot())),
            Ok(None) => Some(0),
            Err(_) => None,
        };
        let sale = within(READ_TIMEOUT, "MySQL", self.ledger.sale(voucher)).await?;
        Ok(sale.map(|sale| Snapshot::from_ledger(&sale, pending)))
    }
}
