//! The parameters of /orders.csv, which are the fields of `OrderFilter` and a time zone.

use async_graphql::{InputType, Name, Value};

use super::{OrderStatus, order_filter::OrderFilter};
use crate::{
    domain::zone::Zone,
    graphql::{
        error::{ApiError, Result},
        schema::scalars::DateTime,
    },
};

const NAMES: &str =
    "use voucherId, shopId, buyerId, statuses, paymentReference, updatedSince, from, until, lapsed or timeZone";

#[derive(Default)]
pub struct ExportQuery {
    pub filter: OrderFilter,
    pub time_zone: Option<Zone>,
}

impl ExportQuery {
    pub fn parse(query: &str) -> Result<Self> {
        let mut parsed = Self::default();
        for (name, text) in url::form_urlencoded::parse(query.as_bytes()) {
            let wrong = |advice: &str| ApiError::BadRequest(format!("The parameter {name:.100} is wrong: {advice}."));
            // The + of an offset that was not escaped arrives as a space.
            let (filter, with_plus) = (&mut parsed.filter, text.trim().replace(' ', "+"));
            let time = || {
                DateTime::read(&text.trim().into())
                    .or_else(|_| DateTime::read(&with_plus.as_str().into()))
                    .map_err(wrong)
            };
            let is_repeated = match &*name {
                // An empty value is refused, so that a script whose variable is unset does not export every order.
                _ if text.trim().is_empty() => return Err(wrong("give it a value, or leave it out")),
                "voucherId" => filter.voucher_id.replace(text.trim().into()).is_some(),
                "shopId" => filter.shop_id.replace(text.trim().into()).is_some(),
                "buyerId" => filter.buyer_id.replace(text.into()).is_some(),
                "paymentReference" => filter.payment_reference.replace(text.into()).is_some(),
                "updatedSince" => filter.updated_since.replace(time()?).is_some(),
                "from" => filter.from.replace(time()?).is_some(),
                "until" => filter.until.replace(time()?).is_some(),
                "lapsed" => {
                    let is_lapsed = text.trim().to_lowercase().parse().map_err(|_| wrong("write true or false"))?;
                    filter.lapsed.replace(is_lapsed).is_some()
                }
                "timeZone" => {
                    let zone = Zone::parse(&with_plus).or_else(|| Zone::parse(&text.trim_end().replace(' ', "+")));
                    let zone = zone.ok_or_else(|| {
                        wrong("write an IANA name, such as Asia/Shanghai, or an offset, such as +08:00")
                    })?;
                    parsed.time_zone.replace(zone).is_some()
                }
                "statuses" => {
                    for status in text.split(',').map(|status| Value::Enum(Name::new(status.trim().to_uppercase()))) {
                        let status = OrderStatus::parse(Some(status))
                            .map_err(|_| wrong("write statuses such as PAID,REDEEMED"))?;
                        filter.statuses.get_or_insert_default().push(status);
                    }
                    false
                }
                _ => return Err(wrong(NAMES)),
            };
            if is_repeated {
                return Err(wrong("give it once"));
            }
        }
        Ok(parsed)
    }
}
