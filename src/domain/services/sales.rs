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

use super::Front;
use crate::domain::{
    clock::Clock,
    error::{Result, within},
    ids::VoucherId,
    ports::Ledger,
    sale::{Closed, Sale, Standing},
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

pub struct Sales {
    front: Arc<dyn Front>,
    ledger: Arc<dyn Ledger>,
    clock: Clock,
    standings: Cache<(VoucherId, u64), Standing>,
    /// Rises with every change made here, so that no read begun before it answers one begun after.
    epoch: AtomicU64,
    watched: Mutex<Watched>,
}

impl Sales {
    pub fn new(front: Arc<dyn Front>, ledger: Arc<dyn Ledger>, clock: Clock) -> Self {
        let standings = Cache::builder().max_capacity(10_000).time_to_live(SNAPSHOT_LIFE).build();
        Self { front, ledger, clock, standings, epoch: AtomicU64::new(0), watched: Mutex::default() }
    }

    /// Makes committed terms take effect on all servers, and visible on this one.
    pub async fn publish(&self, sale: &Sale) -> Result<()> {
        let published = self.front.publish(sale).await;
        self.epoch.fetch_add(1, Ordering::SeqCst);
        published
    }

    /// `known` is the sale as last read, which answers when neither Redis nor MySQL does.
    pub async fn snapshot(&self, known: &Sale) -> Snapshot {
        let key = (known.voucher, self.epoch.load(Ordering::SeqCst));
        let read = async { Box::pin(self.read(known.voucher)).await.unwrap_or(Standing::from_ledger(known, None)) };
        self.at_present(self.standings.get_with(key, read).await)
    }

    /// One poller for each sale feeds all its watchers, and ends with the last of them.
    pub async fn watch(self: &Arc<Self>, known: &Sale) -> watch::Receiver<Snapshot> {
        let first = self.snapshot(known).await;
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
        let pending = match within(PATIENCE, "Redis", self.front.standing(voucher)).await {
            Ok(Some(standing)) => return Some(standing),
            Ok(None) => Some(0),
            Err(_) => None,
        };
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
