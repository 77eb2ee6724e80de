//! Decides how many requests the endpoint may have in flight, from how it has been answering. It is a circuit breaker,
//! with a concurrency limit that halves on a 429 and grows back slowly (AIMD).

use std::time::{Duration, Instant};

use crate::domain::order::event::Lane;

/// The most requests in flight. It is a float because the limit grows by fractions.
const MOST_REQUESTS: f64 = 64.0;
/// The share of the limit that retries may take. The rest stays free for first attempts, even if every retry hangs.
const RETRIES_SHARE: f64 = 0.25;
/// After this many failed first attempts in a row, the endpoint counts as down.
const FAILURES_WHEN_DOWN: u32 = 20;
/// How long failures are blamed on their events, and not on the endpoint, after it has accepted a repeat of a good
/// event.
pub const TRUSTED_FOR: Duration = Duration::from_secs(5);
/// The shortest pause after a 429.
const LEAST_QUIET: Duration = Duration::from_secs(1);

/// What an answer says of the endpoint.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Works,
    /// The endpoint works, but refuses this event.
    Objects,
    /// Either the endpoint or the event is at fault.
    Fails,
    /// The endpoint answered 429 Too Many Requests.
    Throttles,
    /// The endpoint answered 410 Gone, and gets nothing more until a restart.
    Gone,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    Up,
    /// Too many requests in a row have failed, so the endpoint gets only probes.
    Down,
    /// The endpoint has asked to be sent nothing, for a while or for good.
    Quiet,
}

pub struct Pace {
    /// How many requests are in flight, retries included.
    open: usize,
    open_retries: usize,
    /// The present limit on `open`.
    most_open: f64,
    failures_in_a_row: u32,
    trusted_until: Instant,
    quiet_until: Instant,
    pub is_gone: bool,
}

impl Pace {
    pub fn new(now: Instant) -> Self {
        Self {
            open: 0,
            open_retries: 0,
            most_open: MOST_REQUESTS,
            failures_in_a_row: 0,
            trusted_until: now,
            quiet_until: now,
            is_gone: false,
        }
    }

    pub fn condition(&self, now: Instant) -> Condition {
        match self.failures_in_a_row {
            _ if self.is_gone || now < self.quiet_until => Condition::Quiet,
            FAILURES_WHEN_DOWN.. => Condition::Down,
            _ => Condition::Up,
        }
    }

    /// Counts a further request as in flight. False if there is no room for it.
    pub fn begin(&mut self, lane: Lane) -> bool {
        let is_retry = lane == Lane::Retry;
        let most_retries = (self.most_open * RETRIES_SHARE).max(1.0) as usize;
        let has_room = self.open < self.most_open as usize && !(is_retry && self.open_retries >= most_retries);
        self.open += usize::from(has_room);
        self.open_retries += usize::from(has_room && is_retry);
        has_room
    }

    pub fn end(&mut self, lane: Lane) {
        self.open -= 1;
        self.open_retries -= usize::from(lane == Lane::Retry);
    }

    pub fn note(&mut self, sign: Sign, lane: Lane, now: Instant) {
        match sign {
            Sign::Works | Sign::Objects => {
                self.failures_in_a_row = 0;
                self.most_open = (self.most_open + self.most_open.recip()).min(MOST_REQUESTS);
            }
            // A failed retry says nothing of the endpoint, since its event may always fail. Nor does a failure while
            // the endpoint is trusted.
            Sign::Fails if lane == Lane::Retry || now < self.trusted_until => {}
            Sign::Fails => self.failures_in_a_row = self.failures_in_a_row.saturating_add(1),
            Sign::Throttles => {
                self.most_open = (self.most_open / 2.0).max(1.0);
                self.keep_quiet(now + LEAST_QUIET);
            }
            Sign::Gone => self.is_gone = true,
        }
    }

    pub fn keep_quiet(&mut self, until: Instant) {
        self.quiet_until = self.quiet_until.max(until);
    }

    pub fn trust(&mut self, now: Instant) {
        self.trusted_until = now + TRUSTED_FOR;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn room(pace: &mut Pace, lane: Lane) -> usize {
        (0..100).filter(|_| pace.begin(lane)).count()
    }

    #[test]
    fn retries_leave_room_for_first_attempts() {
        let mut pace = Pace::new(Instant::now());
        assert_eq!([room(&mut pace, Lane::Retry), room(&mut pace, Lane::First)], [16, 48]);
        let mut throttled = Pace::new(Instant::now());
        (0..2).for_each(|_| throttled.note(Sign::Throttles, Lane::First, Instant::now()));
        assert_eq!([room(&mut throttled, Lane::Retry), room(&mut throttled, Lane::First)], [4, 12]);
    }

    #[test]
    fn throttling_narrows_the_way_and_success_widens_it() {
        let now = Instant::now();
        let mut pace = Pace::new(now);
        (0..9).for_each(|_| pace.note(Sign::Throttles, Lane::First, now));
        assert_eq!([pace.condition(now), pace.condition(now + LEAST_QUIET)], [Condition::Quiet, Condition::Up]);
        assert_eq!(room(&mut pace, Lane::First), 1);
        (0..3000).for_each(|_| pace.note(Sign::Works, Lane::First, now));
        assert_eq!(room(&mut pace, Lane::First), 63);
    }
}
