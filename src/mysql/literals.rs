//! Writes values into SQL text, for the queries where diesel lacks an index hint or is too slow. To rule out SQL
//! injection, such text may hold only numbers, times, our own constant words, and other strings as hex.

use std::ops::Range;

use crate::domain::clock::{Time, storable};

/// The items with commas between them, for `IN (…)`. SQL allows no empty list, so that becomes NULL, which matches
/// nothing.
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
