//! The states of a sale at one moment, as SQL conditions. They must agree with `Terms::closed`.
//!
//! The column `standing` holds the state that a sale has if the time is ignored. It is IN_WAVES if a wave may hold back
//! all the units that are left.

use crate::{
    domain::{clock::Time, ids::VoucherId, sale::State},
    mysql::literals::{list, time},
};

/// Makes conditions about a row of `sales`.
pub struct SaleStates<'a> {
    /// The name that the query gives to the row's table.
    pub table: &'a str,
    pub now: Time,
    /// The sales that the gate has sold out, though the ledger does not have all their orders yet.
    pub exhausted: &'a [VoucherId],
}

impl SaleStates<'_> {
    pub fn is_current(&self) -> String {
        format!("ends_at > {} AND standing IN ('OPEN', 'IN_WAVES', 'SOLD_OUT', 'PAUSED')", time(self.now))
    }

    pub fn is_in(&self, state: State) -> String {
        let now = time(self.now);
        let is_running = format!("begins_at <= {now} AND ends_at > {now}");
        let may_be_empty =
            if self.exhausted.is_empty() { "'IN_WAVES', 'SOLD_OUT'" } else { "'OPEN', 'IN_WAVES', 'SOLD_OUT'" };
        match state {
            State::Upcoming => format!("begins_at > {now} AND {}", self.is_current()),
            State::Ended => format!("ends_at <= {now} OR standing = 'ENDED'"),
            State::Paused => format!("{is_running} AND standing = 'PAUSED'"),
            State::SoldOut => {
                format!(
                    "{is_running} AND standing IN ({may_be_empty}) AND (standing = 'SOLD_OUT' OR {})",
                    self.is_empty()
                )
            }
            State::Open => format!("{is_running} AND standing IN ('OPEN', 'IN_WAVES') AND NOT {}", self.is_empty()),
        }
    }

    pub fn is_coming_soon(&self) -> String {
        let (upcoming, sold_out) = (self.is_in(State::Upcoming), self.is_in(State::SoldOut));
        format!("({upcoming}) OR ({sold_out}) AND {}", self.has_next_wave())
    }

    /// The condition that a row of `sale_waves` is its sale's next wave.
    pub fn is_next_wave(&self) -> String {
        format!("next_from <= {now} AND comes_at > {now}", now = time(self.now))
    }

    /// Whether the sale's next units come with a wave.
    pub fn has_next_wave(&self) -> String {
        format!("{} IS NOT NULL", self.of_next_wave("1", ""))
    }

    /// The condition that a sale which is not SOLD_OUT has no unit on sale: it is `exhausted`, or waves withhold the
    /// rest.
    fn is_empty(&self) -> String {
        let Self { table, exhausted, .. } = self;
        let is_withheld = self
            .of_next_wave("withheld >= stock + released - recorded", " JOIN sales AS own ON own.voucher_id = sale_id");
        let is_exhausted =
            if exhausted.is_empty() { "FALSE".into() } else { format!("{table}.voucher_id IN ({})", list(exhausted)) };
        format!("({is_exhausted} OR IF(standing = 'IN_WAVES', {is_withheld} IS TRUE, FALSE))")
    }

    /// A subquery that gives `value` for the sale's next wave, or NULL if there is none. It is a scalar subquery, since
    /// MySQL evaluates those after the other conditions.
    fn of_next_wave(&self, value: &str, joins: &str) -> String {
        let (table, is_next) = (self.table, self.is_next_wave());
        format!("(SELECT {value} FROM sale_waves{joins} WHERE sale_id = {table}.voucher_id AND {is_next} LIMIT 1)")
    }
}
