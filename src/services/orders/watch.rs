//! Tells this process's subscriptions and waiting winners when their orders change. News from the process that made the
//! change wakes them, and one poller makes up for news that is lost.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::{
    sync::{Notify, oneshot, watch},
    time::{Instant, timeout, timeout_at},
};

use super::OrderFinder;
use crate::{
    domain::{
        ids::{OrderId, Partition},
        order::{Order, news::News},
    },
    services::Loops,
};

/// How often all watched orders are read again, which is the longest that lost news can delay a watcher.
const POLL_PERIOD: Duration = Duration::from_secs(1);
/// The poller's pause between two reads. The wake-ups that arrive in this time share one read.
const PAUSE_BETWEEN_LOOKS: Duration = Duration::from_millis(1);
const LONGEST_WAIT_FOR_CONFIRMATION: Duration = Duration::from_secs(5);

pub struct OrderWatch {
    finder: OrderFinder,
    state: Mutex<State>,
    wake: Notify,
}

#[derive(Default)]
struct State {
    /// The latest state of each order that a subscription follows. The state is `None` once the order is gone, as a
    /// pending one is when Redis loses its data.
    followed: HashMap<OrderId, watch::Sender<Option<Order>>>,
    /// The requests that wait until a pending order is confirmed, rejected or gone.
    awaited: HashMap<OrderId, Vec<oneshot::Sender<Option<Arc<Order>>>>>,
    /// The orders that must be read again.
    changed: HashSet<OrderId>,
    /// The highest order id in each partition that there has been news of. A watcher of a higher id cannot have missed
    /// any news, so its order need not be read again.
    newest_heard: [OrderId; Partition::COUNT],
    last_poll: Option<Instant>,
}

impl State {
    fn note_heard(&mut self, id: OrderId) {
        let newest = &mut self.newest_heard[id.partition().index()];
        *newest = id.max(*newest);
    }

    /// Gives an order's latest state to its subscriptions, and once it is decided, to the requests that await it.
    /// Returns the order unless such a request has taken it.
    fn tell(&mut self, id: OrderId, found: Option<Order>) -> Option<Order> {
        if let Some(states) = self.followed.get(&id) {
            update(states, found.as_ref());
        }
        let is_pending = found.as_ref().is_some_and(Order::is_pending);
        let Some(winners) = (!is_pending).then(|| self.awaited.remove(&id)).flatten() else { return found };
        let found = found.map(Arc::new);
        winners.into_iter().for_each(|winner| drop(winner.send(found.clone())));
        None
    }
}

impl OrderWatch {
    pub fn new(finder: OrderFinder) -> Self {
        Self { finder, state: Mutex::default(), wake: Notify::new() }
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
        let state = &mut *self.state.lock();
        self.catch_up(state, order);
        state.followed.entry(order.id).or_insert_with(|| watch::Sender::new(Some(order.clone()))).subscribe()
    }

    /// The order once MySQL has decided on it, or still pending if that takes too long. `None` if it is gone.
    pub async fn decided(&self, order: Arc<Order>) -> Option<Arc<Order>> {
        if !order.is_pending() {
            return Some(order);
        }
        let (sender, decided) = oneshot::channel();
        {
            let state = &mut *self.state.lock();
            self.catch_up(state, &order);
            state.awaited.entry(order.id).or_default().push(sender);
        }
        match timeout(LONGEST_WAIT_FOR_CONFIRMATION, decided).await {
            // After a fault, the id can belong to another order.
            Ok(found) => found.ok()?.filter(|it| it.buyer == order.buyer && it.voucher == order.voucher),
            Err(_) => Some(order),
        }
    }

    /// Has the poller read the order again if it may have changed since the caller read it.
    fn catch_up(&self, state: &mut State, order: &Order) {
        if !order.is_pending() || order.id <= state.newest_heard[order.id.partition().index()] {
            state.changed.insert(order.id);
            self.wake.notify_one();
        }
    }

    /// Tells this process's watchers of the orders that its writer has just decided, and returns the news for the other
    /// processes. `is_awaited` says whether a winner may be waiting in one of those.
    pub fn tell(&self, orders: Vec<Order>, is_awaited: bool) -> News {
        let (state, mut news) = (&mut *self.state.lock(), News::default());
        for order in orders {
            let id = order.id;
            state.note_heard(id);
            match state.tell(id, Some(order)) {
                Some(order) if is_awaited => news.add_awaited(order),
                _ => news.changed.push(id),
            }
        }
        news
    }

    /// Takes in news that any process has announced, including this one.
    pub fn hear(&self, News { changed, confirmed }: News) {
        let state = &mut *self.state.lock();
        for order in confirmed.into_iter().map(Order::from) {
            state.note_heard(order.id);
            state.tell(order.id, Some(order));
        }
        for id in changed {
            state.note_heard(id);
            if state.awaited.contains_key(&id) || state.followed.get(&id).is_some_and(|states| !states.is_closed()) {
                state.changed.insert(id);
            }
        }
        if !state.changed.is_empty() {
            self.wake.notify_one();
        }
    }

    /// Waits for a wake-up or the next poll, reads the orders that are due, and tells their watchers.
    async fn refresh(&self) {
        let next_poll = *self.state.lock().last_poll.get_or_insert_with(Instant::now) + POLL_PERIOD;
        timeout_at(next_poll, self.wake.notified()).await.ok();
        let due = self.take_due(Instant::now() >= next_poll);
        let found = join_all(due.iter().map(|id| self.finder.find(*id))).await;
        let state = &mut *self.state.lock();
        for (id, found) in due.into_iter().zip(found) {
            found.into_iter().for_each(|found| drop(state.tell(id, found)));
        }
    }

    /// The orders to read now, which are those that have changed. A poll adds all watched orders, after dropping those
    /// whose watchers have left.
    fn take_due(&self, is_poll: bool) -> Vec<OrderId> {
        let state = &mut *self.state.lock();
        let mut due = std::mem::take(&mut state.changed);
        if is_poll {
            state.last_poll = Some(Instant::now());
            state.followed.retain(|_, states| !states.is_closed());
            state.awaited.values_mut().for_each(|winners| winners.retain(|winner| !winner.is_closed()));
            state.awaited.retain(|_, winners| !winners.is_empty());
            due.extend(state.followed.keys().chain(state.awaited.keys()));
        }
        Vec::from_iter(due)
    }
}

/// Wakes an order's subscriptions if `found` is later than the state that they have, or if the order has come or gone.
fn update(states: &watch::Sender<Option<Order>>, found: Option<&Order>) {
    states.send_if_modified(|state| {
        let is_news = match (&*state, found) {
            (Some(old), Some(new)) => new.is_later_than(old),
            (old, new) => old.is_some() != new.is_some(),
        };
        is_news.then(|| *state = found.cloned()).is_some()
    });
}
