//! The level in Redis that all processes share, behind a circuit breaker.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use chrono::TimeDelta;
use futures_util::future::try_join_all;
use recloser::{AsyncRecloser, Recloser};

use super::strategy::{ABSENT, Json, Strategy};
use crate::{
    domain::{
        catalogue::subject::Subject,
        clock::Clock,
        error::{Error, Result, within},
        ids::random_token,
    },
    redis::{
        HeldLock, Redis,
        keys::Keys,
        script::{args, script},
    },
};

const REDIS_TIMEOUT: Duration = Duration::from_millis(750);
/// How long Redis remembers that a value does not exist (negative caching).
const ABSENCE_LIFE: Duration = Duration::from_secs(10);
/// How long an item that has only a permit stays in Redis. It is longer than any load takes.
const PERMIT_LIFE: Duration = Duration::from_secs(30);

pub struct SharedLevel {
    redis: Redis,
    clock: Clock,
    breaker: AsyncRecloser,
    ttl: Duration,
    /// `None` turns the cache off. Changes still evict, for the processes that have it on.
    pub strategy: Option<Arc<dyn Strategy>>,
    /// How many evictions may not have reached Redis. While it is above 0, this process does not trust Redis's items.
    missed_evictions: AtomicU64,
}

/// A value as Redis has it. `fresh_for` is zero or negative once it has expired.
pub struct Item {
    pub json: Json,
    pub fresh_for: TimeDelta,
}

impl Item {
    pub fn is_fresh(&self) -> bool {
        self.fresh_for > TimeDelta::zero()
    }
}

/// The right to fill an item, and what the item held when the permit was taken. An eviction voids the permit, so a load
/// that began before a change cannot store the old value after it.
pub struct Permit {
    pub token: String,
    pub item: Option<Item>,
}

type Field = Option<bytes::Bytes>;

impl SharedLevel {
    pub fn new(redis: Redis, clock: Clock, ttl: Duration, strategy: Option<Arc<dyn Strategy>>) -> Self {
        let breaker =
            Recloser::custom().error_rate(0.5).closed_len(4).half_open_len(2).open_wait(Duration::from_secs(2));
        Self { redis, clock, breaker: breaker.build().into(), ttl, strategy, missed_evictions: AtomicU64::new(0) }
    }

    /// Runs a call to Redis with a timeout, behind the circuit breaker.
    async fn guarded<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        self.breaker.call(within(REDIS_TIMEOUT, "Redis", call)).await.map_err(|error| match error {
            recloser::Error::Inner(error) => error,
            recloser::Error::Rejected => Error::unavailable("Redis", "the cache's circuit breaker is open"),
        })
    }

    fn item(&self, json: Field, fresh_until: Field) -> Option<Item> {
        let fresh_until_ms: i64 = str::from_utf8(&fresh_until?).ok()?.parse().ok()?;
        let fresh_for = TimeDelta::try_milliseconds(fresh_until_ms.checked_sub(self.clock.now().timestamp_millis())?)?;
        Some(Item { json: String::from_utf8(json?.into()).ok()?, fresh_for })
    }

    pub async fn get(&self, subject: Subject) -> Result<Option<Item>> {
        if self.missed_evictions.load(Ordering::SeqCst) > 0 {
            return Err(Error::unavailable("Redis", "it may hold outdated items"));
        }
        let key = [self.redis.keys().cache(subject)];
        let (json, fresh_until) =
            self.guarded(self.redis.eval(script!(drains, "cache/get.lua"), &key, args![])).await?;
        Ok(self.item(json, fresh_until))
    }

    pub async fn permit(&self, subject: Subject) -> Result<Permit> {
        let (key, args) = ([self.redis.keys().cache(subject)], args![random_token(), PERMIT_LIFE.as_millis()]);
        let (token, json, fresh_until) =
            self.guarded(self.redis.eval(script!(grows, "cache/permit.lua"), &key, args)).await?;
        Ok(Permit { token, item: self.item(json, fresh_until) })
    }

    pub async fn try_lock(&self, permit: &Permit) -> Result<Option<HeldLock>> {
        self.guarded(self.redis.lock(&format!("cache:{}", permit.token), Duration::ZERO)).await
    }

    pub async fn fill(&self, subject: Subject, permit: &Permit, json: &str) -> Result<()> {
        let (fresh_for, life) = match &self.strategy {
            Some(strategy) if json != ABSENT => {
                // Jitter, so that items loaded together do not expire together.
                let fresh_for = self.ttl.mul_f64(rand::random_range(0.8..=1.0));
                (fresh_for, strategy.life(fresh_for))
            }
            _ => (ABSENCE_LIFE, ABSENCE_LIFE),
        };
        let args = args![permit.token, json, (self.clock.now() + fresh_for).timestamp_millis(), life.as_millis()];
        self.guarded(self.redis.eval(script!(grows, "cache/fill.lua"), &[self.redis.keys().cache(subject)], args)).await
    }

    /// Deletes the items from Redis. It bypasses the circuit breaker, since other processes may still be reading them.
    pub async fn evict(&self, subjects: &[Subject]) -> Result<()> {
        if subjects.contains(&Subject::All) {
            self.redis.erase(&self.redis.keys().all_cached()).await?;
        }
        let keys: Vec<_> = subjects.iter().map(|subject| self.redis.keys().cache(*subject)).collect();
        let evicted = try_join_all(keys.iter().map(|key| self.redis.command::<()>("UNLINK", key, args![key]))).await;
        evicted.map(drop).inspect_err(|_| _ = self.missed_evictions.fetch_add(1, Ordering::SeqCst))
    }

    /// Raises Redis's eviction marks from `last`, which MySQL has kept, to `new`. If a mark is below `last`, Redis has
    /// come back with older data and may hold items that were evicted since, so all items are deleted.
    pub async fn mark(&self, last: i64, new: i64) -> Result<()> {
        let advance = |least| self.redis.advance_marks(Keys::eviction_mark, least, new);
        if !advance(last).await? {
            self.missed_evictions.fetch_add(1, Ordering::SeqCst);
            self.redis.erase(&self.redis.keys().all_cached()).await?;
            advance(0).await?;
        }
        Ok(())
    }

    /// The next mark: the present time, but later than `last` even if the clock has been set back.
    pub fn mark_after(&self, last: i64) -> i64 {
        self.clock.now().timestamp_micros().max(last + 1)
    }

    /// Trusts Redis again after `evict_all` has made up for every eviction missed before it began.
    pub async fn catch_up(&self, evict_all: impl Future<Output = Result<()>>) -> Result<()> {
        let missed = self.missed_evictions.load(Ordering::SeqCst);
        evict_all.await?;
        self.missed_evictions.fetch_sub(missed, Ordering::SeqCst);
        Ok(())
    }
}
