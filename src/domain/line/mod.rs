//! A sale's line: its draw, its waiting list, or both.
//!
//! It keeps ranks and counts, so that a million entries can lose, or move up, without a write to any of them.

pub mod check;
pub mod draw;
pub mod entry;
pub mod turns;

use serde::{Deserialize, Serialize};

use self::{
    draw::{Draw, DrawResult, Seed, Ticket},
    entry::{Ahead, Entry, EntryStatus, Rank, StoredEntry},
};

/// The ledger stores its JSON, so a new field needs `#[serde(default)]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub draw: Option<Draw>,
    pub waiting_list: bool,
    pub waiting: i64,
    /// Rises with each new place in the line.
    pub arrivals: i64,
    /// Rises whenever an entry's status changes, which tells watchers to look.
    pub changes: i64,
    /// The draw's winners who still wait for their order.
    pub owed: i64,
    served_through: Rank,
    /// Whoever waited at or before it has lost, unless owed an order.
    lost_through: Rank,
    /// Tickets are numbered from the front, and later entries by their arrival.
    numbered_through: Rank,
    last_number: i64,
    served_number: i64,
}

/// The ranks after one, up to and with another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stretch {
    pub after: Rank,
    pub through: Rank,
}

impl Line {
    pub fn new(draw: Option<Draw>, waiting_list: bool) -> Self {
        Self { draw, waiting_list, ..Self::default() }
    }

    /// Whether it has a draw that has not closed.
    pub fn is_drawing(&self) -> bool {
        self.draw.as_ref().is_some_and(|draw| draw.result.is_none())
    }

    /// Whether it has the first claim to every unit.
    pub fn is_active(&self) -> bool {
        self.waiting > 0 || self.is_drawing()
    }

    pub fn last_winning(&self) -> Option<Ticket> {
        self.draw.as_ref()?.result.as_ref()?.last_winning
    }

    fn owed_through(&self) -> Option<Rank> {
        self.last_winning().filter(|_| self.owed > 0).map(Rank::Ticket)
    }

    /// Who is served next: the draw's winners, and after them the others.
    pub fn head(&self) -> Stretch {
        match self.owed_through() {
            Some(through) => Stretch { after: self.served_through, through },
            None => Stretch { after: self.served_through.max(self.lost_through), through: Rank::BACK },
        }
    }

    pub fn status_of(&self, entry: &StoredEntry) -> EntryStatus {
        let has_lost = entry.rank <= self.lost_through && self.owed_through() < Some(entry.rank);
        if entry.status == EntryStatus::Waiting && has_lost { EntryStatus::Lost } else { entry.status }
    }

    pub fn show(&self, entry: StoredEntry) -> Entry {
        let (status, is_public) = (self.status_of(&entry), !self.is_drawing());
        let number = number_of(&entry).filter(|_| is_public && status == EntryStatus::Waiting);
        Entry {
            ticket: entry.rank.ticket().filter(|_| is_public),
            ahead: number.map(|number| self.ahead(entry.rank, number)),
            as_of: self.changes,
            status,
            voucher: entry.voucher,
            id: entry.id,
            buyer: entry.buyer,
            created_at: entry.created_at,
        }
    }

    fn ahead(&self, rank: Rank, number: i64) -> Ahead {
        let (after, places) = match self.lost_through {
            // Of those before the lost, only the draw's winners still wait.
            lost @ Rank::Arrival(count) if self.served_through < lost && lost < rank => {
                (lost, self.owed + number - count)
            }
            _ => (self.served_through, number - self.served_number),
        };
        let has_gaps = self.arrivals - self.served_number > self.waiting;
        Ahead {
            places: places - 1,
            gaps_in: has_gaps.then_some(Stretch { after, through: rank }),
            most: self.waiting - 1,
        }
    }

    /// Fixes the draw's entrants and winners, and makes its seed public.
    pub fn close(&mut self, seed: Seed, winners: i64, last_winning: Option<Ticket>) {
        if let Some(draw) = &mut self.draw {
            draw.result = Some(DrawResult { seed, entrants: self.waiting, last_winning });
        }
        self.owed = winners;
        // So the last ticket's number comes just before that of the first to join behind it.
        self.served_number = self.arrivals - self.waiting;
        self.last_number = self.served_number;
        self.set_waiting_list(self.waiting_list);
    }

    /// Without a list, only a draw's entrants and winners go on waiting.
    pub fn set_waiting_list(&mut self, is_on: bool) {
        self.waiting_list = is_on;
        if !is_on {
            self.dismiss();
        }
    }

    /// All who wait have lost. A draw must be closed first.
    pub fn end(&mut self) {
        self.owed = 0;
        self.dismiss();
    }

    fn dismiss(&mut self) {
        if self.waiting > self.owed && !self.is_drawing() {
            self.lost_through = Rank::Arrival(self.arrivals);
            self.shorten(self.waiting - self.owed);
        }
    }

    /// For the first entry that waits.
    pub fn serve(&mut self, entry: &StoredEntry) {
        if number_of(entry).is_none() {
            self.number(1, entry.rank);
        }
        (self.served_through, self.served_number) = (entry.rank, number_of(entry).unwrap_or(self.last_number));
        self.depart(entry);
    }

    /// For any entry that waits. Gives the rank of the gap that it leaves in the numbers.
    pub fn leave(&mut self, entry: &StoredEntry) -> Option<Rank> {
        self.depart(entry);
        // A ticket without a number will get none, so the tickets' numbers end one sooner.
        (!self.is_drawing()).then(|| number_of(entry).map_or(Rank::LAST_TICKET, |_| entry.rank))
    }

    fn depart(&mut self, entry: &StoredEntry) {
        self.owed -= i64::from(self.owed_through() >= Some(entry.rank));
        self.shorten(1);
    }

    fn shorten(&mut self, entries: i64) {
        self.waiting -= entries;
        self.changes += 1;
        if !self.is_active() {
            (self.served_through, self.served_number) = (Rank::Arrival(self.arrivals), self.arrivals);
        }
    }

    /// The tickets that wait and may have no number yet.
    pub fn unnumbered(&self) -> Option<Stretch> {
        let has_result = self.draw.is_some() && !self.is_drawing();
        let through = if self.lost_through == Rank::Front { Rank::BACK } else { self.head().through };
        Some(Stretch { after: self.head().after.max(self.numbered_through), through: through.min(Rank::LAST_TICKET) })
            .filter(|it| has_result && self.waiting > 0 && it.after < it.through)
    }

    /// Notes that the next `count` tickets have been numbered. Gives the number before their first.
    pub fn number(&mut self, count: i64, through: Rank) -> i64 {
        self.numbered_through = through;
        self.last_number += count;
        self.last_number - count
    }
}

fn number_of(entry: &StoredEntry) -> Option<i64> {
    if let Rank::Arrival(count) = entry.rank { Some(count) } else { entry.number }
}

#[cfg(test)]
mod tests;
