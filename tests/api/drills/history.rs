//! What the buyers of one sale heard, and the checker that holds it against the ledger.

use std::collections::{BTreeSet, HashMap};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Heard {
    Pending(u64),
    /// A win without a confirmed order, told to a buyer who had asked to wait, before the wait ran out.
    Hasty(u64),
    /// Or any status that follows CONFIRMED.
    Confirmed(u64),
    Refused,
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub id: u64,
    pub buyer: String,
    pub holds_unit: bool,
}

#[derive(Default)]
pub struct History {
    pub stock: u64,
    pub answers: Vec<(String, Heard)>,
    /// Redis has lost data, which promise 4 does not hold through.
    pub lost_data: bool,
    /// Read after the faults have ended, and new buyers have heard SOLD_OUT.
    pub ledger: Vec<Row>,
    pub rejected: u64,
    /// As the API tells them then.
    pub sold_and_remaining: (u64, u64),
}

impl History {
    /// The number of each broken promise, with one piece of evidence.
    pub fn violations(&self) -> Vec<(u8, String)> {
        let held = self.ledger.iter().filter(|row| row.holds_unit).count() as u64;
        let findings = [
            (1, (held > self.stock).then(|| format!("{held} of {} units are held", self.stock))),
            (2, self.second_order()),
            (3, self.missing(|heard| if let Heard::Confirmed(id) = heard { Some(id) } else { None })),
            (4, self.unconfirmed().filter(|_| !self.lost_data)),
            (5, self.stranded(held)),
            (10, self.missing(|heard| if let Heard::Hasty(id) = heard { Some(id) } else { None })),
        ];
        findings.into_iter().filter_map(|(promise, evidence)| Some((promise, evidence?))).collect()
    }

    fn second_order(&self) -> Option<String> {
        let told = self.answers.iter().filter_map(|(buyer, heard)| match heard {
            Heard::Pending(id) | Heard::Hasty(id) if !self.lost_data => Some((buyer, *id)),
            Heard::Confirmed(id) => Some((buyer, *id)),
            _ => None,
        });
        let mut first = HashMap::new();
        let mut all = self.ledger.iter().map(|row| (&row.buyer, row.id)).chain(told);
        all.find(|(buyer, id)| first.entry(*buyer).or_insert(*id) != id).map(|(buyer, _)| format!("{buyer} has two"))
    }

    fn missing(&self, order: impl Fn(Heard) -> Option<u64>) -> Option<String> {
        let rows: BTreeSet<_> = self.ledger.iter().map(|row| (&row.buyer, row.id)).collect();
        let mut told = self.answers.iter().filter_map(|(buyer, heard)| Some((buyer, order(*heard)?)));
        told.find(|order| !rows.contains(order)).map(|(buyer, id)| format!("order {id} of {buyer} is not in MySQL"))
    }

    fn unconfirmed(&self) -> Option<String> {
        let missing = self.missing(|heard| if let Heard::Pending(id) = heard { Some(id) } else { None });
        missing.or((self.rejected > 0).then(|| format!("{} orders were rejected", self.rejected)))
    }

    fn stranded(&self, held: u64) -> Option<String> {
        if held < self.stock || self.sold_and_remaining != (held, 0) {
            let (stock, counts) = (self.stock, self.sold_and_remaining);
            return Some(format!("sold out with {held} of {stock} units held, and the API counts {counts:?}"));
        }
        let hopeful: BTreeSet<_> = self.answers.iter().filter(|it| it.1 != Heard::Refused).map(|it| &it.0).collect();
        let unaware = self.ledger.iter().find(|row| !self.lost_data && !hopeful.contains(&row.buyer));
        unaware.map(|row| format!("{} holds a unit, and only ever heard refusals", row.buyer))
    }
}

mod the_checker {
    use super::*;

    fn row(id: u64, buyer: &str) -> Row {
        Row { id, buyer: buyer.into(), holds_unit: true }
    }

    /// The promises that are broken once `change` is made to a sound history.
    fn broken_by(change: impl FnOnce(&mut History)) -> Vec<u8> {
        let answers =
            [("ann", Heard::Confirmed(1)), ("bob", Heard::Pending(2)), ("cy", Heard::Unknown), ("di", Heard::Refused)];
        let mut history = History {
            stock: 2,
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
        assert_eq!(broken_by(|it| it.ledger.push(Row { holds_unit: false, ..row(3, "cy") })), [0; 0]);
        assert_eq!(broken_by(|it| (it.ledger[1], it.rejected, it.lost_data) = (row(3, "bob"), 1, true)), [0; 0]);
    }

    #[test]
    fn finds_each_broken_promise() {
        assert_eq!(broken_by(|it| it.stock = 1), [1]);
        assert_eq!(broken_by(|it| it.ledger.push(Row { holds_unit: false, ..row(3, "ann") })), [2]);
        assert_eq!(broken_by(|it| it.answers.push(("bob".into(), Heard::Pending(3)))), [2, 4]);
        assert_eq!(broken_by(|it| (it.ledger[0], it.lost_data) = (row(3, "cy"), true)), [3]);
        assert_eq!(broken_by(|it| it.ledger[1] = row(3, "cy")), [4]);
        assert_eq!(broken_by(|it| it.rejected = 1), [4]);
        assert_eq!(broken_by(|it| it.stock = 3), [5]);
        assert_eq!(broken_by(|it| it.sold_and_remaining = (2, 1)), [5]);
        assert_eq!(broken_by(|it| it.ledger.push(Row { holds_unit: false, ..row(3, "di") })), [5]);
        assert_eq!(broken_by(|it| (it.answers[2].1, it.lost_data) = (Heard::Hasty(3), true)), [10]);
    }
}
