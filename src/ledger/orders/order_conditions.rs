//! A filter of orders as SQL.

use strum::IntoEnumIterator;

use super::holdings::Holdings;
use crate::{
    domain::{
        order::{OrderFilter, Status},
        rights::Shops,
    },
    mysql::{
        literals::{list, time},
        prelude::*,
    },
};

pub struct Conditions {
    /// `None` for all vouchers.
    pub of_vouchers: Option<String>,
    /// All but the status, so it fits `rejected_orders` too.
    pub common: String,
    /// Those that `orders` can hold, in quotes.
    pub statuses: Vec<String>,
    pub of_statuses: String,
    pub wants_rejected: bool,
}

impl Conditions {
    pub async fn of(filter: &OrderFilter, session: &mut Session) -> Result<Self> {
        let mut vouchers = match &filter.shops {
            Shops::All => filter.voucher.map(|voucher| vec![voucher]),
            Shops::Only(shops) => Some(Holdings::of(session, shops).await?.own),
        };
        vouchers.iter_mut().for_each(|all| all.retain(|it| filter.voucher.is_none_or(|wanted| wanted == *it)));
        let of_vouchers = vouchers.map(|vouchers| format!("voucher_id IN ({})", list(&vouchers)));
        let hex = |text: &String| base16ct::lower::encode_string(text.as_bytes());
        let is_wanted = |status: &Status| filter.statuses.as_ref().is_none_or(|wanted| wanted.contains(status));
        let wants_rejected =
            filter.statuses.is_some() && is_wanted(&Status::Rejected) && filter.payment_reference.is_none();
        let common = [
            (wants_rejected && filter.needs_voucher)
                .then(|| "(SELECT TRUE FROM vouchers WHERE vouchers.id = voucher_id)".into()),
            of_vouchers.clone().or(Some("TRUE".into())),
            filter.buyer.as_ref().map(|buyer| format!("buyer_id = X'{}'", hex(buyer))),
            filter.payment_reference.as_ref().map(|reference| format!("payment_reference = X'{}'", hex(reference))),
            filter.updated_since.map(|since| format!("updated_at >= {}", time(since))),
        ];

        let stored = Status::iter().filter(|status| !matches!(status, Status::Pending | Status::Rejected));
        let statuses: Vec<_> = stored.filter(is_wanted).map(|status| format!("'{}'", <&str>::from(status))).collect();
        Ok(Self {
            common: Vec::from_iter(common.into_iter().flatten()).join(" AND "),
            of_vouchers,
            of_statuses: filter.statuses.as_ref().map_or("TRUE".into(), |_| format!("status IN ({})", list(&statuses))),
            statuses,
            wants_rejected,
        })
    }
}
