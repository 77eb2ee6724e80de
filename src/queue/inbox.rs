//! Orders that wait for the writer inside the process.

use std::collections::VecDeque;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

use super::Parts;
use crate::domain::{
    ids::Partition,
    order::Admitted,
    queue::{Batch, Delivery, Unreadable},
};

const MOST_UNREADABLE: usize = 100;

/// One bounded tray for each partition. What does not fit is left to the sweeper.
pub struct Inbox {
    trays: Vec<(Mutex<Tray>, Notify)>,
    capacity: usize,
    batch_size: usize,
}

#[derive(Default)]
struct Tray {
    orders: VecDeque<Admitted>,
    unreadable: Vec<Unreadable>,
}

impl Inbox {
    pub fn new(parts: &Parts) -> Self {
        let trays = Partition::all().map(|_| Default::default()).collect();
        Self { trays, capacity: parts.backlog_limit, batch_size: parts.batch_size }
    }

    fn tray(&self, partition: Partition) -> MutexGuard<'_, Tray> {
        self.trays[partition.index()].0.lock()
    }

    pub fn put(&self, partition: Partition, batch: Batch) {
        let mut tray = self.tray(partition);
        let (room, room_for_unreadable) = (self.capacity - tray.orders.len(), MOST_UNREADABLE - tray.unreadable.len());
        tray.orders.extend(batch.orders.into_iter().take(room));
        tray.unreadable.extend(batch.unreadable.into_iter().take(room_for_unreadable));
        self.trays[partition.index()].1.notify_one();
    }

    pub fn clear(&self, partition: Partition) {
        *self.tray(partition) = Tray::default();
    }

    /// Waits for a batch. There is nothing to acknowledge: the unsettled set is the only other copy.
    pub async fn take(&self, partition: Partition) -> Delivery {
        loop {
            let batch = {
                let tray = &mut *self.tray(partition);
                let count = tray.orders.len().min(self.batch_size);
                Batch { orders: tray.orders.drain(..count).collect(), unreadable: std::mem::take(&mut tray.unreadable) }
            };
            if !(batch.orders.is_empty() && batch.unreadable.is_empty()) {
                return Delivery::new(batch, async { Ok(()) });
            }
            self.trays[partition.index()].1.notified().await;
        }
    }
}
