//! The one clock that all processes share.

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use chrono::{DateTime, SecondsFormat, Utc};

use super::error::Result;

pub type Time = DateTime<Utc>;

/// Redis's clock, which opens and closes sales, kept as an offset from the host's.
/// Reading it costs nothing, and it runs on while Redis is away.
#[derive(Clone, Default)]
pub struct Clock {
    offset_micros: Arc<AtomicI64>,
}

impl Clock {
    pub fn now(&self) -> Time {
        from_micros(Utc::now().timestamp_micros() + self.offset_micros.load(Ordering::Relaxed))
    }

    /// Corrects the offset by asking Redis for its time.
    ///
    /// Redis reads its clock at an unknown moment of the round trip, so the answer gives a range of possible offsets.
    /// The offset moves only as far as it must to lie in that range, so that a slow answer cannot set the clock back.
    pub async fn follow(&self, ask_redis: impl Future<Output = Result<Time>>) -> Result<()> {
        let asked = Utc::now().timestamp_micros();
        let told = ask_redis.await?.timestamp_micros();
        let answered = Utc::now().timestamp_micros();
        let offset = self.offset_micros.load(Ordering::Relaxed);
        self.offset_micros.store(offset.min(told - asked).max(told - answered), Ordering::Relaxed);
        Ok(())
    }
}

pub fn from_micros(micros: i64) -> Time {
    DateTime::from_timestamp_micros(micros).unwrap_or_default()
}

/// Formats a time as the API does: RFC 3339, in UTC.
pub fn as_text(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::AutoSi, true)
}

/// The nearest time that MySQL can store.
pub fn storable(time: Time) -> Time {
    const END_OF_9999: i64 = 253_402_300_799_999_999;
    from_micros(time.timestamp_micros().clamp(0, END_OF_9999))
}

/// How long to wait before repeating background work that took `took`, so that slow work gets a small share of MySQL's
/// time. Work of up to 50 ms may be repeated at once, work of 250 ms rests for 10 s, and no rest exceeds 10 minutes.
pub fn rest_after(took: std::time::Duration) -> std::time::Duration {
    (took.saturating_sub(std::time::Duration::from_millis(50)) * 50).min(std::time::Duration::from_secs(600))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use chrono::TimeDelta;
    use tokio::time::sleep;

    use super::*;

    async fn slow_answer(ahead: TimeDelta) -> Result<Time> {
        let time = Utc::now() + ahead;
        sleep(Duration::from_millis(5)).await;
        Ok(time)
    }

    #[tokio::test]
    async fn a_slow_answer_does_not_move_a_clock_that_is_right() {
        let clock = Clock::default();
        clock.follow(slow_answer(TimeDelta::zero())).await.unwrap();
        assert_eq!(clock.offset_micros.load(Ordering::Relaxed), 0);
    }

    #[tokio::test]
    async fn a_clock_that_is_wrong_is_put_right() {
        let clock = Clock::default();
        for hours in [3, -2, 0] {
            clock.follow(slow_answer(TimeDelta::hours(hours))).await.unwrap();
            assert_eq!((clock.now() - Utc::now() - TimeDelta::hours(hours)).num_minutes(), 0);
        }
    }
}
