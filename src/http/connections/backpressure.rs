//! Keeps refusals from crowding out the work that was let in.
//!
//! A refusal costs nearly half as much as an answer, so clients that ask again at once could take
//! the whole server. A connection that has had a 503 therefore waits before its next request is read.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use poem::{Response, http::StatusCode};
use tokio::time::{Instant, sleep_until};

/// The gap between the times at which a listener's refused connections resume, which lets in 1,000 retries a second.
const BETWEEN_RETRIES: Duration = Duration::from_millis(1);
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Hands out the times at which a listener's refused connections may resume. It holds the latest one given.
#[derive(Clone, Default)]
pub struct Schedule(Arc<Mutex<Option<Instant>>>);

impl Schedule {
    fn take(&self, now: Instant) -> Instant {
        let mut last = self.0.lock();
        let next = last.map_or(now, |last| last + BETWEEN_RETRIES);
        *last.insert(next.clamp(now, now + LONGEST_WAIT))
    }
}

/// One connection's wait after a 503.
pub struct Backpressure {
    schedule: Schedule,
    resume_at: Mutex<Option<Instant>>,
}

impl Backpressure {
    pub fn new(schedule: Schedule) -> Self {
        Self { schedule, resume_at: Mutex::default() }
    }

    pub async fn wait(&self) {
        let resume_at = self.resume_at.lock().take();
        if let Some(resume_at) = resume_at {
            sleep_until(resume_at).await;
        }
    }

    pub fn note(&self, response: &Response) {
        if response.status() == StatusCode::SERVICE_UNAVAILABLE {
            *self.resume_at.lock() = Some(self.schedule.take(Instant::now()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_flood_of_refusals_waits_and_not_for_ever() {
        let (schedule, now) = (Schedule::default(), Instant::now());
        let waits = Vec::from_iter((0..6000).map(|_| (schedule.take(now) - now).as_millis()));
        assert_eq!([waits[0], waits[1], waits[1000], waits[5999]], [0, 1, 1000, 5000]);

        let later = now + 2 * LONGEST_WAIT;
        assert_eq!(schedule.take(later), later);
    }
}
