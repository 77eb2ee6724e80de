//! An order and its states. The submodules hold the rules by which an order is made and changed.

pub mod amendment;
pub mod books;
pub mod code;
pub mod event;
pub mod journal;
pub mod news;
pub mod purchase;
pub mod transition;
pub mod uptime;
pub mod verdict;

use std::ops::Range;

use chrono::{SubsecRound, TimeDelta};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use strum::{EnumIter, EnumString, IntoStaticStr};

use self::code::Code;
use super::{
    catalogue::offer::Deal,
    clock::Time,
    ids::{BuyerId, OrderId, ShopId, VoucherId},
    rights::Shops,
    sale::Sale,
};

/// A buyer's win, before the ledger has decided on it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Admitted {
    pub id: OrderId,
    pub voucher: VoucherId,
    pub buyer: BuyerId,
    /// The order's place among the buyer's orders in the sale, from 0.
    pub number: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, EnumString, IntoStaticStr, Serialize, Deserialize)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    /// The gate has admitted the order, and the ledger has not decided on it yet.
    Pending,
    Confirmed,
    Paid,
    Redeemed,
    Cancelled,
    Expired,
    Refunded,
    Rejected,
}

impl Status {
    pub fn has_released_its_unit(self) -> bool {
        matches!(self, Self::Cancelled | Self::Expired | Self::Refunded)
    }
}

/// Why the ledger rejected an order that the gate had admitted. The `verdict` module has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, Serialize, Deserialize)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Rejection {
    SoldOut,
    Duplicate,
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub id: OrderId,
    pub voucher: VoucherId,
    pub buyer: BuyerId,
    /// The order's place among the buyer's orders in the sale, from 0. The ledger does not keep it for a rejected
    /// order.
    pub number: u8,
    pub status: Status,
    /// The shop, price and offer that the order was sold under. `None` while it is pending, and if it is rejected.
    pub deal: Option<Deal>,
    /// When the order was admitted.
    pub created_at: Time,
    pub updated_at: Time,
    pub confirmed_at: Option<Time>,
    /// The deadline for payment. `None` if the order has none, as when the voucher is free.
    pub pay_by: Option<Time>,
    /// The code that the buyer shows at the till. It is made on payment, or on confirmation if the voucher is free.
    pub code: Option<Code>,
    pub payment: Option<Receipt>,
    pub scan: Option<Scan>,
    pub rejection: Option<Rejection>,
    /// The sum of its refunds, in the deal's currency.
    pub refunded: Decimal,
    /// The end of validity that the latest extension of this one order gave. Extensions of all a voucher's orders are
    /// kept with the voucher.
    pub extended_until: Option<Time>,
}

/// An order's payment. `reference` is the caller's name for the payment, by which a repeat is recognised.
#[derive(Clone, Debug, PartialEq)]
pub struct Receipt {
    pub at: Time,
    pub reference: String,
}

/// The use of a code in a shop. Each shop's tills make up their own idempotency keys, so a scan is a repeat only if
/// both `shop` and `key` match.
#[derive(Clone, Debug, PartialEq)]
pub struct Scan {
    pub at: Time,
    pub shop: ShopId,
    pub key: String,
    /// Who scanned the code. Earlier releases did not always keep this.
    pub by: Option<BuyerId>,
}

impl Scan {
    /// Whether the scan was made at `time`. A time cut to milliseconds matches too, since JavaScript's Date keeps no
    /// more.
    pub fn was_at(&self, time: Time) -> bool {
        self.at == time || self.at.trunc_subsecs(3) == time
    }
}

impl Admitted {
    pub fn pending(self) -> Order {
        Order {
            id: self.id,
            voucher: self.voucher,
            buyer: self.buyer,
            number: self.number,
            status: Status::Pending,
            deal: None,
            created_at: self.id.time(),
            updated_at: self.id.time(),
            confirmed_at: None,
            pay_by: None,
            code: None,
            payment: None,
            scan: None,
            rejection: None,
            refunded: Decimal::ZERO,
            extended_until: None,
        }
    }

    /// The order as the ledger confirms it. The payment window starts at `now`, and not at the admission, so that a
    /// backlog cannot use it up.
    pub fn confirmed(self, sale: &Sale, now: Time) -> Order {
        let pending = self.pending();
        let now = now.max(pending.created_at);
        let window = sale.payment_window_seconds.filter(|_| !sale.deal.is_free());
        Order {
            status: Status::Confirmed,
            updated_at: now,
            confirmed_at: Some(now),
            pay_by: window.map(|seconds| now + TimeDelta::seconds(seconds.into())),
            code: sale.deal.is_free().then(Code::random),
            deal: Some(sale.deal.clone()),
            ..pending
        }
    }

    pub fn rejected(self, reason: Rejection, now: Time) -> Order {
        Order { status: Status::Rejected, updated_at: now, rejection: Some(reason), ..self.pending() }
    }
}

impl Order {
    pub fn admitted(&self) -> Admitted {
        Admitted { id: self.id, voucher: self.voucher, buyer: self.buyer.clone(), number: self.number }
    }

    pub fn is_pending(&self) -> bool {
        self.status == Status::Pending
    }

    /// A key that sorts the states of one order by age. The status alone would not do, since a scan can be undone.
    fn progress(&self) -> (bool, Time) {
        (self.status != Status::Pending, self.updated_at)
    }

    pub fn is_later_than(&self, other: &Self) -> bool {
        self.progress() > other.progress()
    }

    /// Whether the order has a price, and all of it has been refunded.
    pub fn is_fully_refunded(&self) -> bool {
        self.deal.as_ref().is_some_and(|deal| !deal.is_free() && self.refunded >= deal.price.amount)
    }

    pub fn refunded_at(&self) -> Option<Time> {
        (self.status == Status::Refunded).then_some(self.updated_at)
    }

    /// The states that the order has been in since `seen`, ending with the present one.
    pub fn states_after(&self, seen: &Self) -> Vec<Order> {
        let unused = Order { scan: None, refunded: Decimal::ZERO, extended_until: None, ..self.clone() };
        let confirmed = self.confirmed_at.map(|updated_at| Order {
            status: Status::Confirmed,
            updated_at,
            code: self.code.clone().filter(|_| self.payment.is_none()),
            payment: None,
            ..unused.clone()
        });
        let paid =
            self.payment.as_ref().map(|payment| Order { status: Status::Paid, updated_at: payment.at, ..unused });
        let earlier = confirmed.into_iter().chain(paid).filter(|state| self.is_later_than(state));
        earlier.chain([self.clone()]).filter(|state| state.is_later_than(seen)).collect()
    }
}

/// Which orders a list holds. With `updated_since`, an order's rank in the page is the time of its last change.
pub struct OrderFilter {
    /// Matches the orders of these shops, and other shops' orders that were scanned in them.
    pub shops: Shops,
    pub voucher: Option<VoucherId>,
    pub buyer: Option<String>,
    /// `None` is every status but REJECTED.
    pub statuses: Option<Vec<Status>>,
    /// Matches the reference of an order's payment, or of a payment that was refused.
    pub payment_reference: Option<String>,
    pub updated_since: Option<Time>,
    /// Matches the orders that the report of this period counts.
    pub period: Option<Range<Time>>,
    /// Matches by whether an order has lapsed: it is PAID, and its code can never be used.
    pub lapsed: Option<bool>,
    /// Leaves out a REJECTED order whose voucher has been deleted.
    pub needs_voucher: bool,
}
