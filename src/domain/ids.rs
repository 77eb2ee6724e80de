//! The ids of shops, vouchers, orders and buyers, and the partition that a sale belongs to.

use std::{fmt, sync::Arc};

use chrono::{DateTime, TimeDelta};
use serde::{Deserialize, Serialize};

use super::clock::Time;

macro_rules! numeric_ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub struct $name(pub i64);

        impl $name {
            /// Text that is not an id as we print it becomes 0, which names nothing.
            pub fn parse(text: &str) -> Self {
                let canonical = text.starts_with(|first| matches!(first, '1'..='9'));
                Self(text.parse().ok().filter(|_| canonical).unwrap_or(0))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )*};
}

numeric_ids!(ShopTypeId, ShopId, VoucherId, OrderId);

impl VoucherId {
    pub fn partition(self) -> Partition {
        Partition::of(self.0)
    }
}

/// An order id holds the time of its admission. lua/lib/ids.lua makes the ids, and describes their bits.
impl OrderId {
    /// The Unix time from which an id counts its seconds.
    const EPOCH_SECONDS: i64 = 1_741_464_196;
    /// How many bits lie below an id's microsecond: 6 that count within the microsecond, and 6 for the partition.
    const TICK_SHIFT: u32 = 12;
    /// How far an id's time can run ahead of its admission. A batch takes up to 1,000 ids, and only 64 fit in a
    /// microsecond.
    pub const MOST_AHEAD: TimeDelta = TimeDelta::microseconds(16);

    pub fn partition(self) -> Partition {
        Partition::of(self.0)
    }

    /// The lowest id that an order made at or after `time` can have. Every earlier order has a lower id.
    pub fn first_at(time: Time) -> Self {
        let seconds = (time.timestamp() - Self::EPOCH_SECONDS).max(-1);
        let micros = i64::from(time.timestamp_subsec_micros()) << Self::TICK_SHIFT;
        Self(seconds.saturating_mul(1 << 32).saturating_add(micros))
    }

    /// When the order was admitted, by Redis's clock.
    pub fn time(self) -> Time {
        let seconds = (self.0 >> 32) + Self::EPOCH_SECONDS;
        let micros = ((self.0 & 0xffff_ffff) >> Self::TICK_SHIFT).min(999_999);
        DateTime::from_timestamp_micros(seconds * 1_000_000 + micros).unwrap_or_default()
    }
}

/// One of the 16 groups that sales are spread over by voucher id. Sales in one partition share a queue, a writer, and a
/// Redis Cluster slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Partition(usize);

impl Partition {
    pub const COUNT: usize = 16;

    fn of(id: i64) -> Self {
        Self(id.rem_euclid(Self::COUNT as i64) as usize)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT).map(Self)
    }

    pub fn index(self) -> usize {
        self.0
    }
}

/// A token's subject: 1 to 255 bytes, compared byte for byte.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BuyerId(Arc<str>);

impl BuyerId {
    pub const ALIAS_PREFIX: &str = "erased-";

    /// Makes the id that stands in for an erased buyer.
    pub fn random_alias() -> Self {
        Self(format!("{}{:032x}", Self::ALIAS_PREFIX, rand::random::<u128>()).into())
    }

    pub fn is_alias(&self) -> bool {
        let digits = self.0.strip_prefix(Self::ALIAS_PREFIX);
        digits.is_some_and(|digits| digits.len() == 32 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()))
    }

    pub fn stored(bytes: &[u8]) -> Option<Self> {
        Self::new(str::from_utf8(bytes).ok()?)
    }

    pub fn new(text: &str) -> Option<Self> {
        (1..=255).contains(&text.len()).then(|| Self(text.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A random name that tells one lock holder, batch or attempt from all others, across processes.
pub fn random_token() -> String {
    format!("{:016x}", rand::random::<u64>())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_id_has_one_spelling(text in "[-+ 0]?[0-9]{0,20}[ .]?|.*") {
            let id = OrderId::parse(&text);
            prop_assert!(id.0 == 0 || id.to_string() == text);
        }

        #[test]
        fn ids_and_times_are_in_one_order(number in 1..i64::MAX >> 1, micros in -3..3_i64) {
            let (id, time) = (OrderId(number), OrderId(number).time() + TimeDelta::microseconds(micros));
            prop_assert_eq!(id >= OrderId::first_at(time), micros <= 0);
        }

        #[test]
        fn every_id_reads_back_and_has_a_time(number in 1..=i64::MAX) {
            prop_assert_eq!(OrderId::parse(&number.to_string()), OrderId(number));
            prop_assert_eq!(OrderId(number).time().timestamp(), (number >> 32) + 1_741_464_196);
        }
    }
}
