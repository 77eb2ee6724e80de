//! A visitor sends the same token several times, and a provider's signature costs more than the rest of a request.

use std::sync::{Arc, Weak};

use metrics::Counter;
use moka::{policy::EvictionPolicy, sync::Cache};
use sha2::{Digest, Sha256};

use super::key::Key;
use crate::domain::caller::Caller;

const MOST_BYTES: u64 = 16 << 20;
/// What an entry takes beside its texts.
const ENTRY_BYTES: usize = 250;

/// Stands for a token, which is long and a secret.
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
        // By frequency, a full cache would turn away the token that has just come, whose next use is the nearest.
        let callers = Cache::builder().eviction_policy(EvictionPolicy::lru()).weigher(weight).max_capacity(MOST_BYTES);
        Self { callers: callers.build(), hits: metrics::counter!("flashgate_remembered_tokens_total") }
    }

    /// The key set alone holds on to a key, so its tokens are forgotten when it leaves.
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
