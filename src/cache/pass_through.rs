//! `cache = "pass-through"`: every process that misses an item loads it from MySQL, without a lock.

use async_trait::async_trait;

use super::strategy::{Json, Slot, Strategy};
use crate::domain::error::Result;

pub struct PassThrough;

#[async_trait]
impl Strategy for PassThrough {
    async fn refill(&self, slot: Slot, _expired: Option<Json>) -> Result<Json> {
        slot.load_unless_fresh().await
    }
}
