use std::collections::{HashMap, VecDeque};

use proptest::{collection::vec, prelude::*};

use super::{
    turns::{JoinOutcome, Turn, Turns, Wish},
    *,
};
use crate::domain::{
    caller::Caller,
    ids::BuyerId,
    sale::Sale,
    samples::{noon, sale},
};

const SEED: Seed = Seed([7; 32]);

/// A line as the ledger runs it, beside a plain queue that says how it should run.
struct Played {
    sale: Sale,
    turns: Turns,
    queue: VecDeque<BuyerId>,
    statuses: HashMap<BuyerId, EntryStatus>,
    owed: usize,
}

impl Played {
    fn new(waiting_list: bool) -> Self {
        let mut sale = sale(1, 0);
        let draw = Draw { entries_open_at: noon(), seed_hash: SEED.hash(), result: None };
        sale.line = Some(Box::new(Line::new(Some(draw), waiting_list)));
        let turns = Turns { seed: Some(SEED), ..Turns::default() };
        Self { sale, turns, queue: VecDeque::new(), statuses: HashMap::new(), owed: 0 }
    }

    fn line(&mut self) -> &mut Line {
        self.sale.line.as_mut().unwrap()
    }

    fn wish(&mut self, buyer: u8, wish: Wish) {
        let caller = Caller::new(BuyerId::new(&buyer.to_string()).unwrap(), [].into_iter(), noon());
        let (buyer, is_drawing) = (caller.buyer.clone(), self.line().is_drawing());
        let outcome = self.turns.take(&mut self.sale, &Turn { caller, wish }, noon()).outcome;
        if outcome == Some(JoinOutcome::Joined) {
            self.queue.push_back(buyer.clone());
            self.statuses.insert(buyer, EntryStatus::Waiting);
            if is_drawing {
                self.queue.make_contiguous().sort_by_key(|buyer| SEED.ticket(buyer));
            }
        } else if let Some(place) = self.queue.iter().position(|it| *it == buyer && wish == Wish::Leave) {
            self.owed -= usize::from(place < self.owed);
            self.queue.remove(place);
            self.statuses.insert(buyer, EntryStatus::Left);
        }
    }

    fn waiting_in(&self, Stretch { after, through }: Stretch) -> Vec<StoredEntry> {
        let waits = |it: &&StoredEntry| it.status == EntryStatus::Waiting && after < it.rank && it.rank <= through;
        let mut entries = Vec::from_iter(self.turns.entries.values().filter(waits).cloned());
        entries.sort_by_key(|entry| entry.rank);
        entries
    }

    fn lose_behind(&mut self, place: usize) {
        self.statuses.extend(self.queue.split_off(place).into_iter().map(|buyer| (buyer, EntryStatus::Lost)));
    }

    fn step(&mut self, step: u8, buyer: u8) {
        match (step, self.line().is_drawing()) {
            (0..5, _) => self.wish(buyer, Wish::Join),
            (5, _) => self.wish(buyer, Wish::Leave),
            (6, _) => self.line().set_waiting_list(buyer > 3),
            (7, true) => {
                self.owed = self.queue.len().min(usize::from(buyer % 4));
                let (owed, last) = (self.owed, self.owed.checked_sub(1).map(|it| SEED.ticket(&self.queue[it])));
                self.line().close(SEED, owed as i64, last);
            }
            (7 | 8, false) => {
                let head = self.line().head();
                let first = self.waiting_in(head).into_iter().next();
                assert_eq!(first.as_ref().map(|it| &it.buyer), self.queue.pop_front().as_ref());
                let Some(first) = first else { return };
                self.line().serve(&first);
                self.owed = self.owed.saturating_sub(1);
                self.statuses.insert(first.buyer.clone(), EntryStatus::Won);
                self.turns.orders.insert(first.buyer.clone(), crate::domain::ids::OrderId(1));
                self.turns.entries.insert(first.buyer.clone(), StoredEntry { status: EntryStatus::Won, ..first });
            }
            (9, false) => {
                let Some(stretch) = self.line().unnumbered() else { return };
                let Some(next) = self.waiting_in(stretch).into_iter().next() else { return };
                let number = Some(self.line().number(1, next.rank) + 1);
                self.turns.entries.insert(next.buyer.clone(), StoredEntry { number, ..next });
            }
            _ => {}
        }
        if !self.line().is_drawing() && !self.line().waiting_list {
            self.lose_behind(self.owed);
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_line_runs_as_a_plain_queue_would(waiting_list: bool, steps in vec((0..10_u8, 0..12_u8), 0..80)) {
        let mut played = Played::new(waiting_list);
        for (step, buyer) in steps {
            played.step(step, buyer);
            let line = played.line().clone();
            prop_assert_eq!((line.waiting, line.owed), (played.queue.len() as i64, played.owed as i64));
            for entry in played.turns.entries.values().map(|entry| line.show(entry.clone())) {
                prop_assert_eq!(entry.status, played.statuses[&entry.buyer]);
                prop_assert!(!line.is_drawing() || (entry.ticket, entry.ahead) == (None, None));
                let place = played.queue.iter().position(|buyer| *buyer == entry.buyer);
                if let Some(ahead) = entry.ahead {
                    let is_ahead = |rank| ahead.gaps_in.is_some_and(|it| it.after < rank && rank <= it.through);
                    let gaps = played.turns.gaps.iter().filter(|(rank, _)| is_ahead(*rank)).count();
                    prop_assert_eq!(Some(ahead.less(gaps as i64) as usize), place);
                }
            }
        }
    }
}
