//! What a strategy decides: who loads a missing or expired item, and who waits for it.

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use futures_util::future::BoxFuture;

use super::shared::{Item, Permit, SharedLevel};
use crate::{
    domain::{catalogue::subject::Subject, error::Result},
    redis::HeldLock,
};

/// A value as JSON, or `ABSENT`.
pub type Json = String;
pub const ABSENT: &str = "null";

#[async_trait]
pub trait Strategy: Send + Sync {
    /// How long an item stays in Redis, if it is fresh for `fresh_for`.
    fn life(&self, fresh_for: Duration) -> Duration {
        fresh_for
    }

    /// Gives the value for a slot that holds nothing, or only the `expired` value.
    async fn refill(&self, slot: Slot, expired: Option<Json>) -> Result<Json>;
}

/// One key in Redis, with the means to fill it.
#[derive(Clone)]
pub struct Slot {
    pub shared: Arc<SharedLevel>,
    pub subject: Subject,
    pub load: Arc<dyn Fn() -> BoxFuture<'static, Result<Json>> + Send + Sync>,
    /// Tells whether an item's JSON can be decoded. An item that cannot counts as a miss.
    pub is_readable: fn(&str) -> bool,
}

impl Slot {
    pub async fn look(&self) -> Result<Option<Item>> {
        Ok(self.shared.get(self.subject).await?.filter(|item| (self.is_readable)(&item.json)))
    }

    /// Takes a permit for filling the slot, and reads the item again with it. `None` if Redis does not answer.
    pub async fn permit(&self) -> Option<Permit> {
        let permit = self.shared.permit(self.subject).await.ok()?;
        Some(Permit { item: permit.item.filter(|item| (self.is_readable)(&item.json)), ..permit })
    }

    /// Tries to become the one caller who loads. The lock is named after the permit, so after an eviction nobody waits
    /// for a load whose result will be thrown away.
    pub async fn try_lock(&self, permit: &Permit) -> Result<Option<HeldLock>> {
        self.shared.try_lock(permit).await
    }

    /// Loads from MySQL and fills the slot, unless another caller has just done so.
    pub async fn load_unless_fresh(&self) -> Result<Json> {
        match self.permit().await {
            Some(Permit { item: Some(item), .. }) if item.is_fresh() => Ok(item.json),
            permit => self.load(permit).await,
        }
    }

    pub async fn load(&self, permit: Option<Permit>) -> Result<Json> {
        let json = (self.load)().await?;
        if let Some(permit) = permit {
            self.shared.fill(self.subject, &permit, &json).await.ok();
        }
        Ok(json)
    }
}
