//! Audits a line's entries against promise 8 of docs/reliability.md: a line is served in order, and loses no entry.

use super::{
    Line,
    draw::Seed,
    entry::{EntryStatus, Rank, StoredEntry},
};
use crate::domain::ids::OrderId;

/// A running summary of a line's entries, from which `findings` tells what is wrong. Entries can be added in any order.
#[derive(Default)]
pub struct LineCheck {
    wrong_tickets: i64,
    won_without_order: i64,
    waiting: i64,
    first_waiting: Option<Rank>,
    last_won: Option<Rank>,
    first_lost: Option<Rank>,
}

impl LineCheck {
    pub fn add(&mut self, line: &Line, seed: Option<Seed>, entry: &StoredEntry, order: Option<OrderId>) {
        // An erased entrant's ticket cannot be checked, since it was made from an id that is gone.
        let (ticket, due) =
            (entry.rank.ticket().filter(|_| !entry.buyer.is_alias()), seed.map(|it| it.ticket(&entry.buyer)));
        self.wrong_tickets += i64::from(ticket.is_some() && ticket != due);
        let earliest = |other: Option<Rank>| Some(other.map_or(entry.rank, |other| other.min(entry.rank)));
        match line.status_of(entry) {
            EntryStatus::Waiting => {
                (self.waiting, self.first_waiting) = (self.waiting + 1, earliest(self.first_waiting))
            }
            EntryStatus::Won => {
                self.won_without_order += i64::from(order.is_none());
                self.last_won = self.last_won.max(Some(entry.rank));
            }
            EntryStatus::Lost => self.first_lost = earliest(self.first_lost),
            EntryStatus::Left => {}
        }
    }

    /// One sentence for each rule that the line breaks. None of them names a ticket, which may still be a secret.
    pub fn findings(&self, line: &Line, seed: Option<Seed>) -> Vec<String> {
        let Self { wrong_tickets, won_without_order, waiting, .. } = self;
        let is_own_seed = line.draw.as_ref().map(|draw| draw.seed_hash) == seed.map(|seed| seed.hash());
        let is_passed = |rank: Option<Rank>| rank.is_some() && rank < self.last_won;
        // Once some have lost, only those who join anew can win.
        let has_passed_loser = is_passed(self.first_lost) && self.last_won <= Some(Rank::LAST_TICKET);
        let rules = [
            (is_own_seed, "Its draw's seed does not have the hash that was published.".into()),
            (*wrong_tickets == 0, format!("{wrong_tickets} entries have a ticket that its seed does not give.")),
            (*won_without_order == 0, format!("{won_without_order} entries have won, and have no order.")),
            (*waiting == line.waiting, format!("{waiting} entries wait, and it counts {}.", line.waiting)),
            (!is_passed(self.first_waiting) && !has_passed_loser, "An entry was served out of its turn.".into()),
        ];
        rules.into_iter().filter(|(holds, _)| !holds).map(|(_, finding)| finding).collect()
    }
}
