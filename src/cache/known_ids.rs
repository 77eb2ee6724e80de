//! A Bloom filter against cache penetration: it keeps lookups of ids that never existed away from MySQL, and never
//! stops a real id. None of this involves Redis.
//!
//! Ids commit in order, so the filter knows every id up to the highest that it has read, say 1,000. The next
//! `UNCHECKED_IDS`, 1,001 to 1,064, always pass, since they may be new. A higher id is stopped only if the table was
//! read within `READ_TRUSTED_FOR`. In return, a process that creates an id so far ahead waits that long before it
//! answers. An import brings ids in any order, so the filter starts anew after one.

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

use crate::{catalogue::Catalogue, domain::error::Result, mysql::count_lookup};

/// How many ids above the highest known one pass without a check.
const UNCHECKED_IDS: i64 = 64;
/// For how long after a read of the table an id can be stopped without reading again.
const READ_TRUSTED_FOR: Duration = Duration::from_millis(500);
/// The number of ids that the filter is sized for. With more it lets more unknown ids through, but still stops no real
/// one.
const EXPECTED_IDS: usize = 500_000;
const IDS_PER_READ: usize = 50_000;

/// Reads a table's ids in order, given the id to start after and the most to read.
type ReadIds = for<'a> fn(&'a Catalogue, i64, usize) -> BoxFuture<'a, Result<Vec<i64>>>;

pub struct KnownIds {
    catalogue: Catalogue,
    read_ids: ReadIds,
    seen: Mutex<Seen>,
    /// The highest id that we know was committed at least `READ_TRUSTED_FOR` ago.
    aged: AtomicI64,
}

/// The ids that have been read from MySQL so far.
struct Seen {
    filter: BloomFilter,
    highest: i64,
    /// The catalogue's count of imports when this filter was started.
    imports: i64,
    /// When the last read began, and whether it reached the end of the table.
    read: Option<(Instant, bool)>,
}

impl Seen {
    fn new(imports: i64) -> Self {
        let filter = BloomFilter::with_false_pos(0.005).expected_items(EXPECTED_IDS);
        Self { filter, highest: 0, imports, read: None }
    }

    fn would_stop(&self, id: i64) -> bool {
        if id <= self.highest { !self.filter.contains(&id) } else { id > self.highest + UNCHECKED_IDS }
    }
}

impl KnownIds {
    pub fn new(catalogue: Catalogue, read_ids: ReadIds) -> Self {
        Self { catalogue, read_ids, seen: Mutex::new(Seen::new(0)), aged: AtomicI64::new(0) }
    }

    pub async fn may_exist(&self, id: i64) -> bool {
        let asked = Instant::now();
        let mut seen = self.seen.lock().await;
        if id > 0 && seen.would_stop(id) && seen.read.is_none_or(|(began, _)| began + READ_TRUSTED_FOR <= asked) {
            let began = Instant::now();
            let is_whole = self.read_on(&mut seen).await.unwrap_or(false);
            seen.read = Some((began, is_whole));
        }
        !seen.would_stop(id) || (id > seen.highest && !matches!(seen.read, Some((_, true))))
    }

    /// Adds the next page of ids to the filter, and tells whether that reached the end of the table.
    async fn read_on(&self, seen: &mut Seen) -> Result<bool> {
        count_lookup("ids");
        let imports = self.catalogue.imports().await?;
        if imports != seen.imports {
            *seen = Seen::new(imports);
        }
        count_lookup("ids");
        let ids = (self.read_ids)(&self.catalogue, seen.highest, IDS_PER_READ).await?;
        for id in &ids {
            seen.filter.insert(id);
            seen.highest = *id;
        }
        Ok(ids.len() < IDS_PER_READ)
    }

    /// Returns once no process's filter can stop this newly committed id. About one new id in `UNCHECKED_IDS` has to
    /// wait.
    pub async fn admit(&self, id: i64) {
        if id > self.aged.load(Ordering::SeqCst) + UNCHECKED_IDS {
            sleep(READ_TRUSTED_FOR).await;
            self.aged.fetch_max(id, Ordering::SeqCst);
        }
    }
}
