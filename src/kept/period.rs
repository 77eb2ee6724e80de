//! How long a process trusts what it has read. Time is cut into fixed periods, and a read is trusted until its period
//! ends.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

/// The length of a period. It bounds how long another process's change stays unseen.
const PERIOD: Duration = Duration::from_millis(500);

/// The end of the period in which a read began. Cache items and the answers made of them expire at the same moments, so
/// their ages do not add up: an item read 100 ms into a period and an answer made at 400 ms both expire at 500 ms.
pub fn fresh_until(began: Instant) -> Instant {
    static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
    end_of_period(*ORIGIN, began)
}

fn end_of_period(origin: Instant, moment: Instant) -> Instant {
    // A read that began before the first period is stale at once.
    let Some(age) = moment.checked_duration_since(origin) else { return moment };
    moment + PERIOD - Duration::from_nanos((age.as_nanos() % PERIOD.as_nanos()) as u64)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_answer_never_outlives_the_items_in_it(fetched in 0..2_000_000_u64, wait in 0..600_000_u64) {
            let origin = Instant::now();
            let fetched = origin + Duration::from_micros(fetched);
            let (asked, item_end) = (fetched + Duration::from_micros(wait), end_of_period(origin, fetched));
            prop_assert!(fetched < item_end && item_end <= fetched + Duration::from_millis(500));
            prop_assert_eq!(asked < item_end, end_of_period(origin, asked) == item_end);
        }
    }
}
