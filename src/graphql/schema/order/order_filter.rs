//! The filter of a list of orders, narrowed to the shops that the caller may see. /orders.csv uses it too.

use std::ops::Range;

use async_graphql::{ID, InputObject};

use super::OrderStatus;
use crate::{
    domain::{
        caller::Caller,
        clock::Time,
        ids::{ShopId, VoucherId},
        order,
        rights::{Right, Shops},
    },
    graphql::{
        error::{ApiError, Result},
        schema::scalars::DateTime,
    },
};

/// An order must match every field that is given.
#[derive(Default, InputObject)]
pub struct OrderFilter {
    /// Orders for this voucher.
    pub voucher_id: Option<ID>,
    /// Orders for this shop's vouchers, and orders that this shop has scanned as a branch.
    pub shop_id: Option<ID>,
    /// Orders of this buyer.
    pub buyer_id: Option<ID>,
    /// Orders in one of these statuses. By default all but REJECTED. PENDING is refused.
    pub statuses: Option<Vec<OrderStatus>>,
    /// Orders that were paid under this reference, and those for which a payment under it was refused.
    pub payment_reference: Option<String>,
    /// Orders last changed at or after this time.
    pub updated_since: Option<DateTime>,
    /// The first moment of a period. It selects the orders that `salesReport` counts: those that were confirmed, paid,
    /// redeemed or refunded in the period, or had a scan undone in it.
    pub from: Option<DateTime>,
    /// The first moment after the period. Either end can be left open.
    pub until: Option<DateTime>,
    /// True gives the PAID orders whose code can never be used, which are the ones to refund. False gives all others.
    pub lapsed: Option<bool>,
}

/// Checks the ends of a period. `salesReport` uses this too, so that a report and a list of orders agree.
pub fn period(from: Time, until: Time) -> Result<Range<Time>> {
    if until < from {
        return Err(ApiError::BadRequest("`until` must not be before `from`.".into()));
    }
    Ok(from..until)
}

impl OrderFilter {
    /// The filter, limited to the shops whose orders the caller may inspect.
    pub fn for_caller(self, caller: &Caller) -> Result<order::OrderFilter> {
        let shops = match (caller.scope(Right::Inspect), self.shop_id.as_ref().map(|id| ShopId::parse(id))) {
            (handled, Some(shop)) if handled.contains(shop) => Shops::Only(vec![shop]),
            (handled, None) if !handled.is_empty() => handled,
            _ => return Err(Right::Inspect.into()),
        };
        self.within(shops)
    }

    /// The filter, limited to `shops`. It checks no rights.
    pub fn within(self, shops: Shops) -> Result<order::OrderFilter> {
        if self.statuses.iter().flatten().any(|status| *status == OrderStatus::Pending) {
            return Err(ApiError::BadRequest("PENDING orders are not in MySQL yet, and cannot be listed.".into()));
        }
        let (from, until) = (self.from.map(|time| time.0), self.until.map(|time| time.0));
        let period = from.or(until).map(|_| period(from.unwrap_or(Time::MIN_UTC), until.unwrap_or(Time::MAX_UTC)));
        Ok(order::OrderFilter {
            period: period.transpose()?,
            lapsed: self.lapsed,
            needs_voucher: false,
            shops,
            voucher: self.voucher_id.map(|id| VoucherId::parse(&id)),
            buyer: self.buyer_id.map(|id| id.0),
            statuses: self.statuses.map(|statuses| statuses.into_iter().map(Into::into).collect()),
            payment_reference: self.payment_reference,
            updated_since: self.updated_since.map(|time| time.0),
        })
    }
}
