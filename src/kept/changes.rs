//! What this process has changed, so that it shows its own changes at once in the answers that it keeps.

use std::{
    hash::{BuildHasher, RandomState},
    sync::atomic::{AtomicU64, Ordering},
};

use crate::domain::{catalogue::subject::Subject, ids::VoucherId};

/// Topics share them by their hashes, which at worst voids an answer early.
const SLOTS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topic {
    Item(Subject),
    /// Its terms and counts.
    Sale(VoucherId),
    /// A list across shops, which any change may bear on.
    Catalogue,
}

pub struct Changes {
    count: AtomicU64,
    /// The count at each slot's latest change.
    latest: Vec<AtomicU64>,
    hasher: RandomState,
}

/// Stands for some topics as they were at one moment.
pub struct Seen {
    count: u64,
    slots: Vec<usize>,
}

impl Changes {
    pub fn new() -> Self {
        Self { count: 0.into(), latest: (0..SLOTS).map(|_| 0.into()).collect(), hasher: RandomState::new() }
    }

    pub fn note(&self, topic: Topic) {
        let count = self.count.fetch_add(1, Ordering::SeqCst) + 1;
        self.latest[self.slot(topic)].fetch_max(count, Ordering::SeqCst);
    }

    pub fn count(&self) -> u64 {
        self.count.load(Ordering::SeqCst)
    }

    /// `count` must be from before the topics were read.
    pub fn seen(&self, count: u64, topics: impl IntoIterator<Item = Topic>) -> Seen {
        Seen { count, slots: topics.into_iter().map(|topic| self.slot(topic)).collect() }
    }

    pub fn have_spared(&self, seen: &Seen) -> bool {
        seen.slots.iter().all(|slot| self.latest[*slot].load(Ordering::SeqCst) <= seen.count)
    }

    fn slot(&self, topic: Topic) -> usize {
        self.hasher.hash_one(topic) as usize % SLOTS
    }
}
