//! `cache = "mutex"`: single-flight across all processes. One caller loads a missing item, and the others wait for it.

use std::time::Duration;

use async_trait::async_trait;
use tokio::time::{Instant, sleep};

use super::{
    shared::Permit,
    strategy::{Json, Slot, Strategy},
};
use crate::domain::error::{Error, Result};

/// How long a caller waits for the one who loads. It is longer than a dead holder's lock lives.
const LONGEST_WAIT_FOR_HOLDER: Duration = Duration::from_millis(2500);
const POLL_PERIOD: Duration = Duration::from_millis(15);

pub struct Mutex;

#[async_trait]
impl Strategy for Mutex {
    async fn refill(&self, slot: Slot, _expired: Option<Json>) -> Result<Json> {
        let deadline = Instant::now() + LONGEST_WAIT_FOR_HOLDER;
        while Instant::now() < deadline {
            let permit = match slot.permit().await {
                Some(Permit { item: Some(item), .. }) if item.is_fresh() => return Ok(item.json),
                Some(permit) => permit,
                None => return slot.load(None).await,
            };
            match slot.try_lock(&permit).await {
                Ok(Some(_lock)) => return slot.load_unless_fresh().await,
                Ok(None) => sleep(POLL_PERIOD).await,
                Err(_) => return slot.load(None).await,
            }
        }
        Err(Error::unavailable("The catalogue", "another process is slow to load an item"))
    }
}
