//! The in-process buffer of the `memory` and `pubsub` queues, in which orders wait for the writer.

use std::collections::VecDeque;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

use super::Parts;
use crate::domain::{
    ids::Partition,
    queue::{Batch, Delivery, Held},
};

/// The most unreadable messages that one tray keeps.
const MOST_UNREADABLE: usize = 100;

/// One bounded tray for each partition. What does not fit is left to the sweeper.
pub struct Inbox {
    trays: Vec<(Mutex<Tray>, Notify)>,
    /// The most orders in one tray.
    capacity: usize,
    batch_size: usize,
}

/// One partition's messages, oldest first, with the totals of what they hold.
#[derive(Default)]
struct Tray {
    messages: VecDeque<Batch>,
    orders: usize,
    unreadable: usize,
}

impl Inbox {
    pub fn new(parts: &Parts) -> Self {
        let trays = Partition::all().map(|_| Default::default()).collect();
        Self { trays, capacity: parts.backlog_limit, batch_size: parts.batch_size }
    }

    fn tray(&self, partition: Partition) -> MutexGuard<'_, Tray> {
        self.trays[partition.index()].0.lock()
    }

    pub fn put(&self, partition: Partition, mut message: Batch) {
        let mut tray = self.tray(partition);
        message.orders.truncate(self.capacity - tray.orders);
        message.unreadable.truncate(MOST_UNREADABLE - tray.unreadable);
        if !(message.orders.is_empty() && message.unreadable.is_empty()) {
            tray.orders += message.orders.len();
            tray.unreadable += message.unreadable.len();
            tray.messages.push_back(message);
            self.trays[partition.index()].1.notify_one();
        }
    }

    pub fn clear(&self, partition: Partition) {
        *self.tray(partition) = Tray::default();
    }

    pub fn held(&self, partition: Partition) -> Held {
        let messages = &self.tray(partition).messages;
        Held { messages: messages.len(), oldest: messages.front().and_then(Batch::oldest) }
    }

    /// Waits for a batch. There is nothing to acknowledge: the unsettled set is the only other copy.
    pub async fn take(&self, partition: Partition) -> Delivery {
        loop {
            let batch = self.tray(partition).take(self.batch_size);
            if batch.messages > 0 {
                return Delivery::new(batch, async { Ok(()) });
            }
            self.trays[partition.index()].1.notified().await;
        }
    }
}

impl Tray {
    /// Takes whole messages up to `most_orders` orders. It takes the first message even if that is larger.
    fn take(&mut self, most_orders: usize) -> Batch {
        let mut batch = Batch::default();
        while let Some(mut message) = self
            .messages
            .pop_front_if(|next| batch.messages == 0 || batch.orders.len() + next.orders.len() <= most_orders)
        {
            batch.orders.append(&mut message.orders);
            batch.unreadable.append(&mut message.unreadable);
            batch.messages += 1;
            batch.is_awaited |= message.is_awaited;
        }
        self.orders -= batch.orders.len();
        self.unreadable -= batch.unreadable.len();
        batch
    }
}
