//! Which orders a caller asks for, and may have. /orders.csv shares it.

use async_graphql::{ID, InputObject, InputType, Name, Value};

use super::OrderStatus;
use crate::{
    domain::{
        caller::Caller,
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
    /// Orders for this shop's vouchers.
    pub shop_id: Option<ID>,
    /// Orders of this buyer.
    pub buyer_id: Option<ID>,
    /// By default all but REJECTED. PENDING is refused.
    pub statuses: Option<Vec<OrderStatus>>,
    /// Orders that were paid under this reference. In a shop they are of one payment.
    pub payment_reference: Option<String>,
    /// Orders last changed at or after this time.
    pub updated_since: Option<DateTime>,
}

impl OrderFilter {
    /// From a URL's parameters, which have the names of the fields.
    pub fn from_query_string(query: &str) -> Result<Self> {
        let mut filter = Self::default();
        for (name, text) in url::form_urlencoded::parse(query.as_bytes()) {
            let wrong = |advice: &str| ApiError::BadRequest(format!("The parameter {name:.100} is wrong: {advice}."));
            let is_repeated = match &*name {
                // A script whose variable is unset must not export everybody.
                _ if text.trim().is_empty() => return Err(wrong("give it a value, or leave it out")),
                "voucherId" => filter.voucher_id.replace(text.trim().into()).is_some(),
                "shopId" => filter.shop_id.replace(text.trim().into()).is_some(),
                "buyerId" => filter.buyer_id.replace(text.into()).is_some(),
                "paymentReference" => filter.payment_reference.replace(text.into()).is_some(),
                "updatedSince" => {
                    // The + of an offset that was not escaped arrives as a space.
                    let read = |text: &str| DateTime::read(&text.into());
                    let time = read(text.trim()).or_else(|_| read(&text.trim().replace(' ', "+"))).map_err(wrong)?;
                    filter.updated_since.replace(time).is_some()
                }
                "statuses" => {
                    for status in text.split(',').map(|status| Value::Enum(Name::new(status.trim().to_uppercase()))) {
                        let status = OrderStatus::parse(Some(status))
                            .map_err(|_| wrong("write statuses such as PAID,REDEEMED"))?;
                        filter.statuses.get_or_insert_default().push(status);
                    }
                    false
                }
                _ => return Err(wrong("use voucherId, shopId, buyerId, statuses, paymentReference or updatedSince")),
            };
            if is_repeated {
                return Err(wrong("give it once"));
            }
        }
        Ok(filter)
    }

    pub fn for_caller(self, caller: &Caller) -> Result<order::OrderFilter> {
        let shops = match (caller.scope(Right::Handle), self.shop_id.as_ref().map(|id| ShopId::parse(id))) {
            (handled, Some(shop)) if handled.contains(shop) => Shops::Only(vec![shop]),
            (handled, None) if !handled.is_empty() => handled,
            _ => return Err(Right::Handle.into()),
        };
        self.within(shops)
    }

    pub fn within(self, shops: Shops) -> Result<order::OrderFilter> {
        if self.statuses.iter().flatten().any(|status| *status == OrderStatus::Pending) {
            return Err(ApiError::BadRequest("PENDING orders are not in MySQL yet, and cannot be listed.".into()));
        }
        Ok(order::OrderFilter {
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
