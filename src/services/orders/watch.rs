//! Follows orders for all who wait on them in this process, with one poller.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, watch},
    time::{Instant, timeout, timeout_at},
};

use super::OrderFinder;
use crate::{
    domain::{
        ids::OrderId,
        order::{Order, Status},
    },
    services::Loops,
};

/// The most that a lost wake-up can delay news.
const POLL_PERIOD: Duration = Duration::from_secs(1);
/// Wake-ups within this time share one look.
const PAUSE_BETWEEN_LOOKS: Duration = Duration::from_millis(5);
const LONGEST_WAIT_FOR_CONFIRMATION: Duration = Duration::from_secs(5);

pub struct OrderWatch {
    finder: OrderFinder,
    state: Mutex<State>,
    wake: Notify,
}

struct State {
    /// `None` once the order is gone, as a pending one is when Redis loses its data.
    watched: HashMap<OrderId, watch::Sender<Option<Order>>>,
    changed: HashSet<OrderId>,
    /// The highest id that there has been news of. Ids rise with time, so a higher one has missed none.
    newest_heard: OrderId,
    next_poll: Instant,
}

impl OrderWatch {
    pub fn new(finder: OrderFinder) -> Self {
        let state = State {
            watched: HashMap::new(),
            changed: HashSet::new(),
            newest_heard: OrderId(0),
            next_poll: Instant::now(),
        };
        Self { finder, state: Mutex::new(state), wake: Notify::new() }
    }

    pub fn finder(&self) -> &OrderFinder {
        &self.finder
    }

    pub fn start_polling(self: Arc<Self>, loops: &Loops) {
        loops.repeat("order poller", PAUSE_BETWEEN_LOOKS, self, |watch| async move {
            watch.refresh().await;
            Ok(())
        });
    }

    pub fn follow(&self, order: &Order) -> watch::Receiver<Option<Order>> {
        let state = &mut *self.state.lock();
        // It may have changed since the caller read it.
        if order.status != Status::Pending || order.id <= state.newest_heard {
            state.changed.insert(order.id);
            self.wake.notify_one();
        }
        state.watched.entry(order.id).or_insert_with(|| watch::Sender::new(Some(order.clone()))).subscribe()
    }

    /// The order once MySQL has decided on it, or still pending if that takes too long. `None` if it is gone.
    pub async fn decided(&self, order: Arc<Order>) -> Option<Arc<Order>> {
        if order.status != Status::Pending {
            return Some(order);
        }
        // After a fault, the id can belong to another order.
        let is_same = |it: &Order| it.buyer == order.buyer && it.voucher == order.voucher;
        let mut states = self.follow(&order);
        let decided = states.wait_for(|state| !state.as_ref().is_some_and(|it| it.status == Status::Pending));
        match timeout(LONGEST_WAIT_FOR_CONFIRMATION, decided).await {
            Ok(state) => state.ok()?.clone().filter(is_same).map(Arc::new),
            Err(_) => Some(order),
        }
    }

    /// Passes on what this process has just committed, which spares a look. Says whether anybody was watching.
    pub fn tell(&self, orders: Vec<Order>) -> bool {
        let state = &mut *self.state.lock();
        let mut was_watched = false;
        for order in orders {
            state.newest_heard = state.newest_heard.max(order.id);
            if let Some(sender) = state.watched.get(&order.id) {
                update(sender, Some(order));
                was_watched = true;
            }
        }
        was_watched
    }

    pub fn wake_for(&self, ids: &[OrderId]) {
        let state = &mut *self.state.lock();
        for id in ids {
            state.newest_heard = state.newest_heard.max(*id);
            match state.watched.get(id).map(watch::Sender::is_closed) {
                Some(true) => drop(state.watched.remove(id)),
                Some(false) => state.changed.extend([id]),
                None => {}
            }
        }
        if !state.changed.is_empty() {
            self.wake.notify_one();
        }
    }

    /// Waits until there is reason to look, and tells the watchers what has changed.
    async fn refresh(&self) {
        let next_poll = self.state.lock().next_poll;
        timeout_at(next_poll, self.wake.notified()).await.ok();
        let due = self.take_due();
        for ((_, sender), found) in due.iter().zip(join_all(due.iter().map(|(id, _)| self.finder.find(*id))).await) {
            if let Ok(found) = found {
                update(sender, found);
            }
        }
    }

    fn take_due(&self) -> Vec<(OrderId, watch::Sender<Option<Order>>)> {
        let state = &mut *self.state.lock();
        let mut due = std::mem::take(&mut state.changed);
        if Instant::now() >= state.next_poll {
            state.next_poll = Instant::now() + POLL_PERIOD;
            state.watched.retain(|_, sender| !sender.is_closed());
            due.extend(state.watched.keys());
        }
        let watched = due.into_iter().filter_map(|id| Some((id, state.watched.get(&id)?.clone())));
        watched.filter(|(_, sender)| !sender.is_closed()).collect()
    }
}

fn update(sender: &watch::Sender<Option<Order>>, found: Option<Order>) {
    sender.send_if_modified(|state| {
        let is_news = match (&*state, &found) {
            (Some(old), Some(new)) => new.is_later_than(old),
            (old, new) => old.is_some() != new.is_some(),
        };
        is_news.then(|| *state = found).is_some()
    });
}
