//! Live counts of sales, shared by all who read them.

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

/// The most that shown counts may be old. What a snapshot leaves of it is for the answers that are made from it.
const FRESH_FOR: Duration = Duration::from_millis(250);
const SNAPSHOT_LIFE: Duration = Duration::from_millis(200);
/// A page is not held up for longer than this by each server that does not answer.
const READ_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Snapshots {
    keeper: Arc<dyn Gatekeeper>,
    ledger: Ledger,
    clock: Clock,
    /// A cell is here from before its read begins, so forgetting it also disowns a read that is under way.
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

    /// Call it after a change, so that this server shows it at once.
    pub fn forget(&self, voucher: VoucherId) {
        self.recent.invalidate(&voucher);
        self.changes.note(Topic::Sale(voucher));
    }

    /// `known` is the sale as last read, which answers when neither Redis nor MySQL does.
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

    /// Without Redis there are none, and a list follows MySQL as a sale's state does.
    pub async fn exhausted(&self) -> Vec<VoucherId> {
        within(READ_TIMEOUT, "Redis", self.keeper.exhausted(self.clock.now())).await.unwrap_or_default()
    }

    /// `None` if the sale has been deleted.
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
