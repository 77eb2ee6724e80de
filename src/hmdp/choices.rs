//! The choices that the operator makes for an import, since an hmdp database does not record them: time zone, currency
//! and payment window.

use anyhow::{Result, bail};
use chrono::NaiveDateTime;
use rust_decimal::{Decimal, prelude::ToPrimitive};

use super::source::{self, Row, Source};
use crate::domain::{
    clock::{Time, as_text, from_micros},
    zone::Zone,
};

pub struct Choices {
    pub zone: Zone,
    pub times: Option<Times>,
    pub currency: String,
    pub payment_window: Option<i32>,
}

/// How to read the source's TIMESTAMP columns. Such a column holds an instant, and shows it in the zone of its server.
/// That can differ from the zone that its authors meant, and from the one in which a dump was made.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Times {
    /// As the instants that the source holds
    Instants,
    /// As the source shows them, taken for times in --time-zone
    WallClock,
}

impl Choices {
    /// Fails if a sale's time differs between the two readings of `Times`, and the operator has not chosen one.
    pub async fn check_times(&self, source: &mut Source) -> Result<()> {
        if self.times.is_some() {
            return Ok(());
        }
        let mut sales = source.rows(source::SALE_TIMES).await?;
        while let Some(sale) = sales.next().await? {
            for column in ["begin_time", "end_time"] {
                if let Some((instant, (by_clock, _))) = instant(&sale, column).zip(self.by_wall_clock(&sale, column))
                    && instant != by_clock
                {
                    let shown = |time| format!("{} ({})", self.zone.local(time).format("%F %T %:z"), as_text(time));
                    bail!(
                        "the source's server shows its times in another zone than --time-zone, so they can be read in two \
                         ways. Nothing was imported. The {column} of voucher {} would be\n  \
                         {} with --times instants\n  {} with --times wall-clock\nRun it again with the one that is right",
                        sale.text("id").unwrap_or_default(),
                        shown(instant),
                        shown(by_clock),
                    );
                }
            }
        }
        Ok(())
    }

    /// Reads one of a sale's times, and whether a change to summer time skipped it. `None` if it is missing or zero.
    pub fn time(&self, sale: &Row, column: &str) -> Option<(Time, bool)> {
        let by_clock = self.by_wall_clock(sale, column)?;
        let instant = instant(sale, column).filter(|_| self.times == Some(Times::Instants));
        Some(instant.map_or(by_clock, |instant| (instant, false)))
    }

    fn by_wall_clock(&self, sale: &Row, column: &str) -> Option<(Time, bool)> {
        Some(self.zone.instant(NaiveDateTime::parse_from_str(&sale.text(column)?, "%F %T%.f").ok()?))
    }
}

/// The instant that a TIMESTAMP column holds. `None` for a DATETIME column, which holds no instant.
fn instant(sale: &Row, column: &str) -> Option<Time> {
    let seconds: Decimal =
        sale.text(&format!("{column}_instant")).filter(|_| sale.is_timestamp(column))?.parse().ok()?;
    Some(from_micros(seconds.checked_mul(1_000_000.into())?.to_i64()?))
}
