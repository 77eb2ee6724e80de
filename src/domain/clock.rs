//! The one clock that all processes share.

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use chrono::{DateTime, Utc};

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

    pub fn set(&self, now: Time) {
        let offset = now.timestamp_micros() - Utc::now().timestamp_micros();
        self.offset_micros.store(offset, Ordering::Relaxed);
    }
}

pub fn from_micros(micros: i64) -> Time {
    DateTime::from_timestamp_micros(micros).unwrap_or_default()
}

/// The nearest time that MySQL can store.
pub fn storable(time: Time) -> Time {
    const END_OF_9999: i64 = 253_402_300_799_999_999;
    from_micros(time.timestamp_micros().clamp(0, END_OF_9999))
}
