//! Finishes the cache evictions that an outage or a crash has cut short.

use std::{sync::Arc, time::Duration};

use super::Workers;
use crate::cache::CachedCatalogue;

const PERIOD: Duration = Duration::from_millis(500);

pub fn start(workers: &Workers, cache: Arc<CachedCatalogue>) {
    workers.repeat("cache evictor", PERIOD, cache, |cache| async move { cache.evict_outdated().await });
}
