//! Tracks since when Flashgate has been able to take payments, so that its own outage makes no order expire.

use chrono::TimeDelta;

use crate::domain::clock::Time;

/// The longest time between two stamps that does not count as an outage.
pub const LONGEST_BREAK: TimeDelta = TimeDelta::seconds(2);

/// The heartbeat that API processes stamp into MySQL.
#[derive(Clone, Copy, Debug)]
pub struct Uptime {
    /// When the present run of stamps began, which is the end of the last outage.
    pub serving_since: Time,
    /// The time of the latest stamp.
    pub stamped_at: Time,
}

impl Uptime {
    /// The latest payment deadline that counts as missed: `grace` before `now`. `None` during an outage and for `grace`
    /// after one, when no order may expire.
    pub fn overdue_through(&self, now: Time, grace: TimeDelta) -> Option<Time> {
        let is_serving = (now - self.stamped_at).abs() <= LONGEST_BREAK;
        Some(now - grace).filter(|deadline| is_serving && self.serving_since <= *deadline)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::samples::noon;

    #[test]
    fn the_grace_runs_only_while_payments_can_be_taken() {
        let at = |seconds| noon() + TimeDelta::seconds(seconds);
        let overdue = |stamped, now| {
            Uptime { serving_since: noon(), stamped_at: at(stamped) }.overdue_through(at(now), TimeDelta::seconds(60))
        };
        assert_eq!(
            [overdue(59, 59), overdue(59, 60), overdue(98, 100), overdue(97, 100)],
            [None, Some(at(0)), Some(at(40)), None]
        );
    }
}
