//! Whole answers, kept for all callers who would get the same.

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use async_graphql::{Name, Response, Value};
use bytes::Bytes;
use metrics::{Counter, counter};
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{known::Known, reply::Body};
use crate::{
    cache::{Seen, fresh_until},
    domain::{caller::Caller, clock::as_text, ids::random_token},
    graphql::{Footprint, Marks, Prepared, Services},
    services::orders::RollCall,
};

const LONGEST_WAIT_FOR_RENEWAL: Duration = Duration::from_millis(100);

pub struct KeptAnswers {
    services: Arc<Services>,
    hits: Counter,
}

pub struct Kept {
    /// The present time goes between each two.
    pieces: Vec<Bytes>,
    compressed: Arc<OnceLock<Bytes>>,
    pub bytes: usize,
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
        Self { services, hits: counter!("flashgate_cache_reads_total", "level" => "answer") }
    }

    /// `kept` may be stale. `look_again` gives whatever has taken its place.
    pub async fn offer(
        &self,
        mut kept: Arc<Kept>,
        caller: Option<&Caller>,
        look_again: impl FnOnce() -> Option<Known>,
    ) -> Found {
        if !kept.readers.include(caller) {
            return Found::Nothing(None);
        }
        if !self.is_fresh(&kept) {
            // Or the whole crowd would run the query at once.
            let own = CancellationToken::new();
            let renewal = kept.renewal.get_or_init(|| own.clone());
            if *renewal == own {
                return Found::Nothing(Some(own.drop_guard()));
            }
            Box::pin(timeout(LONGEST_WAIT_FOR_RENEWAL, renewal.cancelled())).await.ok();
            match look_again() {
                Some(Known::Answer(new)) if self.is_fresh(&new) && new.readers.include(caller) => kept = new,
                _ => return Found::Nothing(None),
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
    pub fn keep(&self, caller: Option<&Caller>, candidate: Candidate, response: &Response) -> Option<Arc<Kept>> {
        let Marks { saw_caller, saw_rights, absence, topics, until } = std::mem::take(&mut *candidate.footprint.lock());
        let readers = match (saw_caller, saw_rights) {
            (true, _) => Readers::WithoutToken,
            (false, true) => Readers::WithoutKnownRole,
            (false, false) => Readers::All,
        };
        let Value::Object(roots) = &response.data else { return None };
        if response.is_err() || roots.values().any(|root| *root == Value::Null) || !readers.include(caller) {
            return None;
        }
        let (mut roots, mark) = (roots.clone(), random_token() + &random_token());
        for key in &candidate.clock_keys {
            roots.entry(key.clone()).and_modify(|time| *time = mark.as_str().into());
        }
        let json = serde_json::to_string(&Response::new(Value::Object(roots))).ok()?;
        let (Services { cache, keeper, ledger, .. }, period_end) = (&*self.services, fresh_until(candidate.began));
        let kept = Kept {
            // With a compressed copy, and what stands for its topics and its pieces.
            bytes: 1024 + 2 * json.len() + 64 * (topics.len() + candidate.clock_keys.len()),
            pieces: json.split(&mark).map(|piece| Bytes::copy_from_slice(piece.as_bytes())).collect(),
            compressed: Arc::default(),
            until: until.map_or(period_end, |until| until.min(period_end)),
            seen: cache.changes().seen(candidate.changes, topics),
            readers,
            roll_call: RollCall::new(absence, keeper, ledger),
            renewal: OnceLock::new(),
        };
        Some(Arc::new(kept))
    }
}
