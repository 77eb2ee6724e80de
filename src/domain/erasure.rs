//! Erasing a buyer: what stands in the way, and how the id is found in text.

use std::collections::BTreeMap;

use super::{
    clock::Time,
    error::{UserError, UserErrorCode},
    ids::{BuyerId, OrderId, VoucherId},
    order::{
        Admitted, Order, Status,
        transition::{Action, Circumstances, transition},
    },
    reason::Reason,
};

/// An erasure that is under way. Whatever the buyer does after `at` counts as a new buyer's, and is not erased.
pub struct Erasure {
    pub buyer: BuyerId,
    pub alias: BuyerId,
    pub at: Time,
    /// The orders that have been given the alias, including rejected ones.
    pub orders: BTreeMap<OrderId, Order>,
}

/// Why a buyer cannot be erased yet. The messages never hold the buyer's id, since they are logged.
pub enum Obstacle {
    Pending(OrderId),
    Payable(OrderId),
    Usable(OrderId),
    /// The order was paid, and its sale has been called off.
    OwedRefund(OrderId),
    /// The buyer waits in this sale's line.
    Waiting(VoucherId),
}

impl Obstacle {
    /// The obstacle that this order is, if any. It tries a payment and a scan on a copy of the order, so that its
    /// answer cannot disagree with a real payment or scan.
    pub fn of(order: &Order, circumstances: Circumstances) -> Option<Self> {
        let refusal = |action| transition(order.clone(), &action, circumstances).user_error.map(|error| error.reason);
        // No real reference or key is empty, so neither trial is taken for a repeat.
        let by = order.buyer.clone();
        let payment = Action::Pay { reference: String::new(), is_by_manager: false, amount: None, by: by.clone() };
        let scan = Action::Redeem { code: None, key: String::new(), by, shop: order.deal.as_ref()?.shop };
        match (refusal(payment), refusal(scan)) {
            (None, _) => Some(Self::Payable(order.id)),
            (_, None | Some(Reason::NotYetUsable)) => Some(Self::Usable(order.id)),
            _ if order.status == Status::Paid && circumstances.is_called_off => Some(Self::OwedRefund(order.id)),
            _ => None,
        }
    }
}

impl From<Obstacle> for UserError {
    fn from(obstacle: Obstacle) -> Self {
        use {Obstacle::*, Reason::*};

        let (reason, id, message) = match obstacle {
            Pending(id) => (BuyerHasPendingOrder, id.0, format!("Order {id} is still pending.")),
            Payable(id) => (BuyerHasPayableOrder, id.0, format!("Order {id} can still be paid.")),
            Usable(id) => (BuyerHasUsableOrder, id.0, format!("The code of order {id} can still be used.")),
            OwedRefund(id) => {
                (BuyerIsOwedRefund, id.0, format!("Order {id} must be refunded, since its sale was called off."))
            }
            Waiting(id) => (BuyerIsWaiting, id.0, format!("The buyer waits in the line of voucher {id}.")),
        };
        UserErrorCode::WrongState.at("buyerId", reason, message).about(id)
    }
}

impl Erasure {
    /// The orders that were not rejected, which are the ones that the gate may have.
    pub fn confirmed(&self) -> Vec<Admitted> {
        self.orders.values().filter(|order| order.status != Status::Rejected).map(Order::admitted).collect()
    }

    /// Replaces the buyer's id with the alias in bytes of unknown format. The id is found both plain and as JSON
    /// escapes it, but not as part of a longer word.
    pub fn redact(&self, bytes: &[u8]) -> Vec<u8> {
        let json = serde_json::json!(self.buyer).to_string();
        let escaped = &json[1..json.len() - 1];
        let spellings = [self.buyer.as_str(), escaped, &escaped.replace('/', "\\/")];
        let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| !byte.is_ascii_alphanumeric());
        let (mut redacted, mut rest) = (Vec::new(), bytes);
        while let [first, others @ ..] = rest {
            let mut after = spellings.iter().filter_map(|spelling| rest.strip_prefix(spelling.as_bytes()));
            match after.find(|after| is_edge(redacted.last()) && is_edge(after.first())) {
                Some(after) => {
                    redacted.extend(self.alias.as_str().bytes());
                    rest = after;
                }
                None => {
                    redacted.push(*first);
                    rest = others;
                }
            }
        }
        redacted
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_id_is_found_in_each_spelling_and_not_inside_another() {
        let [buyer, alias] = [r#"a/"n"#, "X"].map(|text| BuyerId::new(text).unwrap());
        let erasure = Erasure { buyer, alias, at: Time::default(), orders: BTreeMap::new() };
        assert_eq!(erasure.redact(br#"a/"n 1:a/\"n,a\/\"n ba/"n a/"na"#), br#"X 1:X,X ba/"n a/"na"#);
    }
}
