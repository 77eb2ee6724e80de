//! Decides whether a query's answer can be kept, and which later callers may be given it.

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use async_graphql::{Name, Response, Value};
use bytes::Bytes;
use metrics::{Counter, counter};
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    Buyers, Changes,
    absence::AbsenceCheck,
    changes::Seen,
    fresh_until,
    reads::{Reads, trace},
};
use crate::domain::{
    caller::Caller,
    clock::{Clock, as_text},
    ids::random_token,
};

/// How long a caller waits for another to renew a stale answer, before running the query too.
const LONGEST_WAIT_FOR_RENEWAL: Duration = Duration::from_millis(100);

/// Makes kept answers, and checks one before it is given to a caller. `KnownRequests` stores them.
pub struct KeptAnswers {
    changes: Arc<Changes>,
    buyers: Arc<dyn Buyers>,
    clock: Clock,
    hits: Counter,
}

/// An answer as JSON.
pub struct Body {
    pub json: Bytes,
    /// The compressed copy of a kept answer, which is made once and shared. `None` for JSON that is sent only once.
    pub compressed: Option<Arc<OnceLock<Bytes>>>,
}

impl From<Vec<u8>> for Body {
    fn from(json: Vec<u8>) -> Self {
        Self { json: json.into(), compressed: None }
    }
}

/// One kept answer, with all that decides whether a caller may be given it.
pub struct Kept {
    /// The JSON, split at each `serverTime` value. The present time is put between the pieces whenever it is sent.
    pieces: Vec<Bytes>,
    compressed: Arc<OnceLock<Bytes>>,
    /// About how much memory the answer takes.
    pub bytes: usize,
    /// When the answer goes stale, even if nothing has changed.
    until: Instant,
    /// The topics that the query read. A later change to one of them in this process makes the answer stale.
    seen: Seen,
    readers: Readers,
    /// Whether some token could change the answer, in which case a CDN must not cache it.
    is_personal: bool,
    /// Set if the answer is right only for callers who have no order or entry in certain sales.
    absence: Option<AbsenceCheck>,
    /// Set by the first caller who finds the answer stale, and cancelled once that caller has run the query again.
    renewal: OnceLock<CancellationToken>,
}

/// The callers who may be given a kept answer.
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

/// The result of offering a kept answer to a caller.
pub enum Found {
    Answer {
        body: Body,
        /// Whether a CDN may cache the answer: it is the same for every caller, and holds no `serverTime`.
        is_public: bool,
    },
    /// The caller must run the query. With a guard, other callers wait for the new answer until the guard is dropped.
    Nothing(Option<DropGuard>),
}

/// What is known of a query that has run, besides its answer.
pub struct Candidate {
    pub reads: Reads,
    began: Instant,
    /// `Changes::count` when the query began.
    changes: u64,
}

impl KeptAnswers {
    pub fn new(changes: Arc<Changes>, buyers: Arc<dyn Buyers>, clock: Clock) -> Self {
        Self { changes, buyers, clock, hits: counter!("flashgate_cache_reads_total", "level" => "answer") }
    }

    /// Gives `kept` to the caller, if it is fresh and right for them. If it is stale and another caller is renewing it,
    /// this waits, and then calls `look_again` for the answer that has replaced it.
    pub async fn offer(
        &self,
        mut kept: Arc<Kept>,
        caller: Option<&Caller>,
        look_again: impl FnOnce() -> Option<Arc<Kept>>,
    ) -> Found {
        if !kept.readers.include(caller) {
            return Found::Nothing(None);
        }
        if !self.is_fresh(&kept) {
            // Single-flight: only the first caller renews a stale answer, or the whole crowd would run the query at
            // once.
            let own = CancellationToken::new();
            let renewal = kept.renewal.get_or_init(|| own.clone());
            if *renewal == own {
                return Found::Nothing(Some(own.drop_guard()));
            }
            Box::pin(timeout(LONGEST_WAIT_FOR_RENEWAL, renewal.cancelled())).await.ok();
            match look_again() {
                Some(new) if self.is_fresh(&new) && new.readers.include(caller) => kept = new,
                _ => return Found::Nothing(None),
            }
        }
        if let Some((absence, caller)) = kept.absence.as_ref().zip(caller)
            && !absence.is_absent(&caller.buyer).await
        {
            return Found::Nothing(None);
        }
        self.hits.increment(1);
        let body = match &kept.pieces[..] {
            [whole] => Body { json: whole.clone(), compressed: Some(kept.compressed.clone()) },
            pieces => pieces.join(as_text(self.clock.now()).as_bytes()).into(),
        };
        Found::Answer { body, is_public: kept.pieces.len() == 1 && !kept.is_personal }
    }

    fn is_fresh(&self, kept: &Kept) -> bool {
        Instant::now() < kept.until && self.changes.have_spared(&kept.seen)
    }

    /// Runs a query, and records what `keep` needs to know about it.
    pub async fn consider<T>(&self, query: impl Future<Output = T>) -> (T, Candidate) {
        let (changes, began) = (self.changes.count(), Instant::now());
        let (outcome, reads) = trace(query).await;
        (outcome, Candidate { reads, began, changes })
    }

    /// Makes a kept answer of a response, if it can be shared. `clock_keys` name the root fields that are `serverTime`.
    ///
    /// A response with an error is not kept. Nor is one with a null root field, such as a voucher that does not exist
    /// yet, since what is created must be readable on every server at once.
    pub fn keep(
        &self,
        caller: Option<&Caller>,
        candidate: Candidate,
        response: &Response,
        clock_keys: &[Name],
    ) -> Option<Arc<Kept>> {
        let is_personal = candidate.reads.is_personal();
        let Reads { saw_caller, saw_rights, absence, topics, until } = candidate.reads;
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
        for key in clock_keys {
            roots.entry(key.clone()).and_modify(|time| *time = mark.as_str().into());
        }
        let json = serde_json::to_string(&Response::new(Value::Object(roots))).ok()?;
        let period_end = fresh_until(candidate.began);
        let kept = Kept {
            // The JSON counts twice, for its compressed copy. The rest allows for the struct, topics and pieces.
            bytes: 1024 + 2 * json.len() + 64 * (topics.len() + clock_keys.len()),
            pieces: json.split(&mark).map(|piece| Bytes::copy_from_slice(piece.as_bytes())).collect(),
            compressed: Arc::default(),
            until: until.map_or(period_end, |until| until.min(period_end)),
            seen: self.changes.seen(candidate.changes, topics),
            readers,
            is_personal,
            absence: AbsenceCheck::new(absence, self.buyers.clone()),
            renewal: OnceLock::new(),
        };
        Some(Arc::new(kept))
    }
}
