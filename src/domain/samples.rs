//! Values for the property tests to start from.

use chrono::TimeDelta;

use super::{
    catalogue::offer::Deal,
    clock::Time,
    ids::{BuyerId, OrderId, ShopId, VoucherId},
    money::Money,
    order::Admitted,
    sale::{Sale, input::NewSale},
};

pub fn noon() -> Time {
    OrderId(1 << 40).time()
}

pub fn admitted(id: i64, voucher: i64, buyer: impl ToString) -> Admitted {
    Admitted {
        id: OrderId(id),
        voucher: VoucherId(voucher),
        buyer: BuyerId::new(&buyer.to_string()).unwrap(),
        number: 0,
    }
}

pub fn deal(price: i64) -> Deal {
    Deal { shop: ShopId(1), price: Money { amount: price.into(), currency: "CNY".into() }, offer_version: 0 }
}

/// A sale that has been open since long before `noon`, and gives buyers a minute to pay.
pub fn sale(voucher: i64, stock: i32) -> Sale {
    let (begins_at, ends_at) = (Time::UNIX_EPOCH, noon() + TimeDelta::days(1));
    let new = NewSale { stock, begins_at, ends_at, payment_window_seconds: Some(60), ..NewSale::default() };
    new.to_sale(VoucherId(voucher), true, deal(10), begins_at).unwrap()
}
