//! Live counts of sales, shared by all who read or watch them.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use moka::future::Cache;
use parking_lot::Mutex;
use tokio::{
    sync::watch,
    time::{MissedTickBehavior, interval},
};

use crate::{
    domain::{
        clock::Clock,
        error::within,
        ids::VoucherId,
        sale::{Sale, Snapshot},
    },
    gate::Gate,
    ledger::Ledger,
};

const SNAPSHOT_LIFE: Duration = Duration::from_millis(200);
const WATCH_PERIOD: Duration = Duration::from_millis(200);
/// A page is not held up for longer than this by each server that does not answer.
const READ_TIMEOUT: Duration = Duration::from_secs(1);

type Watched = HashMap<VoucherId, watch::Sender<Snapshot>>;

pub struct Snapshots {
    gate: Option<Gate>,
    ledger: Ledger,
    clock: Clock,
    recent: Cache<(VoucherId, u64), Snapshot>,
    /// Rises with every change made here, so that no read begun before it answers one begun after.
    epoch: AtomicU64,
    watched: Mutex<Watched>,
}

impl Snapshots {
    pub fn new(gate: Option<Gate>, ledger: Ledger, clock: Clock) -> Self {
        let recent = Cache::builder().max_capacity(10_000).time_to_live(SNAPSHOT_LIFE).build();
        Self { gate, ledger, clock, recent, epoch: AtomicU64::new(0), watched: Mutex::default() }
    }

    /// Call it after a change, so that this server shows it at once.
    pub fn forget(&self) {
        self.epoch.fetch_add(1, Ordering::SeqCst);
    }

    /// `known` is the sale as last read, which answers when neither Redis nor MySQL does.
    pub async fn get(&self, known: &Sale) -> Snapshot {
        let key = (known.voucher, self.epoch.load(Ordering::SeqCst));
        let read = async { Box::pin(self.read(known.voucher)).await.unwrap_or(Snapshot::from_ledger(known, None)) };
        self.recent.get_with(key, read).await.at(self.clock.now())
    }

    /// One poller for each sale feeds all its watchers, and ends with the last of them.
    pub async fn watch(self: &Arc<Self>, known: &Sale) -> watch::Receiver<Snapshot> {
        let first = self.get(known).await;
        let start = || {
            let sender = watch::Sender::new(first);
            tokio::spawn(self.clone().poll(known.voucher, sender.clone()));
            sender
        };
        self.watched.lock().entry(known.voucher).or_insert_with(start).subscribe()
    }

    async fn read(&self, voucher: VoucherId) -> Option<Snapshot> {
        let mut pending = Some(0);
        if let Some(gate) = &self.gate {
            match within(READ_TIMEOUT, "Redis", gate.inspect(voucher)).await {
                Ok(Some(loaded)) => return Some(loaded.snapshot()),
                Ok(None) => {}
                Err(_) => pending = None,
            }
        }
        let sale = within(READ_TIMEOUT, "MySQL", self.ledger.sale(voucher)).await.ok()??;
        Some(Snapshot::from_ledger(&sale, pending))
    }

    async fn poll(self: Arc<Self>, voucher: VoucherId, sender: watch::Sender<Snapshot>) {
        let mut ticks = interval(WATCH_PERIOD);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        ticks.reset();
        loop {
            ticks.tick().await;
            {
                let mut watched = self.watched.lock();
                if sender.is_closed() {
                    watched.remove(&voucher);
                    return;
                }
            }
            let last = *sender.borrow();
            let next = self.read(voucher).await.unwrap_or(Snapshot { pending: None, ..last }).at(self.clock.now());
            sender.send_if_modified(|snapshot| std::mem::replace(snapshot, next) != next);
        }
    }
}
