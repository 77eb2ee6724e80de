//! What the buyers of one sale heard, and the checker that holds it against the ledger.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::round::Data;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Heard {
    Pending(u64),
    /// A win without a confirmed order, told to a buyer who had asked to wait, before the wait ran out.
    Hasty(u64),
    /// Or any status that follows CONFIRMED.
    Confirmed(u64),
    Refused,
    /// The sale is paused, or an order that was confirmed is unknown. Only a MySQL that has gone back in time excuses that.
    SetBack,
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub id: u64,
    pub buyer: String,
    /// In microseconds, like all times here.
    pub created_at: u64,
    pub confirmed_at: u64,
    pub released_at: Option<u64>,
}

#[derive(Default)]
pub struct History {
    pub stock: u64,
    pub per_buyer: u64,
    pub retries: u64,
    /// The time and the units of each.
    pub waves: Vec<(u64, u64)>,
    /// The most orders that any one request of a buyer could lead to, if that is not 1.
    pub asked_for: HashMap<String, u64>,
    /// The orders that a second try has named.
    pub tried_after: HashSet<u64>,
    /// One for each order in an answer, and for each answer without a win.
    pub answers: Vec<(String, Heard)>,
    /// Promise 4 holds only if it is kept. If MySQL has lost some, promise 12 takes the place of 3 and 10.
    pub data: Data,
    /// A winner may then be told PENDING at once.
    pub was_mysql_away: bool,
    /// Read after the faults have ended, and new buyers have heard SOLD_OUT.
    pub ledger: Vec<Row>,
    pub rejected: Vec<u64>,
    /// As the API tells them then.
    pub sold_and_remaining: (u64, u64),
}

fn released_by_the_last<'a>(committed: &[&Row], among: impl Iterator<Item = &'a Row>) -> u64 {
    let last = committed.iter().map(|row| row.confirmed_at).max();
    among.filter(|row| row.released_at.is_some() && row.released_at <= last).count() as u64
}

impl History {
    /// The number of each broken promise, with one piece of evidence.
    pub fn violations(&self) -> Vec<(u8, String)> {
        let held = self.ledger.iter().filter(|row| row.released_at.is_none()).count() as u64;
        let (is_kept, is_set_back) = (self.data == Data::Kept, self.data == Data::LostByMysql);
        let confirmed = |heard| if let Heard::Confirmed(id) = heard { Some(id) } else { None };
        let hasty = self.missing(|heard| if let Heard::Hasty(id) = heard { Some(id) } else { None });
        let unreported = self.missing(|heard| confirmed(heard).filter(|id| !self.rejected.contains(id)));
        let met_setback = self.answers.iter().find(|(_, heard)| *heard == Heard::SetBack);
        let findings = [
            (1, self.oversold()),
            (2, self.over_the_limit()),
            (3, self.missing(confirmed).filter(|_| !is_set_back)),
            (4, self.unconfirmed().filter(|_| is_kept)),
            (5, self.stranded(held)),
            (10, hasty.filter(|_| is_kept || !(is_set_back || self.was_mysql_away))),
            (12, if is_set_back { unreported } else { met_setback.map(|it| format!("{} met a setback", it.0)) }),
        ];
        findings.into_iter().filter_map(|(promise, evidence)| Some((promise, evidence?))).collect()
    }

    fn oversold(&self) -> Option<String> {
        self.waves.iter().map(|(at, _)| *at).chain([u64::MAX]).find_map(|end| {
            let withheld: u64 = self.waves.iter().filter(|(at, _)| *at >= end).map(|(_, units)| units).sum();
            let (held, on_sale) = (self.held_with(|row| row.created_at < end), self.stock - withheld);
            (held > on_sale).then(|| format!("{held} of {on_sale} units were sold before {end}"))
        })
    }

