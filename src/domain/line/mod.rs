//! A sale's line: its draw, its waiting list, or both.
//!
//! Each entry has a rank, and entries are served by rank: first the draw's tickets, and then later arrivals. `Line`
//! keeps only a few ranks and counts, so that a million entries can lose, or move up, without a write to any of them.
//!
//! For example, a sale of 2 units has a draw and a waiting list. Ann, Bob, Cy and Dee enter, and their tickets put them
//! in the order Cy, Ann, Dee, Bob. Once the draw has closed, they are numbered 1 to 4 in that order.
//!
//! ```text
//! step                          waiting  owed  what else changes
//! The draw closes.              4        2     The last winning ticket is Ann's.
//! Eve joins the waiting list.   5        2     Her rank is Arrival(5), and her number is 5.
//! Cy and Ann get their orders.  3        0     served_through is Ann's ticket, and served_number is 2.
//! Dee leaves.                   2        0     Her number 3 becomes a gap.
//! Cy cancels. Bob is served.    1        0     served_through is Bob's ticket, and served_number is 4.
//! The sale ends.                0        0     lost_through is Arrival(5).
//! ```
//!
//! Just after Dee has left, Eve asks how many are ahead of her. Between `served_number` 2 and her own 5 lie two places.
//! One of them is a gap, so the answer is 1, which is Bob.
//!
//! When the sale ends, Eve's row is not written, and still says WAITING. `Line::status_of` reports her as LOST, because
//! her rank is not after `lost_through`.

pub mod check;
pub mod draw;
pub mod entry;
pub mod turns;

use serde::{Deserialize, Serialize};

use self::{
    draw::{Draw, DrawResult, Seed, Ticket},
    entry::{Ahead, Entry, EntryStatus, Rank, StoredEntry},
};

/// The state of one sale's line, without its entries. The ledger stores its JSON, so a new field needs
/// `#[serde(default)]`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub draw: Option<Draw>,
    /// Whether buyers can join, and go on waiting, outside the draw.
    pub waiting_list: bool,
    /// How many entries wait, including the draw's winners who have no order yet.
    pub waiting: i64,
    /// How many places the line has ever given out. A new entry takes its id from this count.
    pub arrivals: i64,
    /// A counter that rises whenever an entry's status changes, which tells watchers to read their entry again.
    pub changes: i64,
    /// How many of the draw's winners still wait for their order.
    pub owed: i64,
    /// The rank of the entry that was served last. When the line empties, this moves to the latest arrival.
    served_through: Rank,
    /// An entry that was waiting at or before this rank has lost, unless it is a winner who is owed an order.
    lost_through: Rank,
    /// The rank up to which tickets have their number, which is their place in the line. Tickets are numbered from the
    /// front after the draw has closed. A later entry needs no numbering, since its arrival is its number.
    numbered_through: Rank,
    /// The number that was last given to a ticket.
    last_number: i64,
    /// The number at `served_through`. The places ahead of an entry are counted from here.
    served_number: i64,
}

/// A range of ranks, which excludes `after` and includes `through`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stretch {
    pub after: Rank,
    pub through: Rank,
}

impl Line {
    pub fn new(draw: Option<Draw>, waiting_list: bool) -> Self {
        Self { draw, waiting_list, ..Self::default() }
    }

    /// Whether the line has a draw that has not closed.
    pub fn is_drawing(&self) -> bool {
        self.draw.as_ref().is_some_and(|draw| draw.result.is_none())
    }

    /// Whether the line has the first claim to every unit, so that nobody can buy past it.
    pub fn is_active(&self) -> bool {
        self.waiting > 0 || self.is_drawing()
    }

    pub fn last_winning(&self) -> Option<Ticket> {
        self.draw.as_ref()?.result.as_ref()?.last_winning
    }

    /// The rank of the draw's last winner, as long as any winner still waits for an order.
    fn owed_through(&self) -> Option<Rank> {
        self.last_winning().filter(|_| self.owed > 0).map(Rank::Ticket)
    }

    /// The ranks that are served next: the draw's winners while any is owed an order, and then all the others.
    pub fn head(&self) -> Stretch {
        match self.owed_through() {
            Some(through) => Stretch { after: self.served_through, through },
            None => Stretch { after: self.served_through.max(self.lost_through), through: Rank::BACK },
        }
    }

    /// The entry's true status. An entry that is stored as waiting may have lost since.
    pub fn status_of(&self, entry: &StoredEntry) -> EntryStatus {
        let has_lost = entry.rank <= self.lost_through && self.owed_through() < Some(entry.rank);
        if entry.status == EntryStatus::Waiting && has_lost { EntryStatus::Lost } else { entry.status }
    }

    /// The entry as its buyer may see it. Its ticket and its place stay secret until the draw has closed.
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
            // The entry joined after others had lost. Of all who came before then, only the draw's winners still wait.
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
        // The tickets are numbered from here, so that the last one comes just before the first later arrival.
        self.served_number = self.arrivals - self.waiting;
        self.last_number = self.served_number;
        self.set_waiting_list(self.waiting_list);
    }

    /// Turns the waiting list on or off. Without a list, only an open draw's entrants and a closed draw's winners go on
    /// waiting, and all others lose.
    pub fn set_waiting_list(&mut self, is_on: bool) {
        self.waiting_list = is_on;
        if !is_on {
            self.dismiss();
        }
    }

    /// Ends the line, so that all who wait have lost. A draw must be closed first.
    pub fn end(&mut self) {
        self.owed = 0;
        self.dismiss();
    }

    /// Makes every waiting entry lose, except the winners who are owed an order. Does nothing while a draw is open.
    fn dismiss(&mut self) {
        if self.waiting > self.owed && !self.is_drawing() {
            self.lost_through = Rank::Arrival(self.arrivals);
            self.shorten(self.waiting - self.owed);
        }
    }

    /// Takes an entry out of the line because it has its order. It must be the first entry that waits.
    pub fn serve(&mut self, entry: &StoredEntry) {
        if number_of(entry).is_none() {
            self.number(1, entry.rank);
        }
        (self.served_through, self.served_number) = (entry.rank, number_of(entry).unwrap_or(self.last_number));
        self.depart(entry);
    }

    /// Takes any waiting entry out of the line, and gives the rank of the gap that it leaves in the numbers. Leaving an
    /// open draw makes no gap.
    pub fn leave(&mut self, entry: &StoredEntry) -> Option<Rank> {
        self.depart(entry);
        // A ticket that leaves before it is numbered never gets a number, so its gap lies after the last ticket.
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

    /// The range of ranks that holds the waiting tickets which may have no number yet.
    pub fn unnumbered(&self) -> Option<Stretch> {
        let has_result = self.draw.is_some() && !self.is_drawing();
        let through = if self.lost_through == Rank::Front { Rank::BACK } else { self.head().through };
        Some(Stretch { after: self.head().after.max(self.numbered_through), through: through.min(Rank::LAST_TICKET) })
            .filter(|it| has_result && self.waiting > 0 && it.after < it.through)
    }

    /// Notes that the next `count` tickets, up to the rank `through`, have been numbered. Gives the number just before
    /// the first of them.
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
