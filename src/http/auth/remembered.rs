//! A cache of verified tokens. A visitor sends the same token several times, and checking a provider's signature costs
//! more than the rest of a request.

use std::sync::{Arc, Weak};

use metrics::Counter;
use moka::{policy::EvictionPolicy, sync::Cache};
use sha2::{Digest, Sha256};

use super::key::Key;
use crate::domain::caller::Caller;

const MOST_BYTES: u64 = 16 << 20;
/// What an entry takes beside its texts.
const ENTRY_BYTES: usize = 250;

/// A token's SHA-256. It is the cache's key, since the token itself is long and a secret.
#[derive(PartialEq, Eq, Hash)]
pub struct Fingerprint([u8; 32]);

impl Fingerprint {
    pub fn of(token: &str) -> Self {
        Self(Sha256::digest(token).into())
    }
}

pub struct Remembered {
    callers: Cache<Fingerprint, (Caller, Weak<Key>)>,
    hits: Counter,
}

impl Remembered {
    pub fn new() -> Self {
        let weight = |_: &Fingerprint, (caller, _): &(Caller, _)| {
            let texts = caller.roles().chain([caller.buyer.as_str()]);
            (ENTRY_BYTES + texts.map(|text| size_of::<Box<str>>() + text.len()).sum::<usize>()) as u32
        };
        // LRU, since eviction by frequency would turn away a new token, which is the one most likely to be used next.
        let callers = Cache::builder().eviction_policy(EvictionPolicy::lru()).weigher(weight).max_capacity(MOST_BYTES);
        Self { callers: callers.build(), hits: metrics::counter!("flashgate_remembered_tokens_total") }
    }

    /// The caller that a remembered token names, and the key that signed it. The cache holds keys only weakly, so a
    /// token is forgotten when its key leaves the provider's set.
    pub fn caller(&self, token: &Fingerprint) -> Option<(Caller, Arc<Key>)> {
        let (caller, key) = self.callers.get(token)?;
        let key = key.upgrade()?;
        self.hits.increment(1);
        Some((caller, key))
    }

    pub fn insert(&self, token: Fingerprint, caller: Caller, key: &Arc<Key>) {
        self.callers.insert(token, (caller, Arc::downgrade(key)));
    }
}
