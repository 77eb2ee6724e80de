//! Values for the property tests to start from.

use chrono::TimeDelta;

use super::{
    clock::Time,
    ids::{BuyerId, OrderId, VoucherId},
    order::Admitted,
    sale::{Sale, Tally, Terms},
};

pub fn noon() -> Time {
    OrderId(1 << 40).time()
}

pub fn admitted(id: i64, voucher: i64, buyer: impl ToString) -> Admitted {
    Admitted { id: OrderId(id), voucher: VoucherId(voucher), buyer: BuyerId::new(&buyer.to_string()).unwrap() }
}

/// Open since long before noon, with a minute to pay.
pub fn sale(voucher: i64, stock: i32) -> Sale {
    let (begins_at, ends_at) = (Time::UNIX_EPOCH, noon() + TimeDelta::days(1));
    Sale {
        voucher: VoucherId(voucher),
        terms: Terms { version: 1, stock, released: 0, begins_at, ends_at, paused: false, listed: true },
        recorded: Tally::default(),
        rejected: 0,
        payment_window_seconds: Some(60),
        free: false,
        was_open: false,
        changed_at: begins_at,
        retired: false,
        cut_off: None,
        pause_decided_at: None,
    }
}
