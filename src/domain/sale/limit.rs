//! How many orders one buyer may have in a sale. They are numbered from 0.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::domain::{
    ids::OrderId,
    input::Checks,
    order::{Order, Status},
};

/// The highest `per_buyer` that a sale can have.
pub const MOST_PER_BUYER: i32 = 20;
const MOST_RETRIES: i32 = 10;
/// The most orders of one buyer in any sale. lua/lib/terms.lua has the same number.
pub const MOST_ORDERS: i32 = 60;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    /// How many units one buyer may hold at a time.
    pub per_buyer: i32,
    /// How many times a buyer may order each of those units again after giving it back.
    pub retries: i32,
}

/// What a buyer's own orders leave them in a sale, whatever its stock and state.
pub struct Allowance {
    /// The buyer's orders that hold a unit.
    pub held: i32,
    /// How many more units the buyer may ask for now.
    pub more: i32,
    /// How many more orders the buyer can ever make.
    pub orders_left: i32,
    pub latest: Option<OrderId>,
}

impl Default for Limit {
    fn default() -> Self {
        Self { per_buyer: 1, retries: 0 }
    }
}

impl Limit {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// How many orders one buyer can ever make in the sale, including those that have given their unit back.
    pub fn most_orders(self) -> i32 {
        (self.per_buyer * (1 + self.retries)).min(MOST_ORDERS)
    }

    /// Whether a buyer with `released` released orders may have an order with this number. With a `per_buyer` of 2 and
    /// one retry, numbers 0 and 1 are always allowed, 2 needs one released order, and 3 needs two. So a buyer never
    /// holds more than 2 units, in whatever sequence the orders reach the ledger.
    pub fn allows(self, number: u8, released: i32) -> bool {
        i32::from(number) < (self.per_buyer + released).min(self.most_orders())
    }

    /// What the limit leaves a buyer who has these orders.
    pub fn allowance(self, own: &[Arc<Order>]) -> Allowance {
        let own = || own.iter().filter(|order| order.status != Status::Rejected);
        let held = own().filter(|order| !order.status.has_released_its_unit()).count() as i32;
        let orders_left = (self.most_orders() - own().count() as i32).max(0);
        let more = (self.per_buyer - held).clamp(0, orders_left);
        Allowance { held, more, orders_left, latest: own().map(|order| order.id).max() }
    }

    /// The input field in which this limit is lower than `old`, if there is one.
    pub fn lowered_field(self, old: Self) -> Option<&'static str> {
        let fields =
            [(self.per_buyer < old.per_buyer, "input.perBuyer"), (self.retries < old.retries, "input.retries")];
        fields.into_iter().find_map(|(is_lower, field)| is_lower.then_some(field))
    }

    pub fn check(self, path: &str, checks: &mut Checks) {
        checks.within(&format!("{path}.perBuyer"), self.per_buyer, 1..=MOST_PER_BUYER);
        checks.within(&format!("{path}.retries"), self.retries, 0..=MOST_RETRIES);
    }
}
