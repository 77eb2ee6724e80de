//! A draw, whose order of entrants is fixed before they enter. docs/fair-sales.md shows how anybody can check one.

use std::fmt;

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::domain::{clock::Time, ids::BuyerId};

/// The random bytes from which all of a draw's tickets follow. Its hash is published at the start, and the seed itself
/// is a secret until entries have closed.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Seed(pub [u8; 32]);

/// An entrant's lot: the HMAC-SHA256 of the buyer's id, with the seed as its key. The lowest ticket is served first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ticket(pub [u8; 32]);

impl Seed {
    pub fn random() -> Self {
        Self(rand::random())
    }

    pub fn hash(&self) -> [u8; 32] {
        Sha256::digest(self.0).into()
    }

    pub fn ticket(&self, buyer: &BuyerId) -> Ticket {
        // HMAC pads a short key with zeros to a block, which is the size that `new` takes.
        let mut key = [0; 64];
        key[..32].copy_from_slice(&self.0);
        Ticket(Hmac::<Sha256>::new(&key.into()).chain_update(buyer.as_str()).finalize().into_bytes().into())
    }
}

impl fmt::Debug for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Seed(…)")
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    pub entries_open_at: Time,
    pub seed_hash: [u8; 32],
    /// `None` until entries have closed.
    pub result: Option<DrawResult>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DrawResult {
    pub seed: Seed,
    pub entrants: i64,
    /// The highest ticket that has won. `None` if nobody has.
    pub last_winning: Option<Ticket>,
}
