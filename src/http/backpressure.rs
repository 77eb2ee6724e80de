//! Keeps refusals from crowding out the work that was let in.
//!
//! A refusal costs nearly half as much as an answer, so clients that ask again at once could take
//! the whole server. A connection that has had a 503 therefore waits for a turn before its next request.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use poem::{Response, http::StatusCode};
use tokio::time::{Instant, sleep_until};

const BETWEEN_TURNS: Duration = Duration::from_millis(1);
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// The last turn that a listener has given out.
#[derive(Clone, Default)]
pub struct Turns(Arc<Mutex<Option<Instant>>>);

impl Turns {
    fn take(&self, now: Instant) -> Instant {
        let mut last = lock(&self.0);
        let next = last.map_or(now, |last| last + BETWEEN_TURNS);
        *last.insert(next.clamp(now, now + LONGEST_WAIT))
    }
}

/// Of one connection.
pub struct Backpressure {
    turns: Turns,
    turn: Mutex<Option<Instant>>,
}

impl Backpressure {
    pub fn new(turns: Turns) -> Self {
        Self { turns, turn: Mutex::default() }
    }

    pub async fn wait(&self) {
        let turn = lock(&self.turn).take();
        if let Some(turn) = turn {
            sleep_until(turn).await;
        }
    }

    pub fn note(&self, response: &Response) {
        if response.status() == StatusCode::SERVICE_UNAVAILABLE {
            *lock(&self.turn) = Some(self.turns.take(Instant::now()));
        }
    }
}

fn lock(turn: &Mutex<Option<Instant>>) -> MutexGuard<'_, Option<Instant>> {
    turn.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_flood_of_refusals_waits_and_not_for_ever() {
        let (turns, now) = (Turns::default(), Instant::now());
        let waits = Vec::from_iter((0..6000).map(|_| (turns.take(now) - now).as_millis()));
        assert_eq!([waits[0], waits[1], waits[1000], waits[5999]], [0, 1, 1000, 5000]);

        let later = now + 2 * LONGEST_WAIT;
        assert_eq!(turns.take(later), later);
    }
}
