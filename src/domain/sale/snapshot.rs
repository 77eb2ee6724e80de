//! A sale's terms and counts at one instant, as readers see them.

use std::sync::Arc;

use super::{Closed, Sale, Terms, waves::Waves};
use crate::domain::{clock::Time, line::Line};

#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub terms: Terms,
    pub line: Option<Arc<Line>>,
    /// How many units confirmed orders hold.
    pub sold: i64,
    /// How many units are held by orders that are admitted and not settled yet. `None` while Redis is out of reach.
    pub pending: Option<i64>,
    /// Why the sale is closed, or `None` if it is open. Like `next_units_at` and the waves in `terms`, this is as of
    /// the last call of `at`.
    pub closed: Option<Closed>,
    pub next_units_at: Option<Time>,
}

impl Snapshot {
    pub fn from_ledger(sale: &Sale, pending: Option<i64>) -> Self {
        Self {
            terms: sale.terms.clone(),
            line: sale.line.clone().map(Into::into),
            sold: sale.sold(),
            pending,
            closed: None,
            next_units_at: None,
        }
    }

    fn orders(&self) -> i64 {
        self.sold + self.terms.released + self.pending.unwrap_or(0)
    }

    /// How many units are on sale. Call `at` first, since every wave still in `terms` counts as withheld.
    pub fn remaining(&self) -> Option<i64> {
        self.pending.map(|_| self.terms.remaining(Time::MIN_UTC, self.orders()))
    }

    pub fn withheld(&self) -> i64 {
        self.terms.waves.withheld(Time::MIN_UTC)
    }

    /// Brings the snapshot to the time `now`. The clock alone opens a sale, brings its waves and ends it, while its
    /// terms and counts stay the same.
    pub fn at(mut self, now: Time) -> Self {
        self.terms.waves = Waves::after(now, self.terms.waves.all());
        Self { closed: self.terms.closed(now, self.orders()), next_units_at: self.terms.next_units_at(now), ..self }
    }
}
