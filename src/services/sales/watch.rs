//! Feeds the subscriptions that watch a sale. One poller for each sale serves all its watchers, and ends when the last
//! one leaves.

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures_util::{Stream, StreamExt, stream};
use parking_lot::Mutex;
use tokio::{
    sync::watch,
    time::{Interval, MissedTickBehavior, interval, timeout},
};

use super::Snapshots;
use crate::{
    cache::Cache,
    domain::{catalogue::voucher::Voucher, clock::Clock, ids::VoucherId, sale::Snapshot},
    services::Stores,
};

const PERIOD: Duration = Duration::from_millis(200);
/// How many watchers are woken at a time. There is a pause between groups, or buyers would wait behind the writes to
/// all the watchers' sockets.
const GROUP_SIZE: usize = 100;
const BETWEEN_GROUPS: Duration = Duration::from_millis(2);
/// The time in which all groups are to be woken. With many groups, the pause between them shrinks to fit.
const ALL_GROUPS_WITHIN: Duration = Duration::from_millis(180);
const VOUCHER_TIMEOUT: Duration = Duration::from_millis(50);

/// One state of a sale, which all its watchers share.
pub struct Update<T> {
    pub voucher: Arc<Voucher>,
    pub snapshot: Snapshot,
    /// A place for what one watcher computes from this update, so that the others can reuse it.
    pub shared: T,
}

pub struct SaleWatch<T> {
    snapshots: Arc<Snapshots>,
    cache: Arc<Cache>,
    clock: Clock,
    watched: Mutex<HashMap<VoucherId, Watchers<T>>>,
}

type Group<T> = watch::Sender<Arc<Update<T>>>;

struct Watchers<T> {
    latest: Arc<Update<T>>,
    groups: Vec<Group<T>>,
}

fn ticks(period: Duration) -> Interval {
    let mut ticks = interval(period);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    ticks
}

impl<T: Default + Send + Sync + 'static> SaleWatch<T> {
    pub fn new(stores: &Stores, snapshots: Arc<Snapshots>) -> Self {
        Self { snapshots, cache: stores.cache.clone(), clock: stores.clock.clone(), watched: Mutex::default() }
    }

    /// The present state, then the changes, until the sale is deleted. `None` if the voucher has no sale.
    pub async fn follow(
        self: &Arc<Self>,
        voucher: Arc<Voucher>,
    ) -> Option<impl Stream<Item = Arc<Update<T>>> + use<T>> {
        let snapshot = self.snapshots.get(voucher.sale.as_ref()?).await;
        let mut watched = self.watched.lock();
        let Watchers { latest, groups } = watched.entry(voucher.id).or_insert_with(|| {
            let latest = Arc::new(Update { voucher, snapshot, shared: T::default() });
            tokio::spawn(self.clone().poll(latest.clone()));
            Watchers { latest, groups: Vec::new() }
        });
        let with_room = groups.iter().rfind(|group| group.receiver_count() < GROUP_SIZE);
        let group = with_room.map(watch::Sender::subscribe).unwrap_or_else(|| {
            let (group, receiver) = watch::channel(latest.clone());
            groups.push(group);
            receiver
        });
        let changes = stream::unfold((group, latest.clone()), async |(mut group, last)| {
            // The group may not have been told yet of the update that this watcher began with. Skip that one.
            loop {
                group.changed().await.ok()?;
                let next = group.borrow_and_update().clone();
                if !Arc::ptr_eq(&next, &last) {
                    return Some((next.clone(), (group, next)));
                }
            }
        });
        Some(stream::iter([latest.clone()]).chain(changes))
    }

    async fn poll(self: Arc<Self>, mut last: Arc<Update<T>>) {
        let (id, mut periods) = (last.voucher.id, ticks(PERIOD));
        periods.reset();
        loop {
            periods.tick().await;
            let next = self.next_after(&last).await;
            let Some(Watchers { latest: next, groups }) = self.announce(id, next) else { return };
            if !Arc::ptr_eq(&next, &last) {
                let mut turns = ticks(BETWEEN_GROUPS.min(ALL_GROUPS_WITHIN / groups.len() as u32));
                for group in groups {
                    turns.tick().await;
                    group.send_replace(next.clone());
                }
            }
            last = next;
        }
    }

    /// Reads the sale's next update. Returns `last` again if nothing has changed, and `None` if the sale has been
    /// deleted.
    async fn next_after(&self, last: &Arc<Update<T>>) -> Option<Arc<Update<T>>> {
        let (id, without_redis) = (last.voucher.id, || Some(Snapshot { pending: None, ..last.snapshot.clone() }));
        let snapshot = self.snapshots.read(id, &last.snapshot).await.unwrap_or_else(|_| without_redis())?;
        let snapshot = snapshot.at(self.clock.now());
        if snapshot == last.snapshot {
            return Some(last.clone());
        }
        // The gate does not hold the payment window, so that comes from the voucher. If the cache is slow, watchers get
        // the last voucher instead of waiting.
        let voucher = match timeout(VOUCHER_TIMEOUT, self.cache.voucher(id)).await {
            Ok(Ok(Some(latest))) => latest,
            _ => last.voucher.clone(),
        };
        Some(Arc::new(Update { voucher, snapshot, shared: T::default() }))
    }

    /// Stores `next` and returns the groups to wake. If the sale or its last watcher is gone, it ends the watch and
    /// returns `None`. This happens under one lock, so that nobody joins a poller that is ending.
    fn announce(&self, id: VoucherId, next: Option<Arc<Update<T>>>) -> Option<Watchers<T>> {
        let mut watched = self.watched.lock();
        let watchers = watched.get_mut(&id)?;
        watchers.groups.retain(|group| !group.is_closed());
        let Some(next) = next.filter(|_| !watchers.groups.is_empty()) else {
            watched.remove(&id);
            return None;
        };
        watchers.latest = next.clone();
        Some(Watchers { latest: next, groups: watchers.groups.clone() })
    }
}
