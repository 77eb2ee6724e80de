//! The lease that keeps processes of two modes from running at once.

use std::time::Duration;

use super::{
    Redis,
    script::{args, script},
};
use crate::domain::error::Result;

/// How long a mode keeps the others out after its last process has ended.
pub const MODE_LEASE_LIFE: Duration = Duration::from_secs(3);

pub enum ModeClaim {
    /// The next claim must show `since`.
    Granted {
        since: i64,
    },
    Refused {
        holder: String,
    },
}

impl Redis {
    pub async fn claim_mode(&self, mode: &str, since: Option<i64>) -> Result<ModeClaim> {
        let mut args = args![mode, MODE_LEASE_LIFE.as_millis()];
        args.extend(since.map(Into::into));
        let script = script!(drains, "lib/clock.lua", "lock/claim_mode.lua");
        let (holder, since): (String, i64) = self.eval(script, &[self.keys().lock("mode")], args).await?;
        Ok(if holder == mode { ModeClaim::Granted { since } } else { ModeClaim::Refused { holder } })
    }
}
