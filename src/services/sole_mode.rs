//! Keeps processes of two modes, or of two formats, from running at once. Of two modes, each would sell the units that
//! the other has sold.

use std::{sync::Arc, time::Duration};

use anyhow::anyhow;
use parking_lot::Mutex;
use tokio::{
    sync::SetOnce,
    time::{Instant, sleep},
};

use super::Loops;
use crate::{
    domain::error::Result,
    redis::{MODE_LOCK_LIFE, ModeLock, Redis},
};

const PERIOD: Duration = Duration::from_millis(500);
/// Follows the mode in the lock. Raise it when a running process could not work on what this release stores.
const FORMAT: &str = ", format 4";

pub struct SoleMode {
    redis: Redis,
    mode: String,
    since: Mutex<Option<i64>>,
    rival: SetOnce<String>,
}

impl SoleMode {
    pub fn new(redis: Redis, mode: String) -> Self {
        Self { redis, mode, since: Mutex::default(), rival: SetOnce::new() }
    }

    /// Waits out the lock of a mode whose last process has just ended.
    pub async fn take(&self) -> anyhow::Result<()> {
        let deadline = Instant::now() + MODE_LOCK_LIFE + PERIOD;
        loop {
            let is_last_try = Instant::now() > deadline;
            match self.find_rival().await? {
                None => return Ok(()),
                Some(rival) if is_last_try => return Err(self.refusal(&rival)),
                Some(_) => sleep(PERIOD / 5).await,
            }
        }
    }

    pub fn is_held(&self) -> bool {
        self.since.lock().is_some() && !self.rival.initialized()
    }

    pub fn start_renewing(self: Arc<Self>, loops: &Loops) {
        loops.repeat("mode lock", PERIOD, self, |sole| async move {
            if let Some(rival) = sole.find_rival().await? {
                sole.rival.set(rival).ok();
            }
            Ok(())
        });
    }

    /// Ends when the process must: it had started while Redis knew nothing of another mode that was running.
    pub async fn until_ousted(&self) -> anyhow::Error {
        self.refusal(self.rival.wait().await)
    }

    async fn find_rival(&self) -> Result<Option<String>> {
        let since = *self.since.lock();
        Ok(match self.redis.take_mode_lock(&format!("{}{FORMAT}", self.mode), since).await? {
            ModeLock::Granted { since } => {
                *self.since.lock() = Some(since);
                None
            }
            ModeLock::Refused { holder } => Some(holder),
        })
    }

    fn refusal(&self, rival: &str) -> anyhow::Error {
        match rival.strip_suffix(FORMAT) {
            Some(rival) => {
                anyhow!("a process of mode {rival:?} is running: stop them all before starting mode {:?}", self.mode)
            }
            None => anyhow!("a process of a release with another format is running: stop them all first"),
        }
    }
}
