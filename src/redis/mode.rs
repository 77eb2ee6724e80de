//! The tenure that keeps processes of two modes from running at once.

use std::time::Duration;

use super::{
    Redis,
    script::{args, script},
};
use crate::domain::error::Result;

/// How long a mode keeps the others out after its last process has ended.
pub const TENURE_LIFE: Duration = Duration::from_secs(3);

pub enum Tenure {
    /// The next renewal must show `since`.
    Granted {
        since: i64,
    },
    Refused {
        holder: String,
    },
}

impl Redis {
    pub async fn take_tenure(&self, mode: &str, since: Option<i64>) -> Result<Tenure> {
        let mut args = args![mode, TENURE_LIFE.as_millis()];
        args.extend(since.map(Into::into));
        let script = script!(drains, "lib/clock.lua", "lock/take_tenure.lua");
        let (holder, since): (String, i64) = self.eval(script, &[self.keys().lock("mode")], args).await?;
        Ok(if holder == mode { Tenure::Granted { since } } else { Tenure::Refused { holder } })
    }
}
