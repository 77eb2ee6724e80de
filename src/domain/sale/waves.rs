//! Parts of a sale's stock that go on sale later than its beginning.

use chrono::serde::ts_microseconds;
use serde::{Deserialize, Serialize};

use crate::domain::{clock::Time, input::Checks, reason::Reason};

const MOST_WAVES: usize = 100;

/// The ledger stores its JSON, and lua/lib/terms.lua reads that.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wave {
    #[serde(with = "ts_microseconds")]
    pub at: Time,
    pub units: i32,
}

/// Earliest first. Those that have come stay, since a late order is judged by its own time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Waves(Vec<Wave>);

impl Waves {
    /// Those of `given` that are still to come, so that a late repeat of a change is harmless.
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

    /// How many have come.
    pub fn stage(&self, now: Time) -> usize {
        self.0.partition_point(|wave| wave.at <= now)
    }

    pub fn to_come(&self, now: Time) -> &[Wave] {
        &self.0[self.stage(now)..]
    }

    pub fn withheld(&self, now: Time) -> i64 {
        units(self.to_come(now))
    }

    /// The fewest units that are left at any time from `time` on, if `left` are once all waves have come. Orders that were
    /// made after a wave took nothing from before it, and `by_stage` counts those of each stage.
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

/// For waves as they were given, at `path`.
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
