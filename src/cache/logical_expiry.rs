//! `cache = "logical-expiry"`: an expired item is served at once, while one task rebuilds it.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use tokio::sync::Semaphore;

use super::{
    Mutex,
    strategy::{Json, Slot, Strategy},
};
use crate::domain::error::Result;

/// How long an expired item can still be served. It needs a limit, since Redis is set never to evict keys by itself.
const AFTERLIFE: Duration = Duration::from_secs(3600);
/// The most items that a process rebuilds at once. Beyond that, an expired item is served and left to a later reader.
const MOST_REBUILDS: usize = 256;

pub struct LogicalExpiry {
    rebuilds: Arc<Semaphore>,
}

impl Default for LogicalExpiry {
    fn default() -> Self {
        Self { rebuilds: Arc::new(Semaphore::new(MOST_REBUILDS)) }
    }
}

#[async_trait]
impl Strategy for LogicalExpiry {
    fn life(&self, fresh_for: Duration) -> Duration {
        fresh_for + AFTERLIFE
    }

    async fn refill(&self, slot: Slot, expired: Option<Json>) -> Result<Json> {
        let Some(expired) = expired else { return Mutex.refill(slot, None).await };
        if let Ok(turn) = self.rebuilds.clone().try_acquire_owned() {
            tokio::spawn(async move {
                rebuild(slot).await;
                drop(turn);
            });
        }
        Ok(expired)
    }
}

/// Reloads an item, unless another task is doing so. After a failure the old value stays, and a later reader tries
/// again.
async fn rebuild(slot: Slot) -> Option<Json> {
    let _lock = slot.try_lock(&slot.permit().await?).await.ok()??;
    slot.load_unless_fresh().await.ok()
}
