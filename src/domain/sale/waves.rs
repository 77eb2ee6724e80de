//! Waves: parts of a sale's stock that are withheld at its beginning, and go on sale later.
//!
//! For example, a sale with a stock of 100 begins at 10:00, and has waves of 30 at 12:00 and of 20 at 14:00. The waves
//! cut it into three stages. Units that one stage does not sell stay on sale in the next. Say that the ledger has 83
//! orders:
//!
//! ```text
//! stage  from   withheld  on sale so far  orders in stage  orders so far  left at its end
//! 0      10:00  50        50              40               40             10
//! 1      12:00  20        80              38               78             2
//! 2      14:00  0         100             5                83             17
//! ```
//!
//! Orders can reach the ledger late and in any order, so each is judged by the time of its admission. Ann's order from
//! 11:59 arrives only now. It counts in stage 0 and in every later stage, so it must fit in all of them.
//! `Waves::least_left` finds the smallest of their remainders. It starts from the 17 units that are left in the end,
//! and walks back over each wave, adding the orders made in the wave's stage and taking away the wave's units:
//! 17 + 5 - 20 = 2, and then 2 + 38 - 30 = 10.
//!
//! The smallest of 17, 2 and 10 is 2, so Ann's order is confirmed. One more order from before 14:00 would fit. A third
//! would be rejected, although 17 - 2 = 15 units are still left for orders from 14:00 on.

use chrono::serde::ts_microseconds;
use serde::{Deserialize, Serialize};

use crate::domain::{clock::Time, input::Checks, reason::Reason};

const MOST_WAVES: usize = 100;

/// A number of units that go on sale at one time. The ledger stores its JSON, and lua/lib/terms.lua reads that.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wave {
    #[serde(with = "ts_microseconds")]
    pub at: Time,
    pub units: i32,
}

/// A sale's waves, earliest first. Waves that have come stay in the list, since a late order is judged by its own time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Waves(Vec<Wave>);

impl Waves {
    /// Keeps the waves of `given` that are still to come, so that a late repeat of a change is harmless.
    pub fn after(now: Time, given: &[Wave]) -> Self {
        let mut waves = Vec::from_iter(given.iter().copied().filter(|wave| wave.at > now));
        waves.sort_by_key(|wave| wave.at);
        Self(waves)
    }

    pub fn all(&self) -> &[Wave] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The stage at `now`, which is the number of waves that have come.
    pub fn stage(&self, now: Time) -> usize {
        self.0.partition_point(|wave| wave.at <= now)
    }

    pub fn to_come(&self, now: Time) -> &[Wave] {
        &self.0[self.stage(now)..]
    }

    /// How many units are in the waves that are still to come.
    pub fn withheld(&self, now: Time) -> i64 {
        units(self.to_come(now))
    }

    /// The fewest units that are left in the stage of `time` or in any later stage. `left` is what is left once all
    /// waves have come, and `by_stage` counts the orders made in each stage. The top of this file has an example.
    pub fn least_left(&self, time: Time, mut left: i64, by_stage: &[i64]) -> i64 {
        let mut least = left;
        for (index, wave) in self.0.iter().enumerate().skip(self.stage(time)).rev() {
            left += by_stage.get(index + 1).unwrap_or(&0) - i64::from(wave.units);
            least = least.min(left);
        }
        least
    }
}

fn units(waves: &[Wave]) -> i64 {
    waves.iter().map(|wave| i64::from(wave.units)).sum()
}

pub const OUTSIDE_THE_SALE: &str = "A wave must come after the sale begins, and before it ends.";

pub fn is_within(wave: &Wave, [begins_at, ends_at]: [Time; 2]) -> bool {
    begins_at < wave.at && wave.at < ends_at
}

/// Validates waves as the caller gave them. `window` is the sale's beginning and end, and errors are reported at
/// `path`.
pub fn check(waves: &[Wave], stock: i32, window: [Time; 2], path: &str, checks: &mut Checks) {
    checks.list(path, waves.len(), MOST_WAVES, "waves");
    for (index, wave) in waves.iter().enumerate().take(MOST_WAVES) {
        checks.require(
            is_within(wave, window),
            &format!("{path}.{index}.at"),
            Reason::WaveOutsideSale,
            OUTSIDE_THE_SALE,
        );
        checks.at_least(&format!("{path}.{index}.units"), wave.units, 1);
    }
    let too_many = format!("The waves hold {} units, and are part of a stock of {stock}.", units(waves));
    checks.require(waves.is_empty() || units(waves) <= stock.into(), path, Reason::WavesExceedStock, too_many);
}
