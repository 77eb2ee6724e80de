//! For SQL that is written by hand, where diesel lacks an index hint or is too slow. It holds only numbers, times, our own
//! words, and text as hex.

use std::ops::Range;

use crate::domain::clock::{Time, storable};

/// For `IN`, which takes no empty list. Nothing equals NULL.
pub fn list(items: &[impl ToString]) -> String {
    items.iter().map(ToString::to_string).reduce(|all, next| all + ", " + &next).unwrap_or("NULL".into())
}

pub fn bytes(bytes: impl AsRef<[u8]>) -> String {
    format!("x'{}'", base16ct::lower::encode_string(bytes.as_ref()))
}

pub fn time(time: Time) -> String {
    format!("'{}'", storable(time).naive_utc())
}

pub fn during(column: &str, period: &Range<Time>) -> String {
    format!("{column} >= {} AND {column} < {}", time(period.start), time(period.end))
}
