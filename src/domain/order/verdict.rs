//! How the ledger decides a batch of admitted orders.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{Admitted, Order, Rejection};
use crate::domain::{
    clock::Time,
    ids::{BuyerId, VoucherId},
    sale::Sale,
};

/// What the ledger holds already, under the ids or buyers of a batch.
#[derive(Default)]
pub struct Precedents {
    pub confirmed: Vec<Admitted>,
    /// Without their numbers.
    pub rejected: Vec<Admitted>,
    /// How many of a buyer's orders have given their unit back.
    pub released: HashMap<(VoucherId, BuyerId), i32>,
    /// For a sale with waves, its orders in each stage after that of the batch's earliest.
    pub by_stage: HashMap<VoucherId, Vec<i64>>,
}

/// What the gate must learn, whether decided now or on an earlier delivery.
#[derive(Clone, Default)]
pub struct Verdicts {
    /// Also holds the recorded order that each duplicate is one of.
    pub confirmed: Vec<Admitted>,
    pub rejected: Vec<Admitted>,
    /// Confirmed orders that came again under an id that has been erased since, each with that id.
    pub erased: Vec<(BuyerId, Admitted)>,
    /// The part that was decided now, and that the ledger must write.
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

/// Decides each order once, in order, and counts it in its sale.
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
            // Only a gate that has gone back in time admits after a stop.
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
