//! Keeps whole answers to queries that do not depend on the caller, by the very bytes that asked.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use async_graphql::{Name, Response, Value};
use bytes::Bytes;
use metrics::{Counter, counter};
use moka::{policy::EvictionPolicy, sync::Cache};

use crate::{
    cache::fresh_until,
    domain::{clock::as_text, ids::random_token},
    graphql::{Footprint, Marks, Prepared, Services},
};

/// What the documented freshness leaves after a sale's snapshot.
const LIFE_WITH_A_SALE: Duration = Duration::from_millis(50);
const CAPACITY_BYTES: u64 = 4 << 20;
/// The cache evicts a little late, so it must not be handed large ones.
const LARGEST_BYTES: usize = 256 << 10;

pub struct KeptAnswers {
    services: Arc<Services>,
    answers: Cache<Box<[u8]>, Arc<Kept>>,
    hits: Counter,
}

struct Kept {
    /// The present time goes between each two.
    pieces: Vec<Bytes>,
    until: Instant,
    changes: u64,
    is_only_for_strangers: bool,
}

/// What is noted before a query runs.
pub struct Candidate {
    footprint: Arc<Footprint>,
    clock_keys: Vec<Name>,
    began: Instant,
    changes: u64,
}

impl KeptAnswers {
    pub fn new(services: Arc<Services>) -> Self {
        let weight = |request: &[u8], kept: &Kept| {
            (256 + request.len() + kept.pieces.iter().map(|piece| 64 + piece.len()).sum::<usize>()) as u32
        };
        let answers = Cache::<Box<[u8]>, Arc<Kept>>::builder()
            .max_capacity(CAPACITY_BYTES)
            .eviction_policy(EvictionPolicy::lru());
        let answers = answers.weigher(move |request, kept| weight(request, kept)).build();
        Self { services, answers, hits: counter!("flashgate_cache_reads_total", "level" => "answer") }
    }

    /// Also tells whether it holds the time.
    pub fn get(&self, request: &[u8], has_token: bool) -> Option<(Bytes, bool)> {
        let kept = self.answers.get(request)?;
        if Instant::now() >= kept.until
            || kept.changes != self.services.changes()
            || (has_token && kept.is_only_for_strangers)
        {
            return None;
        }
        self.hits.increment(1);
        Some(match &kept.pieces[..] {
            [whole] => (whole.clone(), false),
            pieces => (pieces.join(as_text(self.services.clock.now()).as_bytes()).into(), true),
        })
    }

    pub fn consider(&self, prepared: &mut Prepared) -> Option<Candidate> {
        let (changes, began) = prepared.is_cached.then(|| (self.services.changes(), Instant::now()))?;
        Some(Candidate { footprint: prepared.trace(), clock_keys: prepared.clock_keys.clone(), began, changes })
    }

    /// Keeps no failure, and no absence either, since what is created shows everywhere at once.
    pub fn keep(&self, request: &[u8], has_token: bool, candidate: Candidate, response: &Response) {
        let Marks { saw_caller, sales_hold_until } = candidate.footprint.marks();
        let Value::Object(roots) = &response.data else { return };
        if response.is_err() || roots.values().any(|root| *root == Value::Null) || (saw_caller && has_token) {
            return;
        }
        let (mut roots, mark) = (roots.clone(), random_token() + &random_token());
        for key in &candidate.clock_keys {
            roots.entry(key.clone()).and_modify(|time| *time = mark.as_str().into());
        }
        let Ok(json) = serde_json::to_string(&Response::new(Value::Object(roots))) else { return };
        if request.len() + json.len() > LARGEST_BYTES {
            return;
        }
        let mut until = fresh_until(candidate.began);
        if let Some(turn) = sales_hold_until {
            let until_turn = (turn - self.services.clock.now()).to_std().unwrap_or_default();
            until = until.min(candidate.began + LIFE_WITH_A_SALE.min(until_turn));
        }
        let pieces = json.split(&mark).map(|piece| Bytes::copy_from_slice(piece.as_bytes())).collect();
        let kept = Kept { pieces, until, changes: candidate.changes, is_only_for_strangers: saw_caller };
        self.answers.insert(request.into(), Arc::new(kept));
    }
}
