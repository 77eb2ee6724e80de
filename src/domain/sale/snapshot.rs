//! A sale's terms and counts at one instant, as readers see them.

use std::sync::Arc;

use super::{Closed, Sale, Terms, waves::Waves};
use crate::domain::{clock::Time, line::Line};

#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub terms: Terms,
    pub line: Option<Arc<Line>>,
    pub sold: i64,
    /// `None` while Redis is out of reach.
    pub pending: Option<i64>,
    /// As of the last call of `at`, like the waves in its terms.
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

    pub fn remaining(&self) -> Option<i64> {
        self.pending.map(|_| self.terms.remaining(Time::MIN_UTC, self.orders()))
    }

    pub fn withheld(&self) -> i64 {
        self.terms.waves.withheld(Time::MIN_UTC)
    }

    /// The clock opens, restocks and ends a sale whose terms and counts stay the same.
    pub fn at(mut self, now: Time) -> Self {
        self.terms.waves = Waves::after(now, self.terms.waves.all());
        Self { closed: self.terms.closed(now, self.orders()), next_units_at: self.terms.next_units_at(now), ..self }
    }
}
