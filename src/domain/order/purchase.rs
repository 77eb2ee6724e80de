//! What a buyer asks for in a purchase, and what comes of it. lua/gate/admit.lua decides the same way in the gate.

use std::sync::Arc;

use super::Order;
use crate::domain::{
    caller::Caller,
    clock::Time,
    error::{Error, Result},
    ids::OrderId,
    input::Checks,
    reason::Reason,
    sale::{Closed, Terms, limit::MOST_ORDERS},
};

/// One purchase. It says how many orders the buyer wants to have in all, and not how many to add, so it is idempotent.
///
/// For example, Ann bought two and paid for neither, so both expired. To try again she sends a `quantity` of 2, with
/// her last order as `after`. `replaced` is then 2 and `total` is 4, so she gets two new orders if the sale allows
/// retries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ask {
    pub quantity: u8,
    /// The buyer's latest order, as far as the buyer knows. Once the buyer has a later order, this ask makes no new
    /// ones.
    pub after: Option<OrderId>,
    /// How many orders up to `after` have given their unit back, and so do not count towards `quantity`. A release is
    /// final, so the gate need not know which orders they are.
    pub replaced: u8,
    /// Whether the buyer waits until MySQL has the orders.
    pub waits: bool,
}

impl Ask {
    pub const ONE: Self = Self { quantity: 1, after: None, replaced: 0, waits: false };

    pub fn new(quantity: i32, after: Option<OrderId>, replaced: usize, waits: bool) -> Result<Self> {
        let mut checks = Checks::default();
        checks.require(quantity >= 1, "quantity", Reason::OutOfRange, "`quantity` must be at least 1.");
        // Every quantity above `MOST_ORDERS` gets the same answer, so it is capped to fit a byte.
        let quantity = quantity.min(MOST_ORDERS + 1) as u8;
        checks.finish().map(|()| Self { quantity, after, replaced: replaced as u8, waits })
    }

    /// How many orders the buyer should have afterwards, including the replaced ones.
    pub fn total(self) -> usize {
        usize::from(self.quantity + self.replaced)
    }

    /// The error for a purchase that ran into an erasure of its buyer. The erasure takes away the earlier orders that
    /// the ask has counted on.
    pub fn overtaken() -> Error {
        Error::unavailable("The purchase", "the buyer's orders have changed meanwhile")
    }

    /// Gives the numbers of the orders to make, all or none, or else the reason for the refusal. `sold` counts all the
    /// sale's orders, released ones too, and `own` holds the buyer's.
    pub fn decide(
        self,
        terms: &Terms,
        caller: &Caller,
        now: Time,
        sold: i64,
        own: &[Order],
    ) -> Result<Vec<u8>, Outcome> {
        let missing = self.total().saturating_sub(own.len());
        let orders_left = (terms.limit.most_orders() as usize).saturating_sub(own.len());
        let is_too_many = i32::from(self.quantity) > terms.limit.per_buyer;
        let has_later = self.after.is_some_and(|after| own.iter().any(|order| order.id > after));
        match terms.closed_to(caller, now, sold) {
            _ if missing == 0 || has_later || (orders_left == 0 && !is_too_many) => Err(Outcome::AlreadyOrdered),
            Some(closed) => Err(Outcome::Closed(closed)),
            None if is_too_many || missing > orders_left => Err(Outcome::OverLimit),
            None if missing as i64 > terms.remaining(now, sold) => Err(Outcome::NotEnough),
            None => {
                Ok((0..=u8::MAX).filter(|number| own.iter().all(|it| it.number != *number)).take(missing).collect())
            }
        }
    }
}

/// How a purchase ended. If several outcomes apply, the first in this list is given.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Outcome {
    AlreadyOrdered,
    #[strum(transparent)]
    Closed(Closed),
    /// The buyer asks for more than the sale allows one buyer.
    OverLimit,
    /// Some units are left, but fewer than the buyer asks for.
    NotEnough,
    Accepted,
}

impl Outcome {
    pub fn all() -> impl Iterator<Item = Self> {
        let closed = <Closed as strum::IntoEnumIterator>::iter().map(Self::Closed);
        closed.chain([Self::AlreadyOrdered, Self::OverLimit, Self::NotEnough, Self::Accepted])
    }
}

/// The result of one purchase.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub outcome: Outcome,
    /// All the buyer's orders in the sale, oldest first.
    pub orders: Vec<Own>,
}

/// One of the buyer's own orders, either in full or as an id.
#[derive(Clone, Debug)]
pub enum Own {
    AtHand(Arc<Order>),
    /// An earlier order, of which the gate knows only the id.
    Unread(OrderId),
}

impl Own {
    pub fn id(&self) -> OrderId {
        match self {
            Self::AtHand(order) => order.id,
            Self::Unread(id) => *id,
        }
    }

    pub fn at_hand(&self) -> Option<&Arc<Order>> {
        if let Self::AtHand(order) = self { Some(order) } else { None }
    }
}

impl Attempt {
    pub fn new(outcome: Outcome, orders: impl IntoIterator<Item = Order>) -> Self {
        Self { outcome, orders: orders.into_iter().map(|order| Own::AtHand(order.into())).collect() }
    }

    /// Whether an answer with this outcome shows the order. ACCEPTED shows only orders that hold a unit, whether they
    /// have been paid or not.
    pub fn shows(outcome: Outcome, order: &Order) -> bool {
        outcome != Outcome::Accepted || !order.status.has_released_its_unit()
    }

    /// Removes from the answer the `replaced` orders, and those that `shows` hides. ALREADY_ORDERED always names an
    /// order, so a buyer who has used up all tries is shown the last one.
    pub fn leave_out(&mut self, replaced: &[OrderId]) {
        let is_shown = |outcome, own: &Own| own.at_hand().is_none_or(|order| Self::shows(outcome, order));
        // Another request can cancel a new order while its winner still waits for the answer. The winner then hears
        // ALREADY_ORDERED, as a repeat would.
        if self.outcome == Outcome::Accepted && !self.orders.iter().any(|own| is_shown(Outcome::Accepted, own)) {
            self.outcome = Outcome::AlreadyOrdered;
        }
        let (outcome, last) = (self.outcome, self.orders.last().cloned());
        self.orders.retain(|own| is_shown(outcome, own) && !replaced.contains(&own.id()));
        if self.orders.is_empty() && outcome == Outcome::AlreadyOrdered {
            self.orders.extend(last);
        }
    }
}

impl From<Closed> for Attempt {
    fn from(closed: Closed) -> Self {
        Self::new(Outcome::Closed(closed), [])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        order::Status,
        samples::{admitted, noon, sale},
    };

    #[test]
    fn a_win_that_was_given_up_before_its_answer_is_never_accepted_without_an_order() {
        let order = |number, status| Order { status, ..admitted(number, 1, "ann").confirmed(&sale(1, 9), noon()) };
        let answer = |orders: Vec<Order>| {
            let mut attempt = Attempt::new(Outcome::Accepted, orders);
            attempt.leave_out(&[]);
            (attempt.outcome, attempt.orders.len())
        };
        assert_eq!(answer(vec![order(1, Status::Cancelled), order(2, Status::Confirmed)]), (Outcome::Accepted, 1));
        assert_eq!(answer(vec![order(1, Status::Cancelled)]), (Outcome::AlreadyOrdered, 1));
    }
}
