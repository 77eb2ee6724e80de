//! How much the endpoint may be sent, given how it has been answering.

use std::time::{Duration, Instant};

use crate::domain::order::event::Lane;

const MOST_REQUESTS: f64 = 64.0;
/// The rest is always free for first attempts, even if every retry hangs.
const MOST_RETRIES: usize = 16;
/// So many in a row are no bad luck.
const FAILURES_WHEN_DOWN: u32 = 20;
/// For so long after a repeat of a good event was taken, failures are put down to their events.
pub const TRUSTED_FOR: Duration = Duration::from_secs(5);
const LEAST_QUIET: Duration = Duration::from_secs(1);

/// What an answer says of the endpoint.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Works,
    /// It works, but will not have this event.
    Objects,
    /// Either it or the event is at fault.
    Fails,
    Throttles,
    Gone,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    Up,
    Down,
    /// It has asked for silence, for a while or for good.
    Quiet,
}

pub struct Pace {
    open: usize,
    open_retries: usize,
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

    /// Takes the room for one request, if there is any.
    pub fn begin(&mut self, lane: Lane) -> bool {
        let is_retry = lane == Lane::Retry;
        let has_room = self.open < self.most_open as usize && !(is_retry && self.open_retries >= MOST_RETRIES);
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
            // That an event fails once more says nothing of the endpoint.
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
