//! A buyer's place in a sale's line.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use super::{Stretch, draw::Ticket};
use crate::domain::{
    clock::Time,
    ids::{BuyerId, VoucherId},
};

/// Where an entry stands in its line. All of a draw's tickets are served first, and then those who joined later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Rank {
    /// Ahead of everybody. No entry has this rank; it marks the start of a range.
    #[default]
    Front,
    Ticket(Ticket),
    /// A place on the waiting list: the value of `Line::arrivals` when the buyer joined.
    Arrival(i64),
}

impl Rank {
    pub const LAST_TICKET: Self = Self::Ticket(Ticket([u8::MAX; 32]));
    pub const BACK: Self = Self::Arrival(i64::MAX);

    pub fn ticket(self) -> Option<Ticket> {
        if let Self::Ticket(ticket) = self { Some(ticket) } else { None }
    }

    /// The stored form of the rank, whose bytes sort in the same order as the ranks.
    pub fn to_bytes(self) -> Vec<u8> {
        match self {
            Self::Front => Vec::new(),
            Self::Ticket(ticket) => [&[0], &ticket.0[..]].concat(),
            Self::Arrival(count) => [&[1], &count.to_be_bytes()[..]].concat(),
        }
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        match bytes.split_first()? {
            (0, ticket) => Some(Self::Ticket(Ticket(ticket.try_into().ok()?))),
            (_, count) => Some(Self::Arrival(i64::from_be_bytes(count.try_into().ok()?))),
        }
    }

    /// The rank as one number, for a page's cursor. A ticket is cut to its first 63 bits and made negative, so that it
    /// sorts before every arrival.
    pub fn abridged(self) -> i64 {
        match self {
            Self::Front => i64::MIN,
            Self::Ticket(Ticket([a, b, c, d, e, f, g, h, ..])) => {
                i64::MIN + (u64::from_be_bytes([a, b, c, d, e, f, g, h]) >> 1) as i64
            }
            Self::Arrival(count) => count,
        }
    }

    /// The lowest rank for which `abridged` gives this number.
    pub fn lowest_of(abridged: i64) -> Self {
        let mut ticket = [0; 32];
        ticket[..8].copy_from_slice(&(abridged << 1).to_be_bytes());
        if abridged < 0 { Self::Ticket(Ticket(ticket)) } else { Self::Arrival(abridged) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum EntryStatus {
    Waiting,
    Won,
    Lost,
    Left,
}

/// An entry as it is stored. Its status is never `Lost`, which only `Line::status_of` can tell, and its rank may still
/// be a secret.
#[derive(Clone, Debug, PartialEq)]
pub struct StoredEntry {
    pub voucher: VoucherId,
    /// The entry's id, which is unique only within its sale.
    pub id: i64,
    pub buyer: BuyerId,
    pub rank: Rank,
    pub status: EntryStatus,
    /// A ticket's place in the line, once it has been numbered after the draw. An arrival has its number in its rank.
    pub number: Option<i64>,
    pub created_at: Time,
}

/// An entry as its buyer may see it.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub voucher: VoucherId,
    pub id: i64,
    pub buyer: BuyerId,
    pub status: EntryStatus,
    pub created_at: Time,
    pub ticket: Option<Ticket>,
    pub ahead: Option<Ahead>,
    /// The value of `Line::changes` when the entry was read, which tells the later of two readings.
    pub as_of: i64,
}

/// The places before an entry, some of which may be gaps that others have left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ahead {
    pub places: i64,
    /// The ranks in which to count the gaps. `None` if the line has no gaps.
    pub gaps_in: Option<Stretch>,
    /// How many others wait in the whole line. No more than that can be ahead.
    pub most: i64,
}

impl Ahead {
    /// How many buyers are ahead, given the number of gaps in `gaps_in`.
    pub fn less(self, gaps: i64) -> i64 {
        (self.places - gaps).min(self.most).max(0)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn rank() -> impl Strategy<Value = Rank> {
        prop_oneof![any::<[u8; 32]>().prop_map(|it| Rank::Ticket(Ticket(it))), (1..i64::MAX).prop_map(Rank::Arrival)]
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_form_of_a_rank_keeps_its_order(one in rank(), other in rank()) {
            prop_assert_eq!(Rank::from_bytes(&one.to_bytes()), Some(one));
            prop_assert_eq!(one.to_bytes().cmp(&other.to_bytes()), one.cmp(&other));
            prop_assert_eq!(one.abridged().cmp(&other.abridged()), one.cmp(&other));
            let lowest = Rank::lowest_of(one.abridged());
            prop_assert!(lowest <= one && lowest.abridged() == one.abridged());
        }
    }
}
