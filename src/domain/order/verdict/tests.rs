use proptest::{collection::vec, prelude::*};

use super::*;
use crate::domain::{
    ids::OrderId,
    sale::{
        Tally,
        limit::Limit,
        waves::{Wave, Waves},
    },
    samples::{admitted, noon, sale},
};

/// A ledger in memory. Voucher 3 has no sale.
struct Book {
    sales: BTreeMap<VoucherId, Sale>,
    known: Precedents,
}

impl Book {
    fn new(stock: i32) -> Self {
        Self { sales: [1, 2].map(|id| (VoucherId(id), sale(id, stock))).into(), known: Precedents::default() }
    }

    fn record(&mut self, batch: &[Admitted]) -> Verdicts {
        let verdicts = decide(batch, &mut self.sales, &self.known, noon());
        for order in &verdicts.new {
            let table = if order.rejection.is_none() { &mut self.known.confirmed } else { &mut self.known.rejected };
            table.push(order.admitted());
        }
        verdicts
    }
}

/// A batch drawn from so few ids and buyers that they clash in every way.
fn batch() -> impl Strategy<Value = Vec<Admitted>> {
    vec((1..30_i64, 1..4_i64, 0..8).prop_map(|(id, voucher, buyer)| admitted(id, voucher, buyer)), 0..30)
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_deliveries_oversell_or_give_a_buyer_two_orders(batches in vec(batch(), 1..4), stock in 1..10) {
        let mut book = Book::new(stock);
        for batch in &batches {
            book.record(batch);
        }
        let Precedents { confirmed, rejected, .. } = &book.known;
        prop_assert_eq!(confirmed.iter().map(|it| it.id).collect::<HashSet<_>>().len(), confirmed.len());
        prop_assert_eq!(confirmed.iter().map(|it| (it.voucher, &it.buyer)).collect::<HashSet<_>>().len(), confirmed.len());
        prop_assert!(confirmed.iter().all(|it| book.sales.contains_key(&it.voucher)));
        for (voucher, sale) in &book.sales {
            let mut tally = Tally::default();
            confirmed.iter().filter(|it| it.voucher == *voucher).for_each(|it| tally.add(it.id));
            prop_assert!(sale.recorded == tally && tally.count <= stock.into());
            prop_assert_eq!(sale.rejected as usize, rejected.iter().filter(|it| it.voucher == *voucher).count());
        }
    }

    #[test]
    fn each_order_gets_one_verdict_however_often_it_is_delivered(batch in batch(), stock in 1..10) {
        let mut book = Book::new(stock);
        let (first, sales) = (book.record(&batch), book.sales.clone());
        let again = book.record(&batch);
        prop_assert!(again.new.is_empty() && book.sales == sales);
        for order in &batch {
            let is_confirmed = first.confirmed.contains(order);
            prop_assert_eq!([!first.rejected.contains(order), again.confirmed.contains(order), !again.rejected.contains(order)], [is_confirmed; 3]);
        }
    }

    #[test]
    fn a_stop_rejects_later_orders_until_the_sale_is_reopened(admitted_at in 1..9_i64, told_at in 1..9_i64, changes in vec(any::<(bool, bool)>(), 0..4)) {
        let (mut book, id) = (Book::new(5), |second: i64| OrderId(second << 32));
        let sale = book.sales.get_mut(&VoucherId(1)).unwrap();
        sale.revise(noon(), |terms| terms.paused = true);
        sale.cut_off_from(id(told_at).time());
        for (paused, listed) in &changes {
            sale.revise(noon(), |terms| (terms.paused, terms.listed) = (*paused, *listed));
        }
        let holds = admitted_at > told_at && !changes.contains(&(false, true));
        let verdicts = book.record(&[admitted(id(admitted_at).0, 1, "ann")]);
        prop_assert_eq!(verdicts.new[0].rejection, holds.then_some(Rejection::Other));
    }

    #[test]
    fn distinct_buyers_are_served_in_order_however_the_batch_is_split(buyers in 0..20_i64, stock in 1..20, size in 1..20_usize) {
        let (batch, mut book) = (Vec::from_iter((1..=buyers).map(|number| admitted(number, 1, number))), Book::new(stock));
        let reasons: Vec<_> = batch.chunks(size).flat_map(|part| book.record(part).new).map(|it| it.rejection).collect();
        let expected: Vec<_> = (1..=buyers).map(|number| (number > stock.into()).then_some(Rejection::SoldOut)).collect();
        prop_assert_eq!(reasons, expected);
    }

    /// Each purchase is a buyer's next number at some second, and a stock of 8 has waves of 3 at seconds 3 and 6.
    #[test]
    fn whatever_the_order_of_arrival_a_sound_gate_is_confirmed_and_no_other_oversells(
        mut purchases in vec((1..9_i64, 0..4_usize, any::<u8>()), 0..16), is_sound: bool, size in 1..6_usize,
    ) {
        let (mut book, id) = (Book::new(8), |second: i64, count: usize| OrderId(second << 32 | count as i64));
        let terms = &mut book.sales.get_mut(&VoucherId(1)).unwrap().terms;
        terms.waves = Waves::after(Time::UNIX_EPOCH, &[3, 6].map(|second| Wave { at: id(second, 0).time(), units: 3 }));
        terms.limit = Limit { per_buyer: 3, retries: 1 };
        let (on_sale, mut own, mut batch) = (|second| 2 + second as usize / 3 * 3, [0; 4], Vec::new());
        purchases.sort();
        for (second, buyer, arrival) in purchases {
            if !is_sound || (batch.len() < on_sale(second) && own[buyer] < 3) {
                batch.push((arrival, Admitted { number: own[buyer], ..admitted(id(second, batch.len()).0, 1, buyer) }));
                own[buyer] += 1;
            }
        }
        batch.sort_by_key(|(arrival, _)| *arrival);
        let batch = Vec::from_iter(batch.into_iter().map(|(_, order)| order));
        for part in batch.chunks(size) {
            let in_stage = |stage| book.known.confirmed.iter().filter(|it| (it.id.0 >> 32) / 3 == stage).count() as i64;
            let by_stage = (0..3).map(in_stage).collect();
            book.known.by_stage.insert(VoucherId(1), by_stage);
            book.record(part);
        }
        let confirmed = &book.known.confirmed;
        prop_assert!(!is_sound || confirmed.len() == batch.len());
        prop_assert!(confirmed.iter().all(|order| order.number < 3));
        prop_assert!((1..9).all(|second| confirmed.iter().filter(|it| it.id.0 >> 32 <= second).count() <= on_sale(second)));
    }
}
