//! What one process tells the others about orders that it has changed.

use chrono::serde::{ts_microseconds, ts_microseconds_option};
use serde::{Deserialize, Serialize};

use super::{Admitted, Order, Status};
use crate::domain::{
    catalogue::offer::Deal,
    clock::Time,
    ids::{BuyerId, OrderId, VoucherId},
};

/// One message that a process publishes through Redis.
#[derive(Default, Serialize, Deserialize)]
pub struct News {
    /// The ids of orders that have changed. Whoever watches one of them must read it again.
    pub changed: Vec<OrderId>,
    /// Orders that a buyer is waiting for, in full, so that the answer needs no read.
    pub confirmed: Vec<Confirmation>,
}

/// A newly confirmed order. Its JSON is a list, since a busy sale sends thousands a second.
#[derive(Serialize, Deserialize)]
pub struct Confirmation(
    OrderId,
    VoucherId,
    BuyerId,
    u8,
    #[serde(with = "ts_microseconds")] Time,
    #[serde(with = "ts_microseconds_option")] Option<Time>,
    Deal,
);

impl News {
    pub fn of_changes(changed: Vec<OrderId>) -> Self {
        Self { changed, confirmed: Vec::new() }
    }

    /// Adds a newly decided order that a buyer may be waiting for. An order with a code is sent only as its id, so that
    /// no code ever reaches Redis. So is a rejected order.
    pub fn add_awaited(&mut self, order: Order) {
        match order {
            Order { id, voucher, buyer, number, updated_at, pay_by, deal: Some(deal), code: None, .. } => {
                self.confirmed.push(Confirmation(id, voucher, buyer, number, updated_at, pay_by, deal))
            }
            other => self.changed.push(other.id),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.confirmed.is_empty()
    }
}

impl From<Confirmation> for Order {
    fn from(Confirmation(id, voucher, buyer, number, at, pay_by, deal): Confirmation) -> Self {
        let pending = Admitted { id, voucher, buyer, number }.pending();
        Self { status: Status::Confirmed, updated_at: at, confirmed_at: Some(at), pay_by, deal: Some(deal), ..pending }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        order::Rejection,
        sale::Sale,
        samples::{admitted, deal, noon, sale},
    };

    #[test]
    fn a_confirmation_arrives_whole_and_a_code_stays_behind() {
        let priced = Admitted { number: 2, ..admitted(1, 1, "ann") }.confirmed(&sale(1, 9), noon());
        let free = admitted(2, 1, "bob").confirmed(&Sale { deal: deal(0), ..sale(1, 9) }, noon());
        let mut news = News::default();
        for order in [priced.clone(), free, admitted(3, 1, "cy").rejected(Rejection::SoldOut, noon())] {
            news.add_awaited(order);
        }
        let heard: News = serde_json::from_str(&serde_json::to_string(&news).unwrap()).unwrap();
        assert_eq!(heard.changed, [OrderId(2), OrderId(3)]);
        assert_eq!(Vec::from_iter(heard.confirmed.into_iter().map(Order::from)), [priced]);
    }
}
