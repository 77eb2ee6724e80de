//! Stops ids that never existed, and never a real one.
//!
//! Ids commit in order. Up to the highest id that it has read, a Bloom filter knows them all. Above it, the next
//! `UNCHECKED_IDS` always pass, and the rest are stopped only on the word of a read younger than `READ_TRUSTED_FOR`.
//! In return, no process answers a creation that far ahead until that time has passed. None of this involves Redis.

use std::{
    sync::atomic::{AtomicI64, Ordering},
    time::Duration,
};

use fastbloom::BloomFilter;
use futures_util::future::BoxFuture;
use tokio::{
    sync::Mutex,
    time::{Instant, sleep},
};

use crate::{catalogue::Catalogue, domain::error::Result};

const UNCHECKED_IDS: i64 = 64;
const READ_TRUSTED_FOR: Duration = Duration::from_millis(500);
/// Beyond this the filter lets more through, and still hides nothing.
const EXPECTED_IDS: usize = 500_000;
const IDS_PER_READ: usize = 50_000;

type ReadIds = for<'a> fn(&'a Catalogue, i64, usize) -> BoxFuture<'a, Result<Vec<i64>>>;

pub struct KnownIds {
    catalogue: Catalogue,
    read_ids: ReadIds,
    seen: Mutex<Seen>,
    /// The highest id that we know was committed at least `READ_TRUSTED_FOR` ago.
    aged: AtomicI64,
}

struct Seen {
    filter: BloomFilter,
    highest: i64,
    /// When the last read began, and whether it reached the end of the table.
    read: Option<(Instant, bool)>,
}

impl KnownIds {
    pub fn new(catalogue: Catalogue, read_ids: ReadIds) -> Self {
        let filter = BloomFilter::with_false_pos(0.005).expected_items(EXPECTED_IDS);
        Self { catalogue, read_ids, seen: Mutex::new(Seen { filter, highest: 0, read: None }), aged: AtomicI64::new(0) }
    }

    pub async fn may_exist(&self, id: i64) -> bool {
        let asked = Instant::now();
        let mut seen = self.seen.lock().await;
        if id > seen.highest + UNCHECKED_IDS && seen.read.is_none_or(|(began, _)| began + READ_TRUSTED_FOR <= asked) {
            let began = Instant::now();
            let ids = (self.read_ids)(&self.catalogue, seen.highest, IDS_PER_READ).await;
            seen.read = Some((began, ids.as_ref().is_ok_and(|ids| ids.len() < IDS_PER_READ)));
            for id in ids.unwrap_or_default() {
                seen.filter.insert(&id);
                seen.highest = id;
            }
        }
        match id {
            id if id <= seen.highest => seen.filter.contains(&id),
            id => id <= seen.highest + UNCHECKED_IDS || !matches!(seen.read, Some((_, true))),
        }
    }

    /// Returns once no process can stop this committed id. That takes time for one new id in `UNCHECKED_IDS`.
    pub async fn admit(&self, id: i64) {
        if id > self.aged.load(Ordering::SeqCst) + UNCHECKED_IDS {
            sleep(READ_TRUSTED_FOR).await;
            self.aged.fetch_max(id, Ordering::SeqCst);
        }
    }
}
