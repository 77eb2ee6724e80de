//! The ledger's verdict on each order that the gate has admitted: confirm it, reject it, or recognise it as a repeat.
//!
//! Redis can lose data and a queue can deliver an order twice, so the ledger checks every order again. For example, a
//! sale has a stock of 2 and allows one order per buyer. The ledger has already confirmed Ann's order 101. Redis has
//! since lost data and admitted too many, and this batch arrives:
//!
//! ```text
//! order  buyer  verdict              why
//! 101    Ann    repeat               The ledger has this very order, so nothing is written.
//! 102    Bob    confirmed            One unit is left, and Bob takes it.
//! 103    Ann    rejected: DUPLICATE  Ann's order number 0 exists already, as order 101.
//! 104    Cy     rejected: SOLD_OUT   Orders 101 and 102 hold both units.
//! ```
//!
//! `Verdicts::new` then holds 102, 103 and 104, for the ledger to write. The gate is told that 101 and 102 are
//! confirmed, and that 103 and 104 are rejected. Deciding is idempotent: if the batch comes again, all four orders are
//! repeats, the gate is told the same, and nothing is written.
//!
//! An order is rejected as OTHER if its number is beyond the buyer's limit, if it was admitted after the sale's
//! cut-off, if its sale has been deleted or was made after the order, or if another order has its id.
//!
//! This module does no I/O. src/ledger/orders/record.rs locks the sales, calls `decide`, and writes the result.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{Admitted, Order, Rejection};
use crate::domain::{
    clock::Time,
    ids::{BuyerId, VoucherId},
    sale::Sale,
};

/// What the ledger already holds under the order ids or the buyers of a batch.
#[derive(Default)]
pub struct Precedents {
    pub confirmed: Vec<Admitted>,
    /// The orders that were rejected before. The ledger does not keep their numbers.
    pub rejected: Vec<Admitted>,
    /// How many of a buyer's orders have given their unit back.
    pub released: HashMap<(VoucherId, BuyerId), i32>,
    /// For each sale with waves, how many orders it has in each stage. Only the stages after that of the batch's
    /// earliest order are counted, since `Waves::least_left` reads no others.
    pub by_stage: HashMap<VoucherId, Vec<i64>>,
}

/// The outcome of a batch. The gate must learn every verdict, whether it was reached now or on an earlier delivery.
#[derive(Clone, Default)]
pub struct Verdicts {
    /// The batch's confirmed orders. For an order that is rejected as a duplicate, this also holds the original.
    pub confirmed: Vec<Admitted>,
    pub rejected: Vec<Admitted>,
    /// Confirmed orders that were delivered again after their buyer was erased. Each is the buyer's old id, and the
    /// order under its alias.
    pub erased: Vec<(BuyerId, Admitted)>,
    /// The orders that were decided for the first time, which the ledger must write.
    pub new: Vec<Order>,
    /// Deleted sales, which the gate should not have.
    pub deleted: BTreeSet<VoucherId>,
}

impl Verdicts {
    /// What the gate must learn about some of the sales.
    pub fn about(&self, is_wanted: impl Fn(VoucherId) -> bool) -> Self {
        let among = |orders: &[Admitted]| Vec::from_iter(orders.iter().filter(|it| is_wanted(it.voucher)).cloned());
        Self {
            confirmed: among(&self.confirmed),
            rejected: among(&self.rejected),
            erased: self.erased.iter().filter(|(_, order)| is_wanted(order.voucher)).cloned().collect(),
            deleted: self.deleted.iter().copied().filter(|sale| is_wanted(*sale)).collect(),
            new: Vec::new(),
        }
    }
}

/// Decides the orders one after the other, and counts each new verdict in `sales`. A repeat keeps its earlier verdict.
pub fn decide(batch: &[Admitted], sales: &mut BTreeMap<VoucherId, Sale>, known: &Precedents, now: Time) -> Verdicts {
    let mut by_number: HashMap<_, _> =
        known.confirmed.iter().map(|it| ((it.voucher, &it.buyer, it.number), it)).collect();
    let mut taken_ids: HashSet<_> = known.confirmed.iter().map(|order| order.id).collect();
    let mut rejected: HashSet<_> = known.rejected.iter().map(|it| (it.id, it.voucher, &it.buyer)).collect();
    let [erased, erased_rejections] = [&known.confirmed, &known.rejected]
        .map(|orders| orders.iter().filter(|it| it.buyer.is_alias()).map(|it| ((it.id, it.voucher), it)))
        .map(HashMap::<_, _>::from_iter);
    let (mut verdicts, mut by_stage) = (Verdicts::default(), known.by_stage.clone());

    for order in batch {
        verdicts.deleted.extend((!sales.contains_key(&order.voucher)).then_some(order.voucher));
        if let Some(recorded) = erased.get(&(order.id, order.voucher)).filter(|it| it.buyer != order.buyer) {
            verdicts.erased.push((order.buyer.clone(), (*recorded).clone()));
            continue;
        }
        let recorded = by_number.get(&(order.voucher, &order.buyer, order.number)).copied();
        verdicts.confirmed.extend(recorded.cloned());
        if recorded == Some(order) {
            continue;
        }
        if rejected.contains(&(order.id, order.voucher, &order.buyer))
            || erased_rejections.contains_key(&(order.id, order.voucher))
        {
            verdicts.rejected.push(order.clone());
            continue;
        }
        let (time, stages) = (order.id.time(), by_stage.get_mut(&order.voucher).map_or(&mut [][..], |it| it));
        let released = || known.released.get(&(order.voucher, order.buyer.clone())).copied().unwrap_or(0);
        let reason = match sales.get_mut(&order.voucher) {
            Some(_) if recorded.is_some() => Rejection::Duplicate,
            Some(sale) if order.number > 0 && !sale.terms.limit.allows(order.number, released()) => Rejection::Other,
            Some(sale) if sale.terms.is_younger_than(time) => Rejection::Other,
            // The order was admitted after a stop, which only a gate that has gone back in time does.
            Some(sale) if sale.cut_off.is_some_and(|cut_off| time > cut_off) => Rejection::Other,
            Some(sale) if sale.terms.room_at(time, sale.recorded.count, stages) <= 0 => Rejection::SoldOut,
            Some(sale) if taken_ids.insert(order.id) => {
                sale.record(order.id);
                stages.get_mut(sale.terms.waves.stage(time)).into_iter().for_each(|count| *count += 1);
                by_number.insert((order.voucher, &order.buyer, order.number), order);
                verdicts.confirmed.push(order.clone());
                verdicts.new.push(order.clone().confirmed(sale, now));
                continue;
            }
            _ => Rejection::Other,
        };
        sales.entry(order.voucher).and_modify(|sale| sale.rejected += 1);
        rejected.insert((order.id, order.voucher, &order.buyer));
        verdicts.rejected.push(order.clone());
        verdicts.new.push(order.clone().rejected(reason, now));
    }
    verdicts
}

#[cfg(test)]
mod tests;
