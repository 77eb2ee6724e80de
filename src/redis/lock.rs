//! A distributed lock: a key that expires, whose value names its owner. It only saves duplicate work. No promise rests
//! on it, since a frozen holder can outlive it.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::{
    task::JoinHandle,
    time::{Instant, sleep},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    Redis,
    script::{args, script},
};
use crate::domain::{error::Result, ids::random_token};

/// How long a dead holder keeps the others out.
const LOCK_LIFE: Duration = Duration::from_secs(2);

impl Redis {
    /// Takes the lock, trying for up to `wait`. `None` if another holder kept it all that time.
    pub async fn lock(&self, name: &str, wait: Duration) -> Result<Option<HeldLock>> {
        let owner = Owner { redis: self.clone(), key: [self.keys().lock(name)], token: random_token() };
        let deadline = Instant::now() + wait;
        let pauses = ExponentialBuilder::new().with_min_delay(Duration::from_millis(2)).with_jitter();
        for pause in pauses.with_max_delay(Duration::from_millis(200)).without_max_times().build() {
            if owner.acquire().await? {
                let release = CancellationToken::new();
                let renewal = self.lock_renewals().spawn(owner.keep(release.clone()));
                return Ok(Some(HeldLock { release: release.drop_guard(), renewal }));
            }
            let Some(left) = deadline.checked_duration_since(Instant::now()) else { break };
            sleep(pause.min(left)).await;
        }
        Ok(None)
    }
}

/// A lock that this process has taken. It is renewed in the background, and released on drop.
pub struct HeldLock {
    release: DropGuard,
    /// The task that renews the lock. It ends when the lock is lost or released.
    renewal: JoinHandle<()>,
}

impl HeldLock {
    pub fn is_held(&self) -> bool {
        !self.renewal.is_finished()
    }

    /// Like dropping it, but waits until the lock is free.
    pub async fn release(self) {
        drop(self.release);
        self.renewal.await.ok();
    }
}

/// One contender for a lock. Its random token tells it from every other.
struct Owner {
    redis: Redis,
    key: [String; 1],
    token: String,
}

impl Owner {
    async fn acquire(&self) -> Result<bool> {
        self.redis.eval(script!(drains, "lock/acquire.lua"), &self.key, args![self.token, LOCK_LIFE.as_millis()]).await
    }

    async fn renew(&self) -> Result<bool> {
        self.redis.eval(script!(drains, "lock/renew.lua"), &self.key, args![self.token, LOCK_LIFE.as_millis()]).await
    }

    async fn release(&self) -> Result<bool> {
        self.redis.eval(script!(drains, "lock/release.lua"), &self.key, args![self.token]).await
    }

    /// Renews the lock until `release` fires, and then frees it. A renewal that fails counts as a lost lock, since the
    /// lock may have run out meanwhile.
    async fn keep(self, release: CancellationToken) {
        let renewals = async {
            sleep(LOCK_LIFE / 4).await;
            while let Ok(true) = self.renew().await {
                sleep(LOCK_LIFE / 4).await;
            }
        };
        if release.run_until_cancelled(renewals).await.is_none() {
            self.release().await.ok();
        }
    }
}

#[cfg(test)]
mod tests;
