//! Time zones, for the export and the import. Everything else is in UTC.

use chrono::{DateTime, FixedOffset, NaiveDateTime, Offset as _, TimeDelta, Utc};
use jiff::{
    Timestamp,
    tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase},
};

use super::clock::Time;

#[derive(Clone)]
pub struct Zone(TimeZone);

impl Zone {
    pub const UTC: Self = Self(TimeZone::UTC);

    /// Reads an IANA name in any case, or an offset such as +08:00. `Etc/Unknown`, which a browser can report, acts as
    /// UTC.
    pub fn parse(text: &str) -> Option<Self> {
        let zone = match text.parse::<FixedOffset>() {
            Ok(offset) if text.len() <= "+08:00".len() => {
                Offset::from_seconds(offset.local_minus_utc()).ok()?.to_time_zone()
            }
            _ => TimeZoneDatabase::bundled().get(text).ok()?,
        };
        Some(Self(zone))
    }

    pub fn is_unknown(&self) -> bool {
        self.0.is_unknown()
    }

    /// What the zone's clocks show at `time`.
    pub fn local(&self, time: Time) -> DateTime<FixedOffset> {
        let offset = self.0.to_offset(timestamp(time));
        time.with_timezone(&FixedOffset::east_opt(offset.seconds()).unwrap_or(Utc.fix()))
    }

    /// The instant at which the zone's clocks first show `local`, and whether they skip that time for daylight saving.
    /// A skipped time is read as if the clocks had not moved yet.
    pub fn instant(&self, local: NaiveDateTime) -> (Time, bool) {
        let civil = Offset::UTC.to_datetime(timestamp(local.and_utc()));
        let (offset, is_skipped) = match self.0.to_ambiguous_timestamp(civil).offset() {
            AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Fold { before: offset, .. } => (offset, false),
            AmbiguousOffset::Gap { before, .. } => (before, true),
        };
        (local.and_utc() - TimeDelta::seconds(offset.seconds().into()), is_skipped)
    }
}

/// Converts to jiff's type. jiff's range ends a day before MySQL's, so a later time becomes jiff's last.
fn timestamp(time: Time) -> Timestamp {
    Timestamp::from_second(time.timestamp()).unwrap_or(Timestamp::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rules_are_current_and_an_offset_is_a_zone() {
        let noon = "2026-12-31T12:00:00Z".parse().unwrap();
        let offset = |name| Some(Zone::parse(name)?.local(noon).offset().to_string());
        for (name, expected) in
            [("America/Vancouver", "-07:00"), ("asia/kathmandu", "+05:45"), ("+08:00", "+08:00"), ("-0330", "-03:30")]
        {
            assert_eq!(offset(name).as_deref(), Some(expected));
        }
        assert_eq!([offset("UTC+8"), offset("+08:00 or so"), offset("")], [None, None, None]);
    }

    #[test]
    fn a_time_that_the_clocks_skip_or_repeat_has_one_instant() {
        let instant = |local: &str| Zone::parse("Europe/Berlin").unwrap().instant(local.parse().unwrap());
        assert_eq!(instant("2026-03-29T02:30:00"), ("2026-03-29T01:30:00Z".parse().unwrap(), true));
        assert_eq!(instant("2026-10-25T02:30:00"), ("2026-10-25T00:30:00Z".parse().unwrap(), false));
    }
}
