//! Follows orders for all who wait on them in this process, with one poller.

use std::{
    collections::{HashMap, HashSet, hash_map::Entry},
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
        ids::{OrderId, Partition},
        order::{Order, Status, news::News},
    },
    services::Loops,
};

/// The most that a lost wake-up can delay news.
const POLL_PERIOD: Duration = Duration::from_secs(1);
/// Wake-ups within this time share one look.
const PAUSE_BETWEEN_LOOKS: Duration = Duration::from_millis(1);
const LONGEST_WAIT_FOR_CONFIRMATION: Duration = Duration::from_secs(5);

pub struct OrderWatch {
    finder: OrderFinder,
    state: Mutex<State>,
    wake: Notify,
}

struct State {
    watched: HashMap<OrderId, Watched>,
    changed: HashSet<OrderId>,
    /// Each partition's highest id that there has been news of. Ids rise with time, so a higher one has missed none.
    newest_heard: [OrderId; Partition::COUNT],
    next_poll: Instant,
}

struct Watched {
    /// `None` once the order is gone, as a pending one is when Redis loses its data.
    states: watch::Sender<Option<Order>>,
    /// Whether a subscription follows it. Otherwise only its winner does, and only until it is decided.
    is_followed: bool,
}

impl State {
    fn note_heard(&mut self, id: OrderId) {
        let newest = &mut self.newest_heard[id.partition().index()];
        *newest = id.max(*newest);
    }

    /// Gives the order back unless a winner was all that watched it.
    fn tell(&mut self, order: Order) -> Option<Order> {
        self.note_heard(order.id);
        match self.watched.entry(order.id) {
            Entry::Vacant(_) => return Some(order),
            Entry::Occupied(watched) if watched.get().is_followed => update(&watched.get().states, Some(order.clone())),
            Entry::Occupied(watched) => {
                update(&watched.remove().states, Some(order));
                return None;
            }
        }
        Some(order)
    }
}

impl OrderWatch {
    pub fn new(finder: OrderFinder) -> Self {
        let state = State {
            watched: HashMap::new(),
            changed: HashSet::new(),
            newest_heard: Default::default(),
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

    /// The order's states from now on.
    pub fn follow(&self, order: &Order) -> watch::Receiver<Option<Order>> {
        self.watch(order, true)
    }

    fn watch(&self, order: &Order, is_followed: bool) -> watch::Receiver<Option<Order>> {
        let state = &mut *self.state.lock();
        // It may have changed since the caller read it.
        if order.status != Status::Pending || order.id <= state.newest_heard[order.id.partition().index()] {
            state.changed.insert(order.id);
            self.wake.notify_one();
        }
        let new = || Watched { states: watch::Sender::new(Some(order.clone())), is_followed };
        let watched = state.watched.entry(order.id).or_insert_with(new);
        watched.is_followed |= is_followed;
        watched.states.subscribe()
    }

    /// The order once MySQL has decided on it, or still pending if that takes too long. `None` if it is gone.
    pub async fn decided(&self, order: Arc<Order>) -> Option<Arc<Order>> {
        if order.status != Status::Pending {
            return Some(order);
        }
        // After a fault, the id can belong to another order.
        let is_same = |it: &Order| it.buyer == order.buyer && it.voucher == order.voucher;
        let mut states = self.watch(&order, false);
        let decided = states.wait_for(|state| !state.as_ref().is_some_and(|it| it.status == Status::Pending));
        match timeout(LONGEST_WAIT_FOR_CONFIRMATION, decided).await {
            Ok(state) => state.ok()?.clone().filter(is_same).map(Arc::new),
            Err(_) => Some(order),
        }
    }

    /// Passes on what this process has just decided, and gives the news for the other processes. `is_awaited` says
    /// whether a winner may be waiting in one of them.
    pub fn tell(&self, orders: Vec<Order>, is_awaited: bool) -> News {
        let (state, mut news) = (&mut *self.state.lock(), News::default());
        for order in orders {
            let id = order.id;
            match state.tell(order) {
                Some(order) if is_awaited => news.add_awaited(order),
                _ => news.changed.push(id),
            }
        }
        news
    }

    /// Takes the news that any process has announced, this one too.
    pub fn hear(&self, News { changed, confirmed }: News) {
        let state = &mut *self.state.lock();
        confirmed.into_iter().for_each(|confirmation| drop(state.tell(confirmation.into())));
        for id in changed {
            state.note_heard(id);
            match state.watched.get(&id).map(|watched| watched.states.is_closed()) {
                Some(true) => drop(state.watched.remove(&id)),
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
            state.watched.retain(|_, watched| !watched.states.is_closed());
            due.extend(state.watched.keys());
        }
        let watched = due.into_iter().filter_map(|id| Some((id, state.watched.get(&id)?.states.clone())));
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
