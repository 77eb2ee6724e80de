//! How buyers join and leave a line.

use std::collections::{HashMap, HashSet};

use strum::IntoStaticStr;

use super::{
    draw::Seed,
    entry::{Entry, EntryStatus, Rank, StoredEntry},
};
use crate::domain::{
    caller::Caller,
    clock::Time,
    ids::{BuyerId, OrderId},
    sale::{Closed, Sale},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Wish {
    Join,
    Leave,
}

/// One buyer's request to join or leave a line.
pub struct Turn {
    pub caller: Caller,
    pub wish: Wish,
}

/// How a request to join ended. If several outcomes apply, the first in this list is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum JoinOutcome {
    AlreadyOrdered,
    AlreadyInLine,
    NotFound,
    NotEligible,
    Ended,
    /// The sale has no draw or waiting list that takes entries at this time.
    NoLine,
    /// The buyer can buy at once, so there is nothing to wait for.
    OnSale,
    Joined,
}

/// The answer to one `Turn`.
#[derive(Clone, Default)]
pub struct Reply {
    /// `None` for a buyer who leaves, or if there is no such sale.
    pub outcome: Option<JoinOutcome>,
    pub entry: Option<Entry>,
    pub order: Option<OrderId>,
}

/// What is known of some buyers of one sale, and what their turns have changed.
#[derive(Clone, Default)]
pub struct Turns {
    /// The latest order of each of these buyers who has one. Pending orders count too.
    pub orders: HashMap<BuyerId, OrderId>,
    /// How many orders the sale has, as the gate counts them.
    pub admitted: i64,
    /// The draw's seed, from which a new entrant's ticket is made. It is set only while the draw takes entries.
    pub seed: Option<Seed>,
    pub entries: HashMap<BuyerId, StoredEntry>,
    /// The buyers whose entry has changed, and must be written.
    pub changed: HashSet<BuyerId>,
    /// The gaps that these turns have made: the rank of each, and the id of the entry that has left.
    pub gaps: Vec<(Rank, i64)>,
}

impl Turns {
    /// Lets one buyer join or leave, and updates the sale's line.
    pub fn take(&mut self, sale: &mut Sale, Turn { caller, wish }: &Turn, now: Time) -> Reply {
        let buyer = &caller.buyer;
        let outcome = (*wish == Wish::Join).then(|| self.outcome(sale, caller, now));
        let (voucher, order) = (sale.voucher, self.orders.get(buyer).copied());
        let Some(line) = &mut sale.line else { return Reply { outcome, entry: None, order } };

        let old = self.entries.get(buyer);
        let new = match (outcome, old) {
            (None, Some(old)) if line.status_of(old) == EntryStatus::Waiting => {
                self.gaps.extend(line.leave(old).map(|rank| (rank, old.id)));
                Some(StoredEntry { status: EntryStatus::Left, ..old.clone() })
            }
            (Some(JoinOutcome::Joined), _) => {
                // An entrant who comes back to a draw has the same ticket as before.
                line.arrivals += i64::from(old.is_none() || !line.is_drawing());
                line.changes += i64::from(old.is_some());
                line.waiting += 1;
                Some(StoredEntry {
                    voucher,
                    id: old.map_or(line.arrivals, |old| old.id),
                    buyer: buyer.clone(),
                    rank: match self.seed.filter(|_| line.is_drawing()) {
                        Some(seed) => Rank::Ticket(seed.ticket(buyer)),
                        None => Rank::Arrival(line.arrivals),
                    },
                    status: EntryStatus::Waiting,
                    number: None,
                    created_at: now,
                })
            }
            _ => None,
        };
        if let Some(new) = new {
            self.changed.insert(buyer.clone());
            self.entries.insert(buyer.clone(), new);
        }
        let entry = self.entries.get(buyer).map(|entry| line.show(entry.clone()));
        // This only ever sets `lined`. The usher clears it, once the gate has all the line's buyers.
        if line.is_active() && !sale.terms.lined {
            sale.revise(now, |terms| terms.lined = true);
        }
        Reply { outcome, entry, order }
    }

    fn outcome(&self, sale: &Sale, caller: &Caller, now: Time) -> JoinOutcome {
        let admitted = self.admitted.max(sale.recorded.count);
        let (line, closed) = (sale.line.as_deref(), sale.terms.closed_to(caller, now, admitted));
        let own = line.zip(self.entries.get(&caller.buyer)).map(|(line, entry)| line.status_of(entry));
        let opens_at = line.filter(|line| line.is_drawing()).and_then(|line| Some(line.draw.as_ref()?.entries_open_at));
        match (closed, line) {
            _ if self.orders.contains_key(&caller.buyer) => JoinOutcome::AlreadyOrdered,
            _ if own == Some(EntryStatus::Waiting) => JoinOutcome::AlreadyInLine,
            (Some(Closed::NotFound), _) => JoinOutcome::NotFound,
            (Some(Closed::NotEligible), _) => JoinOutcome::NotEligible,
            (Some(Closed::Ended), _) => JoinOutcome::Ended,
            _ if opens_at.is_some_and(|opens_at| opens_at <= now) => JoinOutcome::Joined,
            (Some(Closed::NotStarted), _) | (_, None) => JoinOutcome::NoLine,
            (_, Some(line)) if !line.waiting_list => JoinOutcome::NoLine,
            (None, _) => JoinOutcome::OnSale,
            _ => JoinOutcome::Joined,
        }
    }
}
