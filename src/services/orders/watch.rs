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
    finder: Arc<OrderFinder>,
    state: Mutex<State>,
    wake: Notify,
}

struct State {
    /// `None` once the order is gone, as a pending one is when Redis loses its data.
    watched: HashMap<OrderId, watch::Sender<Option<Order>>>,
    changed: HashSet<OrderId>,
    some_settled: bool,
    next_poll: Instant,
}

impl OrderWatch {
    pub fn new(finder: Arc<OrderFinder>) -> Self {
        let state =
            State { watched: HashMap::new(), changed: HashSet::new(), some_settled: false, next_poll: Instant::now() };
        Self { finder, state: Mutex::new(state), wake: Notify::new() }
    }

    pub fn start_polling(self: Arc<Self>, loops: &Loops) {
        loops.repeat("order poller", PAUSE_BETWEEN_LOOKS, self, |watch| async move {
            watch.refresh().await;
            Ok(())
        });
    }

    pub fn watch(&self, order: &Order) -> watch::Receiver<Option<Order>> {
        let receiver = self
            .state
            .lock()
            .watched
            .entry(order.id)
            .or_insert_with(|| watch::Sender::new(Some(order.clone())))
            .subscribe();
        // It may have changed since the caller read it.
        self.wake_for(&[order.id]);
        receiver
    }

    /// The order once MySQL has decided on it, or still pending if that takes too long.
    pub async fn decided(&self, order: Order) -> Order {
        if order.status != Status::Pending {
            return order;
        }
        let mut states = self.watch(&order);
        let decided = states.wait_for(|state| state.as_ref().is_some_and(|it| it.status != Status::Pending));
        let state = timeout(LONGEST_WAIT_FOR_CONFIRMATION, decided).await.ok().and_then(|state| state.ok()?.clone());
        // After a fault, the id can belong to another order.
        state.filter(|it| it.buyer == order.buyer && it.voucher == order.voucher).unwrap_or(order)
    }

    /// No ids means that the writer has settled some orders.
    pub fn wake_for(&self, ids: &[OrderId]) {
        let state = &mut *self.state.lock();
        if !state.watched.is_empty() {
            state.some_settled |= ids.is_empty();
            state.changed.extend(ids.iter().filter(|id| state.watched.contains_key(id)));
            self.wake.notify_one();
        }
    }

    /// Waits until there is reason to look, and tells the watchers what has changed.
    async fn refresh(&self) {
        let next_poll = self.state.lock().next_poll;
        timeout_at(next_poll, self.wake.notified()).await.ok();
        let due = self.take_due();
        for (sender, found) in due.iter().zip(join_all(due.iter().map(|(id, _)| self.finder.find(*id))).await) {
            let Ok(found) = found else { continue };
            sender.1.send_if_modified(|state| {
                let is_news = match (&*state, &found) {
                    (Some(old), Some(new)) => new.is_later_than(old),
                    (old, new) => old.is_some() != new.is_some(),
                };
                is_news.then(|| *state = found).is_some()
            });
        }
    }

    fn take_due(&self) -> Vec<(OrderId, watch::Sender<Option<Order>>)> {
        let state = &mut *self.state.lock();
        let everything = Instant::now() >= state.next_poll;
        if everything {
            state.next_poll = Instant::now() + POLL_PERIOD;
        }
        state.watched.retain(|_, sender| !sender.is_closed());
        let (changed, some_settled) = (std::mem::take(&mut state.changed), std::mem::take(&mut state.some_settled));
        let is_pending = |sender: &watch::Sender<Option<Order>>| {
            sender.borrow().as_ref().is_some_and(|it| it.status == Status::Pending)
        };
        let due = state
            .watched
            .iter()
            .filter(|(id, sender)| everything || changed.contains(id) || (some_settled && is_pending(sender)));
        due.map(|(id, sender)| (*id, sender.clone())).collect()
    }
}
