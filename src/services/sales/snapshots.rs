//! Live counts of sales, shared by all who read or watch them.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use moka::future::Cache;
use tokio::{
    sync::watch,
    time::{MissedTickBehavior, interval},
};

use crate::{
    domain::{
        clock::Clock,
        error::within,
        ids::VoucherId,
        sale::{Closed, Sale, Standing},
    },
    gate::Gate,
    ledger::Ledger,
};

const SNAPSHOT_LIFE: Duration = Duration::from_millis(200);
const WATCH_PERIOD: Duration = Duration::from_millis(200);
/// A page is not held up for longer than this by each server that does not answer.
const PATIENCE: Duration = Duration::from_secs(1);

/// A sale as its readers see it.
#[derive(Clone, Copy, PartialEq)]
pub struct Snapshot {
    pub standing: Standing,
    pub closed: Option<Closed>,
}

type Watched = HashMap<VoucherId, watch::Sender<Snapshot>>;

pub struct Snapshots {
    gate: Option<Gate>,
    ledger: Ledger,
    clock: Clock,
    standings: Cache<(VoucherId, u64), Standing>,
    /// Rises with every change made here, so that no read begun before it answers one begun after.
    epoch: AtomicU64,
    watched: Mutex<Watched>,
}

impl Snapshots {
    pub fn new(gate: Option<Gate>, ledger: Ledger, clock: Clock) -> Self {
        let standings = Cache::builder().max_capacity(10_000).time_to_live(SNAPSHOT_LIFE).build();
        Self { gate, ledger, clock, standings, epoch: AtomicU64::new(0), watched: Mutex::default() }
    }

    /// Call it after a change, so that this server shows it at once.
    pub fn forget(&self) {
        self.epoch.fetch_add(1, Ordering::SeqCst);
    }

    /// `known` is the sale as last read, which answers when neither Redis nor MySQL does.
    pub async fn get(&self, known: &Sale) -> Snapshot {
        let key = (known.voucher, self.epoch.load(Ordering::SeqCst));
        let read = async { Box::pin(self.read(known.voucher)).await.unwrap_or(Standing::from_ledger(known, None)) };
        self.at_present(self.standings.get_with(key, read).await)
    }

    /// One poller for each sale feeds all its watchers, and ends with the last of them.
    pub async fn watch(self: &Arc<Self>, known: &Sale) -> watch::Receiver<Snapshot> {
        let first = self.get(known).await;
        let start = || {
            let sender = watch::Sender::new(first);
            tokio::spawn(self.clone().poll(known.voucher, sender.clone()));
            sender
        };
        self.watched().entry(known.voucher).or_insert_with(start).subscribe()
    }

    fn watched(&self) -> MutexGuard<'_, Watched> {
        self.watched.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn at_present(&self, standing: Standing) -> Snapshot {
        Snapshot { standing, closed: standing.closed(self.clock.now()) }
    }

    async fn read(&self, voucher: VoucherId) -> Option<Standing> {
        let mut pending = Some(0);
        if let Some(gate) = &self.gate {
            match within(PATIENCE, "Redis", gate.inspect(voucher)).await {
                Ok(Some(view)) => return Some(view.standing()),
                Ok(None) => {}
                Err(_) => pending = None,
            }
        }
        let sale = within(PATIENCE, "MySQL", self.ledger.sale(voucher)).await.ok()??;
        Some(Standing::from_ledger(&sale, pending))
    }

    async fn poll(self: Arc<Self>, voucher: VoucherId, sender: watch::Sender<Snapshot>) {
        let mut ticks = interval(WATCH_PERIOD);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        ticks.reset();
        loop {
            ticks.tick().await;
            {
                let mut watched = self.watched();
                if sender.is_closed() {
                    watched.remove(&voucher);
                    return;
                }
            }
            let last = sender.borrow().standing;
            let next = self.at_present(self.read(voucher).await.unwrap_or(Standing { pending: None, ..last }));
            sender.send_if_modified(|snapshot| std::mem::replace(snapshot, next) != next);
        }
    }
}
