//! The list of running processes. Operators look at it, and it tells the sweeper what the workers hold.

use std::time::Duration;

use super::{
    Redis,
    script::{MOST_ITEMS, args, script},
};
use crate::domain::error::Result;

/// A process that has not reported for this long drops off the list.
const LONGEST_SILENCE: Duration = Duration::from_secs(3);

impl Redis {
    pub async fn report_process(&self, name: &str, report: String) -> Result<()> {
        let script = script!(drains, "lib/clock.lua", "processes/report.lua");
        self.eval(script, &self.keys().processes(), args![LONGEST_SILENCE.as_millis(), name, report]).await
    }

    pub async fn process_reports(&self) -> Result<Vec<Option<String>>> {
        let script = script!(reads, "lib/clock.lua", "processes/list.lua");
        self.eval(script, &self.keys().processes(), args![LONGEST_SILENCE.as_millis(), MOST_ITEMS]).await
    }
}