    /// The units that these orders held when the last of them was committed, less any that others had given back by then.
    fn held_with(&self, is_counted: impl Fn(&Row) -> bool) -> u64 {
        let counted = Vec::from_iter(self.ledger.iter().filter(|row| is_counted(row)));
        (counted.len() as u64).saturating_sub(released_by_the_last(&counted, self.ledger.iter()))
    }

    fn over_the_limit(&self) -> Option<String> {
        let told = self.answers.iter().filter_map(|(buyer, heard)| match heard {
            Heard::Pending(id) | Heard::Hasty(id) if self.data == Data::Kept => Some((buyer, *id)),
            Heard::Confirmed(id) if !self.rejected.contains(id) => Some((buyer, *id)),
            _ => None,
        });
        let (mut orders, mut rows) = (HashMap::<_, BTreeSet<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (buyer, id) in self.ledger.iter().map(|row| (&row.buyer, row.id)).chain(told) {
            orders.entry(buyer).or_default().insert(id);
        }
        self.ledger.iter().for_each(|row| rows.entry(&row.buyer).or_default().push(row));
        orders.into_iter().find_map(|(buyer, orders)| {
            let own = rows.remove(buyer).unwrap_or_default();
            let held = own.len() as u64 - released_by_the_last(&own, own.iter().copied());
            let most = self.asked_for.get(buyer).map_or(1, |asked| (self.per_buyer * (1 + self.retries)).min(*asked));
            (held > self.per_buyer || orders.len() as u64 > most)
                .then(|| format!("{buyer} has held {held} of {orders:?}"))
        })
    }

    fn missing(&self, order: impl Fn(Heard) -> Option<u64>) -> Option<String> {
        let rows: BTreeSet<_> = self.ledger.iter().map(|row| (&row.buyer, row.id)).collect();
        let mut told = self.answers.iter().filter_map(|(buyer, heard)| Some((buyer, order(*heard)?)));
        told.find(|order| !rows.contains(order)).map(|(buyer, id)| format!("order {id} of {buyer} is not in MySQL"))
    }

    fn unconfirmed(&self) -> Option<String> {
        let missing = self.missing(|heard| if let Heard::Pending(id) = heard { Some(id) } else { None });
        missing.or(self.rejected.first().map(|id| format!("order {id} was rejected")))
    }

    fn stranded(&self, held: u64) -> Option<String> {
        if held < self.stock || self.sold_and_remaining != (held, 0) {
            let (stock, counts) = (self.stock, self.sold_and_remaining);
            return Some(format!("sold out with {held} of {stock} units held, and the API counts {counts:?}"));
        }
        let hopeful: BTreeSet<_> = self.answers.iter().filter(|it| it.1 != Heard::Refused).map(|it| &it.0).collect();
        let unaware = self.ledger.iter().find(|row| self.data == Data::Kept && !hopeful.contains(&row.buyer));
        unaware.map(|row| format!("{} holds a unit, and only ever heard refusals", row.buyer))
    }
}

mod the_checker {
    use super::{Data::*, *};

    fn row(id: u64, buyer: &str) -> Row {
        Row { id, buyer: buyer.into(), created_at: id * 10, confirmed_at: id * 10 + 1, released_at: None }
    }

    /// Before the others were made.
    fn released(id: u64, buyer: &str) -> Row {
        Row { created_at: 0, confirmed_at: 1, released_at: Some(2), ..row(id, buyer) }
    }

    /// Ann has asked for so many, and holds both units.
    fn ann_holds_two(history: &mut History, asked_for: u64) {
        (history.ledger[1], history.answers[1].0) = (row(2, "ann"), "ann".into());
        history.asked_for.insert("ann".into(), asked_for);
    }

