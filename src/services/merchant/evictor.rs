//! Finishes the cache evictions that an outage or a crash has cut short.

use std::{sync::Arc, time::Duration};

use crate::{cache::Cache, services::Loops};

const PERIOD: Duration = Duration::from_millis(500);

pub fn start(loops: &Loops, cache: Arc<Cache>) {
    loops.repeat("cache evictor", PERIOD, cache, |cache| async move { cache.evict_outdated().await });
}
