//! Records what this process has changed, so that its own changes make its kept answers stale at once.

use std::{
    hash::{BuildHasher, RandomState},
    sync::atomic::{AtomicU64, Ordering},
};

use crate::domain::{catalogue::subject::Subject, ids::VoucherId};

/// The size of the table that topics are hashed into. A collision at worst makes an answer stale early.
const SLOTS: usize = 4096;

/// Something that a query can read and a mutation can change.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topic {
    /// One item of the cache.
    Item(Subject),
    /// A sale's terms and counts.
    Sale(VoucherId),
    /// Any list that is read past the cache. Every change to the catalogue may affect such a list.
    Catalogue,
}

/// Numbers this process's changes, and remembers the number of the latest change to each topic.
pub struct Changes {
    count: AtomicU64,
    /// For each slot, the number of the latest change to any of its topics.
    latest: Vec<AtomicU64>,
    hasher: RandomState,
}

/// The topics that a query read, as slots, and the count of changes when it began.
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

    /// Records that a query has read `topics`. `count` must have been taken before they were read.
    pub fn seen(&self, count: u64, topics: impl IntoIterator<Item = Topic>) -> Seen {
        Seen { count, slots: topics.into_iter().map(|topic| self.slot(topic)).collect() }
    }

    /// Whether none of the topics in `seen` has changed since.
    pub fn have_spared(&self, seen: &Seen) -> bool {
        seen.slots.iter().all(|slot| self.latest[*slot].load(Ordering::SeqCst) <= seen.count)
    }

    fn slot(&self, topic: Topic) -> usize {
        self.hasher.hash_one(topic) as usize % SLOTS
    }
}
