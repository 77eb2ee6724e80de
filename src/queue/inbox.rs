//! Orders that wait for the writer inside the process.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard, PoisonError},
};

use tokio::sync::Notify;

use super::Parts;
use crate::domain::{
    ids::Partition,
    order::Admitted,
    queue::{Batch, Delivery, Unreadable},
};

const MOST_UNREADABLE: usize = 100;

/// One bounded line for each partition. What does not fit is left to the sweeper.
pub struct Inbox {
    lines: Vec<(Mutex<Line>, Notify)>,
    capacity: usize,
    batch_size: usize,
}

#[derive(Default)]
struct Line {
    orders: VecDeque<Admitted>,
    unreadable: Vec<Unreadable>,
}

impl Inbox {
    pub fn new(parts: &Parts) -> Self {
        let lines = Partition::all().map(|_| Default::default()).collect();
        Self { lines, capacity: parts.backlog_limit, batch_size: parts.batch_size }
    }

    fn line(&self, partition: Partition) -> MutexGuard<'_, Line> {
        self.lines[partition.index()].0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn put(&self, partition: Partition, batch: Batch) {
        let mut line = self.line(partition);
        let (room, room_for_unreadable) = (self.capacity - line.orders.len(), MOST_UNREADABLE - line.unreadable.len());
        line.orders.extend(batch.orders.into_iter().take(room));
        line.unreadable.extend(batch.unreadable.into_iter().take(room_for_unreadable));
        self.lines[partition.index()].1.notify_one();
    }

    pub fn clear(&self, partition: Partition) {
        *self.line(partition) = Line::default();
    }

    /// Waits for a batch. There is nothing to acknowledge: the unsettled set is the only other copy.
    pub async fn take(&self, partition: Partition) -> Delivery {
        loop {
            let batch = {
                let line = &mut *self.line(partition);
                let count = line.orders.len().min(self.batch_size);
                Batch { orders: line.orders.drain(..count).collect(), unreadable: std::mem::take(&mut line.unreadable) }
            };
            if !(batch.orders.is_empty() && batch.unreadable.is_empty()) {
                return Delivery::new(batch, async { Ok(()) });
            }
            self.lines[partition.index()].1.notified().await;
        }
    }
}
