//! What the manual says of one sale, as plainly as it can be put.

use std::collections::VecDeque;

use crate::support::Value;

pub const BUYERS: usize = 8;

#[derive(Clone)]
pub struct Order {
    pub id: String,
    pub status: &'static str,
    /// Of its payment, once it has one.
    pub reference: Option<String>,
    pub code: Value,
    /// Of its last scan, also if that was undone.
    pub redeemed_at: Value,
    /// Whole yuan, of the price of 10.
    pub refunded: u32,
}

impl Order {
    pub fn new(id: String) -> Self {
        Self { id, status: "CONFIRMED", reference: None, code: Value::Null, redeemed_at: Value::Null, refunded: 0 }
    }

    pub fn holds_a_unit(&self) -> bool {
        matches!(self.status, "CONFIRMED" | "PAID" | "REDEEMED")
    }
}

#[derive(Default)]
pub struct Model {
    pub stock: usize,
    pub withheld: usize,
    pub per_buyer: usize,
    pub retries: usize,
    pub has_line: bool,
    pub is_paused: bool,
    pub is_blocked: bool,
    pub is_called_off: bool,
    pub has_left_the_chain: bool,
    pub orders: [Vec<Order>; BUYERS],
    /// Each with its number.
    pub erased: Vec<(usize, Order)>,
    pub line: VecDeque<usize>,
    /// For each buyer who has an entry, whether it has won.
    pub entries: [Option<bool>; BUYERS],
    /// Whether anybody waited when the servers last agreed.
    pub was_lined: bool,
}

impl Model {
    pub fn new(per_buyer: usize, retries: usize, has_line: bool) -> Self {
        Self { stock: 11, withheld: 8, per_buyer, retries, has_line, ..Self::default() }
    }

    pub fn remaining(&self) -> usize {
        let all = self.orders.iter().flatten().chain(self.erased.iter().map(|(_, order)| order));
        self.stock - self.withheld - all.filter(|order| order.holds_a_unit()).count()
    }

    pub fn most_orders(&self) -> usize {
        (self.per_buyer * (1 + self.retries)).min(60)
    }

    /// The outcome of `seckill`, the earlier orders that it lists, and how many are new. `after` is a place among the buyer's.
    pub fn purchase(&self, buyer: usize, quantity: usize, after: Option<usize>) -> (&'static str, Vec<&Order>, usize) {
        let own = &self.orders[buyer];
        let counts = |(place, order): &(usize, &Order)| order.holds_a_unit() || Some(*place) > after;
        let mut counted = Vec::from_iter(own.iter().enumerate().filter(counts).map(|(_, order)| order));
        let new = quantity.saturating_sub(counted.len());
        let is_repeat = new == 0 || after.is_some_and(|after| after + 1 < own.len());
        let outcome = match () {
            () if is_repeat || (own.len() >= self.most_orders() && quantity <= self.per_buyer) => "ALREADY_ORDERED",
            () if self.is_blocked => "NOT_FOUND",
            () if self.is_called_off => "ENDED",
            () if self.is_paused => "PAUSED",
            () if self.remaining() == 0 || !self.line.is_empty() => "SOLD_OUT",
            () if quantity > self.per_buyer || own.len() + new > self.most_orders() => "OVER_LIMIT",
            () if new > self.remaining() => "NOT_ENOUGH",
            () => {
                counted.retain(|order| order.holds_a_unit());
                return ("ACCEPTED", counted, new);
            }
        };
        if outcome == "ALREADY_ORDERED" && counted.is_empty() {
            counted.extend(own.last());
        }
        (outcome, counted, 0)
    }

    /// The outcome of `joinLine`.
    pub fn join(&self, buyer: usize) -> &'static str {
        match () {
            () if !self.orders[buyer].is_empty() => "ALREADY_ORDERED",
            () if self.line.contains(&buyer) => "ALREADY_IN_LINE",
            () if self.is_blocked => "NOT_FOUND",
            () if self.is_called_off => "ENDED",
            () if !self.has_line => "NO_LINE",
            () if self.remaining() > 0 && self.line.is_empty() && !self.is_paused => "ON_SALE",
            () => "JOINED",
        }
    }

    /// Takes the buyer out of the line who is due to get an order.
    pub fn serve(&mut self) -> Option<usize> {
        (self.remaining() > 0 && !self.is_paused && !self.is_blocked).then(|| self.line.pop_front())?
    }

    /// An order's status after an action, and the reason if that is refused. A payment is always repeated under its reference.
    pub fn after(&self, action: &str, order: &Order) -> (&'static str, Option<&'static str>) {
        let refusal = match (action, order.status) {
            ("pay", "CONFIRMED") => return ("PAID", None),
            ("cancel", "CONFIRMED") => return ("CANCELLED", None),
            ("refund", "PAID") => return ("REFUNDED", None),
            ("redeem", "PAID") if !self.is_called_off => return ("REDEEMED", None),
            ("extend" | "replace", "PAID") if !self.is_called_off => None,
            ("undo", "REDEEMED") if order.refunded == 10 => Some("ORDER_REFUNDED"),
            ("undo", "REDEEMED") => return ("PAID", None),
            ("pay", _) if order.reference.is_some() => None,
            ("undo", _) | ("cancel", "CANCELLED") | ("refund", "REFUNDED") => None,
            ("redeem" | "extend" | "replace", "PAID") => Some("SALE_CALLED_OFF"),
            (_, "CANCELLED") => Some(if self.is_called_off { "SALE_CALLED_OFF" } else { "ORDER_CANCELLED" }),
            (_, "CONFIRMED") => Some("ORDER_UNPAID"),
            (_, "PAID") => Some("ORDER_PAID"),
            (_, "REDEEMED") => Some("ALREADY_REDEEMED"),
            (_, "REFUNDED") => Some("ORDER_REFUNDED"),
            _ => Some("ORDER_EXPIRED"),
        };
        (order.status, refusal)
    }

    /// The same for a refund of so much under a new reference, even if the order is used.
    pub fn after_part(&self, amount: u32, order: &Order) -> (&'static str, Option<&'static str>) {
        match (order.status, 10 - order.refunded) {
            (status @ ("REDEEMED" | "REFUNDED"), 0) => (status, Some("ORDER_REFUNDED")),
            (status @ ("PAID" | "REDEEMED"), left) if amount > left => (status, Some("MORE_THAN_IS_LEFT")),
            ("PAID", left) if amount == left => ("REFUNDED", None),
            (status @ ("PAID" | "REDEEMED"), _) => (status, None),
            _ => self.after("refund", order),
        }
    }

    /// Why the buyer cannot be erased, once none of their orders is pending.
    pub fn obstacle(&self, buyer: usize) -> Option<&'static str> {
        let of_order = |order: &Order| match order.status {
            "CONFIRMED" => Some("BUYER_HAS_PAYABLE_ORDER"),
            "PAID" => Some(if self.is_called_off { "BUYER_IS_OWED_REFUND" } else { "BUYER_HAS_USABLE_ORDER" }),
            _ => None,
        };
        self.line.contains(&buyer).then_some("BUYER_IS_WAITING").or(self.orders[buyer].iter().find_map(of_order))
    }
}
