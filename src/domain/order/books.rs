//! The figures of a merchant's reports: counts and amounts for a period, and the timeline of a sale.

use std::ops::Range;

use chrono::TimeDelta;

use super::{Order, journal::Fact};
use crate::domain::{
    clock::Time,
    ids::{ShopId, VoucherId},
    money::Money,
    rights::Shops,
};

/// The most steps in a `Timeline`.
const MOST_STEPS: i64 = 120;

/// One voucher's row in the report of a period. A confirmation, payment, refund or scan counts in the period in which
/// it happened.
#[derive(Clone)]
pub struct ReportRow {
    pub voucher: VoucherId,
    /// If set, the row counts only the scans that were made in this shop.
    pub redeemed_in: Option<ShopId>,
    /// The price of one order. All cost the same, since the price cannot change once the voucher has an order.
    pub price: Money,
    pub confirmed: i64,
    pub paid: i64,
    pub refunded: i64,
    pub redeemed: i64,
    /// The sum of all refunds, whole or not.
    pub returned: Money,
}

/// What one order adds to the three amounts of a report.
pub struct Share {
    pub paid: Money,
    pub refunded: Money,
    /// The price counts when the code is scanned, and is taken off again when the scan is undone. So this is negative
    /// in a period that holds only the undo.
    pub redeemed: Money,
}

impl Share {
    /// The order's share in the report of `shops`. If the order belongs to another shop, only its scans in `shops`
    /// count. `None` for a rejected order.
    pub fn of(order: &Order, journal: &[Fact], period: &Range<Time>, shops: &Shops) -> Option<Self> {
        let deal = order.deal.as_ref()?;
        let (is_own, count) = (shops.contains(deal.shop), |time: Time| i64::from(period.contains(&time)));
        let sees = |shop| is_own || shops.contains(shop);
        let paid = order.payment.as_ref().filter(|_| is_own).map_or(0, |payment| count(payment.at));
        let refunds = journal.iter().filter(|fact| is_own && period.contains(&fact.at)).filter_map(Fact::refunded);
        let scanned = order.scan.as_ref().filter(|scan| sees(scan.shop)).map_or(0, |scan| count(scan.at));
        let undone = journal.iter().filter_map(Fact::undone_in_the_books).filter(|(scan, _)| sees(scan.shop));
        Some(Self {
            paid: deal.price.times(paid)?,
            refunded: deal.price.with_amount(refunds.map(|money| money.amount).sum()),
            redeemed: deal.price.times(scanned + undone.map(|(scan, at)| count(scan.at) - count(at)).sum::<i64>())?,
        })
    }
}

/// How many orders a sale had in each of a series of equal time steps, from its first order to its last.
pub struct Timeline {
    pub start: Time,
    pub step: TimeDelta,
    pub orders: Vec<i64>,
    /// For each step, how many of its orders have given their unit back.
    pub released: Vec<i64>,
}

impl Timeline {
    /// An empty timeline from `first` to `last`. A step is a whole number of milliseconds, so that every client can
    /// tell the steps apart.
    pub fn spanning(first: Time, last: Time) -> Self {
        let millis = (last - first).num_milliseconds();
        let step = millis / MOST_STEPS + 1;
        let none = vec![0; (millis / step + 1) as usize];
        Self { start: first, step: TimeDelta::milliseconds(step), orders: none.clone(), released: none }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::domain::samples::noon;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_last_order_falls_in_the_last_of_at_most_120_steps(micros in prop_oneof![0..400_000_i64, 0..1_i64 << 50]) {
            let last = noon() + TimeDelta::microseconds(micros);
            let Timeline { start, step, orders, .. } = Timeline::spanning(noon(), last);
            let steps = orders.len() as i32;
            prop_assert!(steps <= 120 && start + step * (steps - 1) <= last && last < start + step * steps);
        }
    }
}
