//! How many orders one buyer may have in a sale. They are numbered from 0.

use serde::{Deserialize, Serialize};

use crate::domain::{ids::OrderId, input::Checks, order::Order, reason::Reason};

pub const MOST_PER_BUYER: i32 = 20;
const MOST_RETRIES: i32 = 10;
pub const MOST_ORDERS: i32 = MOST_PER_BUYER + MOST_RETRIES;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    pub per_buyer: i32,
    pub retries: i32,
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

    pub fn most_orders(self) -> i32 {
        self.per_buyer + self.retries
    }

    /// Each number from `per_buyer` on needs another released order, so that no order of arrival lets a buyer hold more.
    pub fn allows(self, number: u8, released: i32) -> bool {
        i32::from(number) < self.per_buyer + released.min(self.retries)
    }

    /// Those of a buyer's orders, oldest first, that no longer count in a purchase that follows `after`.
    pub fn replaced(self, own: &[Order], after: OrderId) -> Vec<OrderId> {
        let released = own.iter().filter(|order| order.id <= after && order.status.has_released_its_unit());
        released.take(self.retries as usize).map(|order| order.id).collect()
    }

    /// The field in which it is below `old`.
    pub fn lowered_field(self, old: Self) -> Option<&'static str> {
        let fields =
            [(self.per_buyer < old.per_buyer, "input.perBuyer"), (self.retries < old.retries, "input.retries")];
        fields.into_iter().find_map(|(is_lower, field)| is_lower.then_some(field))
    }

    pub fn check(self, path: &str, checks: &mut Checks) {
        for (name, value, range) in
            [("perBuyer", self.per_buyer, 1..=MOST_PER_BUYER), ("retries", self.retries, 0..=MOST_RETRIES)]
        {
            let advice = format!("Must be from {} to {}.", range.start(), range.end());
            checks.require(range.contains(&value), &format!("{path}.{name}"), Reason::OutOfRange, advice);
        }
    }
}
