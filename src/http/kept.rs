//! Keeps whole answers by the very bytes that asked, for all callers who would get the same.

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use async_graphql::{Name, Response, Value};
use bytes::Bytes;
use metrics::{Counter, counter};
use moka::{policy::EvictionPolicy, sync::Cache};
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::reply::Body;
use crate::{
    cache::{Seen, fresh_until},
    domain::{caller::Caller, clock::as_text, ids::random_token},
    graphql::{Footprint, Marks, Prepared, Services},
    services::orders::RollCall,
};

const CAPACITY_BYTES: u64 = 4 << 20;
/// The cache evicts a little late, so it must not be handed large ones.
const LARGEST_BYTES: usize = 256 << 10;
const LONGEST_WAIT_FOR_RENEWAL: Duration = Duration::from_millis(100);

pub struct KeptAnswers {
    services: Arc<Services>,
    answers: Cache<Box<[u8]>, Arc<Kept>>,
    hits: Counter,
}

pub struct Kept {
    /// The present time goes between each two.
    pieces: Vec<Bytes>,
    compressed: Arc<OnceLock<Bytes>>,
    bytes: usize,
    until: Instant,
    seen: Seen,
    readers: Readers,
    roll_call: Option<RollCall>,
    /// Ends when the first who found it stale has run the query.
    renewal: OnceLock<CancellationToken>,
}

#[derive(Clone, Copy)]
enum Readers {
    All,
    WithoutKnownRole,
    WithoutToken,
}

impl Readers {
    fn include(self, caller: Option<&Caller>) -> bool {
        match self {
            Self::All => true,
            Self::WithoutKnownRole => !caller.is_some_and(Caller::has_known_role),
            Self::WithoutToken => caller.is_none(),
        }
    }
}

pub enum Found {
    Answer {
        body: Body,
        has_time: bool,
    },
    /// Others may be waiting for this caller's answer, until the guard is dropped.
    Nothing(Option<DropGuard>),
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
        let answers =
            Cache::<_, Arc<Kept>>::builder().max_capacity(CAPACITY_BYTES).eviction_policy(EvictionPolicy::lru());
        let answers = answers.weigher(|_, kept| kept.bytes as u32).build();
        Self { services, answers, hits: counter!("flashgate_cache_reads_total", "level" => "answer") }
    }

    /// The last answer to these bytes, however old.
    pub fn last(&self, request: &[u8], caller: Option<&Caller>) -> Option<Arc<Kept>> {
        self.answers.get(request).filter(|kept| kept.readers.include(caller))
    }

    pub async fn offer(&self, mut kept: Arc<Kept>, request: &[u8], caller: Option<&Caller>) -> Found {
        if !self.is_fresh(&kept) {
            // Or the whole crowd would run the query at once.
            let own = CancellationToken::new();
            let renewal = kept.renewal.get_or_init(|| own.clone());
            if *renewal == own {
                return Found::Nothing(Some(own.drop_guard()));
            }
            Box::pin(timeout(LONGEST_WAIT_FOR_RENEWAL, renewal.cancelled())).await.ok();
            match self.last(request, caller).filter(|renewed| self.is_fresh(renewed)) {
                Some(renewed) => kept = renewed,
                None => return Found::Nothing(None),
            }
        }
        if let Some((roll_call, caller)) = kept.roll_call.as_ref().zip(caller)
            && !roll_call.is_absent(&caller.buyer).await
        {
            return Found::Nothing(None);
        }
        self.hits.increment(1);
        let body = match &kept.pieces[..] {
            [whole] => Body { json: whole.clone(), compressed: Some(kept.compressed.clone()) },
            pieces => pieces.join(as_text(self.services.clock.now()).as_bytes()).into(),
        };
        Found::Answer { body, has_time: kept.pieces.len() > 1 }
    }

    fn is_fresh(&self, kept: &Kept) -> bool {
        Instant::now() < kept.until && self.services.cache.changes().have_spared(&kept.seen)
    }

    pub fn consider(&self, prepared: &mut Prepared) -> Option<Candidate> {
        let (changes, began) = prepared.may_be_kept.then(|| (self.services.cache.changes().count(), Instant::now()))?;
        Some(Candidate { footprint: prepared.trace(), clock_keys: prepared.clock_keys.clone(), began, changes })
    }

    /// Keeps no failure, and no missing item either, since what is created can be read everywhere at once.
    pub fn keep(&self, request: &[u8], caller: Option<&Caller>, candidate: Candidate, response: &Response) {
        let Marks { saw_caller, saw_rights, absence, topics, until } = std::mem::take(&mut *candidate.footprint.lock());
        let readers = match (saw_caller, saw_rights) {
            (true, _) => Readers::WithoutToken,
            (false, true) => Readers::WithoutKnownRole,
            (false, false) => Readers::All,
        };
        let Value::Object(roots) = &response.data else { return };
        if response.is_err() || roots.values().any(|root| *root == Value::Null) || !readers.include(caller) {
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
        let (Services { cache, keeper, ledger, .. }, period_end) = (&*self.services, fresh_until(candidate.began));
        let kept = Kept {
            // With a compressed copy, and what stands for its topics and its pieces.
            bytes: 1024 + request.len() + 2 * json.len() + 64 * (topics.len() + candidate.clock_keys.len()),
            pieces: json.split(&mark).map(|piece| Bytes::copy_from_slice(piece.as_bytes())).collect(),
            compressed: Arc::default(),
            until: until.map_or(period_end, |until| until.min(period_end)),
            seen: cache.changes().seen(candidate.changes, topics),
            readers,
            roll_call: RollCall::new(absence, keeper, ledger),
            renewal: OnceLock::new(),
        };
        self.answers.insert(request.into(), Arc::new(kept));
    }
}
