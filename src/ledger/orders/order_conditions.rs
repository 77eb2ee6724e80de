//! Turns an `OrderFilter` into pieces of SQL, from which order lists and exports build their queries.

use std::ops::Range;

use strum::IntoEnumIterator;

use super::{
    holdings::Holdings,
    journal::{self, IS_DATED_UNDO, IS_REFUND},
    lapsed,
};
use crate::{
    domain::{
        clock::Time,
        ids::{ShopId, VoucherId},
        order::{OrderFilter, Status},
        rights::Shops,
    },
    mysql::{
        literals::{bytes, during, list, time},
        prelude::*,
    },
};

/// A filter of orders as SQL. It can match two groups of orders: all the orders of the **wanted vouchers**, such as a
/// manager's own, and the orders of other shops' vouchers that were scanned at the filter's shops (`at_branches`).
pub struct Conditions {
    /// The condition that an order is of a wanted voucher, wherever it was used. `None` if all vouchers are wanted.
    pub of_vouchers: Option<String>,
    /// The wanted vouchers as a list. It is also empty if all are wanted, so check `of_vouchers` first.
    pub vouchers: Vec<VoucherId>,
    /// The sources that yield the wanted vouchers' orders sorted by id. `None` if no index does, so that MySQL must
    /// sort.
    pub by_id: Option<Vec<Source>>,
    /// If the filter has a period, an order of a wanted voucher must be in one of these sources. Otherwise it is empty.
    pub in_period: Vec<Source>,
    /// If the filter has a payment reference, an order must be in one of these sources. Otherwise it is empty.
    pub by_reference: Vec<Source>,
    /// The sources of the second group: orders of other shops' vouchers that were scanned at the filter's shops.
    pub at_branches: Vec<Source>,
    /// The conditions that both groups must meet, apart from the status: buyer, time of change, reference and lapse.
    pub common: String,
    /// The wanted statuses as quoted SQL strings, without PENDING and REJECTED, which `orders` never holds.
    pub statuses: Vec<String>,
    /// The condition on the status. `None` if any status will do.
    pub of_statuses: Option<String>,
    /// The whole condition for the table `rejected_orders`. `None` if no rejected orders are wanted.
    pub of_rejected: Option<String>,
}

/// A set of orders, with the index through which MySQL should find them.
#[derive(Clone)]
pub struct Source {
    /// What follows FROM, such as `orders FORCE INDEX (orders_by_shop)`.
    pub tables: String,
    /// What follows WHERE, such as `shop_id = 7`.
    pub holds: String,
}

pub fn indexed(index: &str) -> String {
    format!("orders FORCE INDEX ({index})")
}

fn any_of(sources: &[Source]) -> String {
    sources.iter().fold("FALSE".into(), |any, source| format!("{any} OR {}", source.holds))
}

pub fn of_these(vouchers: &[VoucherId]) -> String {
    format!("voucher_id IN ({})", list(vouchers))
}

pub fn of_some(vouchers: &[VoucherId]) -> Source {
    Source { tables: indexed("orders_by_voucher"), holds: of_these(vouchers) }
}

fn of_shop(shop: ShopId) -> Source {
    Source { tables: indexed("orders_by_shop"), holds: format!("shop_id = {shop}") }
}

/// The source of the orders whose ids a subquery on the journal selects.
pub fn in_journal(orders: &str) -> Source {
    Source {
        tables: format!(
            "(SELECT DISTINCT order_id FROM ({orders}) AS facts) AS named STRAIGHT_JOIN orders ON id = order_id"
        ),
        holds: format!("id IN ({orders})"),
    }
}

/// The orders with an undone scan that meets `condition`, and that counts in the period's report.
fn undone(condition: &str, period: &Range<Time>) -> Source {
    in_journal(&format!(
        "SELECT order_id FROM order_journal WHERE {condition} AND {IS_DATED_UNDO} AND ({} OR {})",
        during("scanned_at", period),
        during("happened_at", period)
    ))
}

/// The orders that meet `condition`, were scanned in the period, and have had a refund since it began. The refund has
/// moved their `updated_at`, so the index on that column cannot find the scan.
fn scanned_and_refunded(condition: &str, period: &Range<Time>) -> Source {
    let Source { tables, holds } = in_journal(&journal::refunded_since(period.start));
    Source { tables, holds: format!("{condition} AND {} AND {holds}", during("redeemed_at", period)) }
}

