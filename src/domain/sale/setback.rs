//! What becomes of a sale when MySQL goes back in time, as it does when a replica that was behind takes over.
//!
//! An order is **forgotten** if the gate has settled it, and the ledger has no order with its id. Redis knows who has won,
//! but not who has paid or cancelled. So the ledger decides those orders again, and the sale is paused for staff to look.
//!
//! For example, Ann wins the last unit and cancels, Bob wins it next, and MySQL forgets all three steps. Only one order fits
//! now. Bob's is restored, because the newest is decided first, and Ann's is rejected.

use std::collections::{BTreeMap, HashMap, HashSet};

use chrono::TimeDelta;

use super::{STAFF_VERSION_STEP, Sale, Terms, limit::Limit};
use crate::domain::{
    clock::Time,
    ids::{BuyerId, VoucherId},
    order::{
        Admitted, Order,
        verdict::{Precedents, decide},
    },
};

/// How far the clock of a process may run ahead of the one that dates the orders.
const MOST_CLOCK_SKEW: TimeDelta = TimeDelta::seconds(1);

/// One time that MySQL was found to have gone back.
#[derive(Clone, Debug)]
pub struct Setback {
    /// The sale that had forgotten orders. `None` if the setback was seen in the uptime stamps, and so is about the
    /// whole database.
    pub voucher: Option<VoucherId>,
    pub noticed_at: Time,
    /// Payments, scans and all other changes from this time on may be missing.
    pub missing_from: Time,
    /// How many forgotten orders were confirmed again.
    pub restored: i64,
    /// How many forgotten orders did not fit any more, and were rejected.
    pub lost: i64,
}

impl Setback {
    /// Whether the sale is still under the pause that this setback caused, and waits for staff to resume it. A sale
    /// that was called off cannot be resumed, and so does not wait.
    pub fn awaits_staff(&self, sale: &Sale) -> bool {
        sale.terms.paused && sale.pause_decided_at == Some(self.noticed_at) && sale.terms.called_off_at.is_none()
    }
}

impl Terms {
    /// Whether this sale was made after `order_time`. Such an order was for an earlier sale with the same voucher id,
    /// since MySQL gives a forgotten voucher's id out again.
    pub fn is_younger_than(&self, order_time: Time) -> bool {
        self.made_at.is_some_and(|made_at| order_time < made_at - MOST_CLOCK_SKEW)
    }
}

impl Sale {
    /// Pauses the sale, under a version that the gate will take. It keeps the gate's stock, waves and limit if those are
    /// newer, since the forgotten orders were sold under them.
    pub fn pause_for_setback(&mut self, in_gate: Option<&Terms>, now: Time) {
        let (version, sold) = (self.terms.version, self.sold());
        self.revise(now, |terms| {
            terms.paused = true;
            let Some(newer) = in_gate.filter(|it| it.version > version && it.made_at == terms.made_at) else { return };
            if sold + newer.waves.withheld(now) <= newer.stock.into() {
                (terms.stock, terms.waves) = (newer.stock, newer.waves.clone());
            }
            let (Limit { per_buyer, retries }, own) = (newer.limit, terms.limit);
            terms.limit = Limit { per_buyer: per_buyer.max(own.per_buyer), retries: retries.max(own.retries) };
        });
        self.terms.version = version.max(in_gate.map_or(0, |terms| terms.version)) + STAFF_VERSION_STEP;
        // The ledger may have forgotten the end of a stop, so the orders that were admitted until now stand.
        self.cut_off = self.cut_off.map(|cut_off| cut_off.max(now));
        self.pause_decided_at = Some(now);
    }
}

/// Decides forgotten orders, which must come newest first. An order that is confirmed gets no payment deadline, since
/// it may have been paid.
pub fn decide_again(
    forgotten: &[Admitted],
    sales: &mut BTreeMap<VoucherId, Sale>,
    known: &Precedents,
    now: Time,
) -> Vec<Order> {
    let mut taken = HashMap::<&BuyerId, HashSet<u8>>::new();
    known.confirmed.iter().for_each(|order| _ = taken.entry(&order.buyer).or_default().insert(order.number));
    // MySQL may have forgotten the cancellation that allowed the number of a second try. That order then takes the
    // lowest free number.
    let renumbered = Vec::from_iter(forgotten.iter().map(|order| {
        let taken = taken.entry(&order.buyer).or_default();
        let released = known.released.get(&(order.voucher, order.buyer.clone())).copied().unwrap_or(0);
        let limit = sales.get(&order.voucher).map(|sale| sale.terms.limit).unwrap_or_default();
        let own = Some(order.number).filter(|number| limit.allows(*number, released));
        let number = own.into_iter().chain(0..u8::MAX).find(|number| taken.insert(*number)).unwrap_or(u8::MAX);
        Admitted { number, ..order.clone() }
    }));
    decide(&renumbered, sales, known, now).new.into_iter().map(|order| Order { pay_by: None, ..order }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{
        order::{Rejection, Status},
        samples::{admitted, noon, sale},
    };

    /// Each order's id, with its number if it is restored, or else the reason.
    fn fates(sale: Sale, forgotten: &[Admitted], confirmed: &[Admitted]) -> Vec<(i64, Result<u8, Rejection>)> {
        let known = Precedents { confirmed: confirmed.to_vec(), ..Precedents::default() };
        let decided = decide_again(forgotten, &mut BTreeMap::from([(sale.voucher, sale)]), &known, noon());
        assert!(decided.iter().all(|order| order.pay_by.is_none() && order.status != Status::Pending));
        decided.iter().map(|order| (order.id.0, order.rejection.map_or(Ok(order.number), Err))).collect()
    }

    #[test]
    fn the_newest_order_keeps_a_unit_that_has_changed_hands() {
        let forgotten = [admitted(2, 1, "bob"), admitted(1, 1, "ann")];
        assert_eq!(fates(sale(1, 1), &forgotten, &[]), [(2, Ok(0)), (1, Err(Rejection::SoldOut))]);
    }

    #[test]
    fn a_second_try_replaces_a_forgotten_first_and_never_joins_a_known_one() {
        let mut sale = sale(1, 9);
        sale.terms.limit.retries = 1;
        let (first, second) = (admitted(1, 1, "ann"), Admitted { number: 1, ..admitted(2, 1, "ann") });
        let both = [second.clone(), first.clone()];
        assert_eq!(fates(sale.clone(), &both, &[]), [(2, Ok(0)), (1, Err(Rejection::Other))]);
        assert_eq!(fates(sale, &[second], &[first]), [(2, Err(Rejection::Other))]);
    }

    #[test]
    fn a_later_sale_takes_neither_the_orders_nor_the_stock_of_a_forgotten_one() {
        let (earlier, mut later) = (Terms { version: 7, ..sale(1, 500).terms }, sale(1, 9));
        later.terms.made_at = Some(noon());
        later.pause_for_setback(Some(&earlier), noon());
        assert!(later.terms.paused && later.terms.version > earlier.version && later.terms.stock == 9);
        assert_eq!(fates(later, &[admitted(1, 1, "ann")], &[]), [(1, Err(Rejection::Other))]);
    }
}
