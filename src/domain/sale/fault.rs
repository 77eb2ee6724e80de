//! How a sale in the gate can differ from the same sale in the ledger.

use super::{Sale, Snapshot, Tally, Terms};

/// A sale as the gate has it.
#[derive(Clone, Debug, PartialEq)]
pub struct LoadedSale {
    pub terms: Terms,
    /// How many orders the gate has admitted, settled or not.
    pub orders: i64,
    pub settled: Tally,
    /// Whether the gate knows that its orders are wrong: the ledger rejected one, or a pending order is missing from
    /// the unsettled set, so that nothing will ever settle it.
    pub needs_repair: bool,
    /// Whether the gate holds a pause that it took while MySQL was away. That pause applies whatever the ledger says.
    pub holds_pause: bool,
}

impl LoadedSale {
    pub fn pending(&self) -> i64 {
        self.orders - self.settled.count
    }

    /// Whether the gate has terms that the ledger never had, or has forgotten. `sale` must have been read from the
    /// ledger after `self` was read from the gate.
    pub fn has_foreign_terms(&self, sale: &Sale) -> bool {
        let expected = Terms { paused: sale.terms.paused || self.holds_pause, ..sale.terms.clone() };
        self.terms.version >= sale.terms.version && self.terms != expected
    }

    pub fn snapshot(&self) -> Snapshot {
        // An order can be cancelled before it is settled.
        let held = (self.orders - self.terms.released).max(0);
        let pending = self.pending().min(held);
        let (terms, sold) = (self.terms.clone(), held - pending);
        Snapshot { terms, line: None, sold, pending: Some(pending), closed: None, next_units_at: None }
    }
}

/// A difference between the gate and the ledger, which the reconciler repairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Fault {
    /// The gate lacks the sale.
    NotLoaded,
    /// The gate holds terms that the ledger lacks, so MySQL has gone back in time.
    ForeignTerms,
    /// The gate has an older version of the terms than the ledger.
    LateTerms,
    /// The line has been given orders that the gate has not heard of yet.
    LateBuyers,
    /// The gate's orders differ from the ledger's.
    WrongBuyers,
}

/// Compares a sale in the ledger with two readings of the gate, one from before the ledger was read and one from after.
/// It takes two because a healthy sale moves in between. In a healthy sale, every order that was settled `before` is in
/// the ledger, and every order in the ledger is in the gate `after`.
pub fn find_fault(before: &LoadedSale, sale: &Sale, after: &LoadedSale) -> Option<Fault> {
    let (settled, recorded) = (before.settled, sale.recorded);
    if before.has_foreign_terms(sale) {
        Some(Fault::ForeignTerms)
    } else if after.terms.version < sale.terms.version {
        Some(Fault::LateTerms)
    } else if (settled.count >= recorded.count && settled != recorded) || after.needs_repair {
        Some(Fault::WrongBuyers)
    } else if recorded.count > after.orders {
        Some(if sale.terms.lined { Fault::LateBuyers } else { Fault::WrongBuyers })
    } else {
        None
    }
}

#[cfg(test)]
mod tests;
