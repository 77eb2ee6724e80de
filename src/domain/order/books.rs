//! What a merchant's orders add up to.

use chrono::TimeDelta;

use crate::domain::{
    clock::Time,
    ids::{OrderId, ShopId, VoucherId},
    money::Money,
};

const MOST_STEPS: i64 = 120;

/// One voucher's orders in a period, each counted by when it happened.
#[derive(Clone)]
pub struct ReportRow {
    pub voucher: VoucherId,
    /// The shop whose scans alone it counts.
    pub redeemed_in: Option<ShopId>,
    /// What each of its orders cost. They all cost the same, since the price is fixed once there is one.
    pub price: Money,
    pub confirmed: i64,
    pub paid: i64,
    pub refunded: i64,
    pub redeemed: i64,
}

/// A scan that was taken back. A report counts it when it was made, and against its shop when it was undone.
pub struct UndoneScan {
    pub order: OrderId,
    pub shop: ShopId,
    pub scanned_at: Time,
    pub undone_at: Time,
}

/// A sale's orders from the first to the last, in equal steps.
pub struct Timeline {
    pub start: Time,
    pub step: TimeDelta,
    pub orders: Vec<i64>,
    /// Those of them that have given their unit back.
    pub released: Vec<i64>,
}

impl Timeline {
    /// With no orders counted yet. It takes whole milliseconds, which every client can tell apart.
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