impl Conditions {
    pub async fn of(filter: &OrderFilter, now: Time, session: &mut Session) -> Result<Self> {
        let (mut own, mut taken, shops) = match &filter.shops {
            Shops::All => (filter.voucher.map(|voucher| vec![voucher]), Vec::new(), String::new()),
            Shops::Only(shops) => Holdings::of(session, shops).await.map(|it| (Some(it.own), it.taken, list(shops)))?,
        };
        for vouchers in own.iter_mut().chain([&mut taken]) {
            vouchers.retain(|it| filter.voucher.is_none_or(|wanted| wanted == *it));
        }
        let (mut of_lapse, only_lapsed) = (None, filter.lapsed == Some(true));
        if filter.lapsed.is_some() {
            let in_reach = own.as_ref().map_or("TRUE".into(), |own| of_these(&[&own[..], &taken].concat()));
            let lapsed::Lapsed { vouchers, condition } = lapsed::among(session, &in_reach, now).await?;
            of_lapse = Some(if only_lapsed { condition } else { format!("NOT {condition}") });
            if only_lapsed {
                own = Some(vouchers.into_iter().filter(|voucher| !taken.contains(voucher)).collect());
            }
        }
        let of_vouchers = own.as_deref().map(of_these);
        let by_id = match (own.as_deref(), &filter.shops) {
            (None, _) => Some(vec![Source { tables: indexed("PRIMARY"), holds: "TRUE".into() }]),
            (Some(one @ ([] | [_])), _) => Some(vec![of_some(one)]),
            (_, Shops::Only(shops)) if !only_lapsed => Some(shops.iter().map(|shop| of_shop(*shop)).collect()),
            _ => None,
        };

        let of_both_tables = [
            Some("TRUE".into()),
            filter.buyer.as_ref().map(|buyer| format!("buyer_id = {}", bytes(buyer))),
            filter.updated_since.map(|since| format!("updated_at >= {}", time(since))),
        ];
        let and = |more: &[Option<String>]| {
            Vec::from_iter(of_both_tables.iter().chain(more).flatten().cloned()).join(" AND ")
        };
        let mut by_reference = Vec::new();
        if let Some(reference) = &filter.payment_reference {
            let refused = list(&journal::refused_under(session, reference).await?);
            let paid = format!("payment_reference = {}", bytes(reference));
            by_reference = vec![
                Source { tables: indexed("one_payment_per_reference"), holds: paid },
                Source { tables: indexed("PRIMARY"), holds: format!("id IN ({refused})") },
            ];
        }
        let of_refusal = by_reference.last().map(|source| source.holds.clone());
        let of_reference = of_refusal.as_ref().map(|_| format!("({})", any_of(&by_reference)));

        let is_wanted = |status: &Status| {
            filter.statuses.as_ref().is_none_or(|wanted| wanted.contains(status))
                && (*status == Status::Paid || !only_lapsed)
        };
        let stored = Status::iter().filter(|status| !matches!(status, Status::Pending | Status::Rejected));
        let statuses: Vec<_> = stored.filter(is_wanted).map(|status| format!("'{}'", <&str>::from(status))).collect();
        let wants_rejected = filter.statuses.is_some() && is_wanted(&Status::Rejected) && filter.period.is_none();
        let has_voucher =
            filter.needs_voucher.then(|| "(SELECT TRUE FROM vouchers WHERE vouchers.id = voucher_id)".into());
        Ok(Self {
            in_period: filter.period.iter().flat_map(|period| in_period(period, of_vouchers.as_deref())).collect(),
            at_branches: (!taken.is_empty())
                .then(|| at_branches(filter, &taken, &shops))
                .into_iter()
                .flatten()
                .collect(),
            common: and(&[of_reference, of_lapse]),
            by_reference,
            of_statuses: (filter.statuses.is_some() || only_lapsed).then(|| format!("status IN ({})", list(&statuses))),
            statuses,
            of_rejected: wants_rejected.then(|| and(&[of_vouchers.clone(), has_voucher, of_refusal])),
            of_vouchers,
            vouchers: own.unwrap_or_default(),
            by_id,
        })
    }

    /// The condition that an order is of a wanted voucher and in the period. It leaves out `common` and the status.
    pub fn of_own(&self) -> String {
        format!("{} AND {}", self.of_vouchers.as_deref().unwrap_or("TRUE"), self.of_period())
    }

    pub fn of_period(&self) -> String {
        if self.in_period.is_empty() { "TRUE".into() } else { format!("({})", any_of(&self.in_period)) }
    }

    /// The whole filter, as one condition on a row of `orders`.
    pub fn all(&self) -> String {
        let Self { common, of_statuses, at_branches, .. } = self;
        format!(
            "{common} AND {} AND ({} OR {})",
            of_statuses.as_deref().unwrap_or("TRUE"),
            self.of_own(),
            any_of(at_branches)
        )
    }
}

/// `orders` with an index that finds them by status: within each voucher if `has_vouchers`, and otherwise across all.
pub fn by_status(has_vouchers: bool) -> String {
    indexed(if has_vouchers { "orders_by_voucher_and_status" } else { "orders_by_status" })
}

/// The sources of all the orders that a report on the period counts: those confirmed, paid, used or refunded in it, and
/// those with an undone scan.
fn in_period(period: &Range<Time>, of_vouchers: Option<&str>) -> [Source; 6] {
    let ended = format!(
        "{} AND status IN ('REDEEMED', 'REFUNDED') AND {}",
        of_vouchers.unwrap_or("TRUE"),
        during("updated_at", period)
    );
    [
        Source { tables: indexed("orders_by_confirmation"), holds: during("confirmed_at", period) },
        Source { tables: indexed("orders_by_payment"), holds: during("paid_at", period) },
        Source { tables: by_status(of_vouchers.is_some()), holds: ended },
        undone("TRUE", period),
        in_journal(&format!(
            "SELECT order_id FROM order_journal WHERE {IS_REFUND} AND {}",
            during("happened_at", period)
        )),
        scanned_and_refunded("TRUE", period),
    ]
}

/// The sources of the orders of the `taken` vouchers that were scanned at one of `shops`, even if the scan was undone.
fn at_branches(filter: &OrderFilter, taken: &[VoucherId], shops: &str) -> Vec<Source> {
    let (period, taken) = (filter.period.clone().unwrap_or(Time::MIN_UTC..Time::MAX_UTC), of_these(taken));
    let mut scanned = format!("status = 'REDEEMED' AND redeemed_shop_id IN ({shops})");
    let mut sources = vec![undone(&format!("scanned_in IN ({shops})"), &period)];
    if filter.period.is_some() {
        sources.push(scanned_and_refunded(&scanned, &period));
        scanned += &format!(" AND {} AND {}", during("updated_at", &period), during("redeemed_at", &period));
    }
    sources.push(Source { tables: by_status(true), holds: scanned });
    sources.into_iter().map(|source| Source { holds: format!("{taken} AND {}", source.holds), ..source }).collect()
}
