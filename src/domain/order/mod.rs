//! Orders.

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
    /// Its place among the buyer's orders in the sale, from 0.
    pub number: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, EnumString, IntoStaticStr, Serialize, Deserialize)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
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
    /// The ledger does not keep that of a rejected order.
    pub number: u8,
    pub status: Status,
    /// `None` while pending, and when rejected.
    pub deal: Option<Deal>,
    /// When it was admitted.
    pub created_at: Time,
    pub updated_at: Time,
    pub confirmed_at: Option<Time>,
    pub pay_by: Option<Time>,
    pub code: Option<Code>,
    pub payment: Option<Receipt>,
    pub scan: Option<Scan>,
    pub rejection: Option<Rejection>,
    /// The sum of its refunds, in the deal's currency.
    pub refunded: Decimal,
    /// The latest time that its code has been given by an extension of this order alone.
    pub extended_until: Option<Time>,
}

/// When an order was paid, and the caller's name for it, by which a repeat is recognised.
#[derive(Clone, Debug, PartialEq)]
pub struct Receipt {
    pub at: Time,
    pub reference: String,
}

/// The use of a code. Each shop's tills make up their own keys, so a repeat has the same of both.
#[derive(Clone, Debug, PartialEq)]
pub struct Scan {
    pub at: Time,
    pub shop: ShopId,
    pub key: String,
    /// Earlier releases did not always keep it.
    pub by: Option<BuyerId>,
}

impl Scan {
    /// JavaScript's Date keeps only milliseconds.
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

    /// The payment window starts now, so that a backlog cannot use it up.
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

    /// Rises with every change. The status does not, since a scan can be undone.
    fn progress(&self) -> (bool, Time) {
        (self.status != Status::Pending, self.updated_at)
    }

    pub fn is_later_than(&self, other: &Self) -> bool {
        self.progress() > other.progress()
    }

    /// Whether money was paid for it, and all of that has been refunded.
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

/// With `updated_since`, an order's rank in the page is the time of its last change.
pub struct OrderFilter {
    /// Their own orders, and those that were scanned there.
    pub shops: Shops,
    pub voucher: Option<VoucherId>,
    pub buyer: Option<String>,
    /// `None` is every status but REJECTED.
    pub statuses: Option<Vec<Status>>,
    /// Of its payment, or of one that was refused.
    pub payment_reference: Option<String>,
    pub updated_since: Option<Time>,
    /// Those behind the report of that period.
    pub period: Option<Range<Time>>,
    /// Whether it is PAID, with a code that can never be used.
    pub lapsed: Option<bool>,
    /// Leaves out a REJECTED order whose voucher has been deleted.
    pub needs_voucher: bool,
}
