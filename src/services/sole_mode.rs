//! The mode lock, which keeps processes of two modes, or of two stored formats, from running at once. With two modes,
//! each would sell the units that the other has sold.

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
/// The version of the stored formats, which is appended to the mode in the lock. Raise it when a running process of an
/// earlier release could not work on what this release stores.
const FORMAT: &str = ", format 4";

/// This process's share of the mode lock. All processes of the same mode and format hold the lock together.
pub struct SoleMode {
    redis: Redis,
    mode: String,
    /// Since when this mode has been running, or `None` until this process is granted the lock. If Redis loses the
    /// lock, the mode that has run for longer takes it back.
    since: Mutex<Option<i64>>,
    /// The other mode or format that a renewal has found in the lock. Once it is set, this process must stop.
    rival: SetOnce<String>,
}

impl SoleMode {
    pub fn new(redis: Redis, mode: String) -> Self {
        Self { redis, mode, since: Mutex::default(), rival: SetOnce::new() }
    }

    /// Takes the lock, or fails if another mode keeps it. It tries for long enough that the lock of a mode whose last
    /// process has just ended expires.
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

    /// Resolves when this process must stop because another mode has the lock. That happens if the process started
    /// while Redis knew nothing of the other mode, which was already running.
    pub async fn until_ousted(&self) -> anyhow::Error {
        self.refusal(self.rival.wait().await)
    }

    /// Takes or renews the lock. Returns the holder if that is another mode or format.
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
