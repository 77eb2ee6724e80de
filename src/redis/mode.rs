//! The lock that keeps processes of two modes from running at once.

use std::time::Duration;

use super::{
    Redis,
    script::{args, script},
};
use crate::domain::error::Result;

/// How long a mode keeps the others out after its last process has ended.
pub const MODE_LOCK_LIFE: Duration = Duration::from_secs(3);

pub enum ModeLock {
    /// The caller's mode holds the lock, and has run since this Unix time in ms. Pass `since` to the next renewal.
    Granted {
        since: i64,
    },
    Refused {
        holder: String,
    },
}

impl Redis {
    pub async fn take_mode_lock(&self, mode: &str, since: Option<i64>) -> Result<ModeLock> {
        let mut args = args![mode, MODE_LOCK_LIFE.as_millis()];
        args.extend(since.map(Into::into));
        let script = script!(drains, "lib/clock.lua", "lock/take_mode.lua");
        let (holder, since): (String, i64) = self.eval(script, &[self.keys().lock("mode")], args).await?;
        Ok(if holder == mode { ModeLock::Granted { since } } else { ModeLock::Refused { holder } })
    }
}