    /// The promises that are broken once `change` is made to a sound history.
    fn broken_by(change: impl FnOnce(&mut History)) -> Vec<u8> {
        let answers =
            [("ann", Heard::Confirmed(1)), ("bob", Heard::Pending(2)), ("cy", Heard::Unknown), ("di", Heard::Refused)];
        let mut history = History {
            stock: 2,
            per_buyer: 1,
            answers: answers.map(|(buyer, heard)| (buyer.into(), heard)).into(),
            ledger: vec![row(1, "ann"), row(2, "bob")],
            sold_and_remaining: (2, 0),
            ..History::default()
        };
        change(&mut history);
        history.violations().into_iter().map(|(promise, _)| promise).collect()
    }

    #[test]
    fn passes_what_the_promises_allow() {
        assert_eq!(broken_by(|_| ()), [0; 0]);
        assert_eq!(broken_by(|it| it.ledger.push(released(3, "cy"))), [0; 0]);
        assert_eq!(
            broken_by(|it| (it.ledger[1], it.rejected, it.data) = (row(3, "bob"), vec![2], LostByRedis)),
            [0; 0]
        );
        assert_eq!(broken_by(|it| (it.ledger[0], it.rejected, it.data) = (row(3, "cy"), vec![1], LostByMysql)), [0; 0]);
    }

    #[test]
    fn finds_each_broken_promise() {
        assert_eq!(broken_by(|it| it.stock = 1), [1]);
        assert_eq!(broken_by(|it| it.ledger.push(released(3, "ann"))), [2]);
        assert_eq!(broken_by(|it| it.answers.push(("bob".into(), Heard::Pending(3)))), [2, 4]);
        assert_eq!(broken_by(|it| (it.ledger[0], it.data) = (row(3, "cy"), LostByRedis)), [3]);
        assert_eq!(broken_by(|it| it.ledger[1] = row(3, "cy")), [4]);
        assert_eq!(broken_by(|it| it.rejected = vec![3]), [4]);
        assert_eq!(broken_by(|it| it.stock = 3), [5]);
        assert_eq!(broken_by(|it| it.sold_and_remaining = (2, 1)), [5]);
        assert_eq!(broken_by(|it| it.ledger.push(released(3, "di"))), [5]);
        assert_eq!(broken_by(|it| (it.answers[2].1, it.data) = (Heard::Hasty(3), LostByRedis)), [10]);
        assert_eq!(broken_by(|it| (it.ledger[0], it.data) = (row(3, "cy"), LostByMysql)), [12]);
        assert_eq!(broken_by(|it| it.answers[2].1 = Heard::SetBack), [12]);
    }

    #[test]
    fn finds_a_buyer_over_the_limit() {
        let broken = |per_buyer, retries, asked_for, lost: &[u64]| {
            broken_by(|it| {
                (it.per_buyer, it.retries) = (per_buyer, retries);
                ann_holds_two(it, asked_for);
                it.ledger.extend(lost.iter().map(|id| released(*id, "ann")));
            })
        };
        assert_eq!([broken(2, 0, 2, &[]), broken(2, 1, 3, &[3])], [[0; 0]; 2]);
        assert_eq!(broken(1, 1, 2, &[]), [2], "she holds too many");
        assert_eq!(broken(2, 1, 9, &[3, 4, 5]), [2], "she has had too many tries");
        assert_eq!(broken(2, 0, 1, &[]), [2], "a repeat has made another");
    }

    #[test]
    fn finds_a_unit_that_was_sold_before_its_wave() {
        assert_eq!(broken_by(|it| it.waves = vec![(10, 1), (20, 1)]), [0; 0]);
        assert_eq!(broken_by(|it| it.waves = vec![(10, 1), (21, 1)]), [1]);
        assert_eq!(broken_by(|it| it.waves = vec![(11, 2)]), [1]);
        let given_back_at = |time| {
            broken_by(|it| {
                it.waves = vec![(20, 1)];
                it.ledger.push(Row { released_at: Some(time), ..released(3, "cy") });
            })
        };
        assert_eq!((given_back_at(9), given_back_at(15)), (vec![], vec![1]));
    }
}
