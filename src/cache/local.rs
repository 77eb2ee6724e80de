//! The cache level inside the process. It is short-lived, bounded, and single-flight: one fetch at a time for each key.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use metrics::{Counter, counter};
use moka::{future::Cache, policy::EvictionPolicy};
use serde::Serialize;

use crate::{
    domain::{catalogue::subject::Subject, error::Result},
    kept::fresh_until,
};

/// How long a value can stand in when neither Redis nor MySQL gives one.
const FALLBACK_LIFE: Duration = Duration::from_secs(3600);
const CAPACITY_BYTES: u64 = 16 << 20;

pub type Found<V> = Option<Arc<V>>;

pub struct LocalLevel<V> {
    /// The latest fetch of each subject, under the epoch in which it was asked for.
    fetches: Cache<(Subject, u64), Arc<Fetch<V>>>,
    /// The last good value of each subject, which is served when a fetch fails.
    fallbacks: Cache<Subject, Arc<V>>,
    /// A counter that rises with every change made in this process. It is part of each key in `fetches`, so a fetch
    /// begun before a change never answers a read begun after it.
    epoch: AtomicU64,
    hits: Counter,
}

/// One finished read from the levels below.
struct Fetch<V> {
    began: Instant,
    ended: Instant,
    outcome: Result<Found<V>>,
}

impl<V> Fetch<V> {
    /// Whether this fetch can answer a read that began at `asked`. A value can while it is fresh. An absence can only
    /// if the fetch began after the read, and a failure only if it ended after the read began.
    fn answers(&self, asked: Instant) -> bool {
        match self.outcome {
            Ok(Some(_)) => fresh_until(self.began) > asked,
            Ok(None) => self.began >= asked,
            Err(_) => self.ended >= asked,
        }
    }
}

/// Estimates an entry's memory: its JSON, and a fixed amount for what the cache and the allocator add.
fn bytes(value: Option<&impl Serialize>) -> u32 {
    768 + serde_json::to_vec(&value).map_or(0, |json| json.len() as u32)
}

impl<V: Serialize + Send + Sync + 'static> LocalLevel<V> {
    pub fn new() -> Self {
        let fetches = Cache::builder().weigher(|_, it: &Arc<Fetch<V>>| bytes(it.outcome.as_ref().ok()));
        let fallbacks = Cache::builder().weigher(|_, value: &Arc<V>| bytes(Some(value)));
        Self {
            fetches: fetches.max_capacity(CAPACITY_BYTES).eviction_policy(EvictionPolicy::lru()).build(),
            fallbacks: fallbacks.max_capacity(CAPACITY_BYTES).time_to_live(FALLBACK_LIFE).build(),
            epoch: AtomicU64::new(0),
            hits: counter!("flashgate_cache_reads_total", "level" => "local"),
        }
    }

    pub async fn get<F>(&self, subject: Subject, fetch: impl Fn() -> F) -> Result<Found<V>>
    where
        F: Future<Output = Result<Found<V>>>,
    {
        let (key, asked) = ((subject, self.epoch.load(Ordering::SeqCst)), Instant::now());
        match self.fetches.get(&key).await {
            Some(fetched) if fetched.answers(asked) => {
                self.hits.increment(1);
                fetched.outcome.clone()
            }
            // Boxed, so that the rare path does not enlarge every request's future.
            _ => Box::pin(self.fetch_once(key, asked, fetch)).await,
        }
    }

    async fn fetch_once<F>(&self, key: (Subject, u64), asked: Instant, fetch: impl Fn() -> F) -> Result<Found<V>>
    where
        F: Future<Output = Result<Found<V>>>,
    {
        // A fetch that is already running may have begun too early to answer this read. The next one cannot have.
        loop {
            let own = async {
                let began = Instant::now();
                let outcome = self.with_fallback(key, fetch().await).await;
                Arc::new(Fetch { began, ended: Instant::now(), outcome })
            };
            let fetched = self.fetches.entry(key).or_insert_with_if(own, |old| !old.answers(asked)).await;
            if fetched.is_fresh() || fetched.value().answers(asked) {
                return fetched.value().outcome.clone();
            }
        }
    }

    async fn with_fallback(&self, (subject, epoch): (Subject, u64), outcome: Result<Found<V>>) -> Result<Found<V>> {
        match &outcome {
            Ok(Some(value)) if epoch == self.epoch.load(Ordering::SeqCst) => {
                self.fallbacks.insert(subject, value.clone()).await
            }
            Ok(Some(_)) => {}
            Ok(None) => self.fallbacks.invalidate(&subject).await,
            Err(_) => {
                if let Some(value) = self.fallbacks.get(&subject).await {
                    counter!("flashgate_cache_reads_total", "level" => "fallback").increment(1);
                    return Ok(Some(value));
                }
            }
        }
        outcome
    }

    pub async fn forget(&self, subject: Subject) {
        self.epoch.fetch_add(1, Ordering::SeqCst);
        self.fallbacks.invalidate(&subject).await;
    }
}
