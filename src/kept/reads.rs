//! What a query has read, which tells for whom and for how long its answer can be kept.
//!
//! The cache and the snapshots note each read themselves, in the task that runs the query. So no resolver can forget.

use std::{cell::RefCell, collections::HashSet, time::Instant};

use super::{Absence, Topic};
use crate::domain::{clock::Time, ids::VoucherId, sale::Terms};

tokio::task_local! {
    static READS: RefCell<Reads>;
}

/// What one query's answer depends on.
#[derive(Default)]
pub struct Reads {
    /// The answer used the caller's identity, so it cannot be shared with other callers.
    pub saw_caller: bool,
    /// The answer used the caller's roles, so it can be shared only among callers without a known role.
    pub saw_rights: bool,
    /// The answer can be shared only among callers who have no order in these sales, and no entry in these lines.
    pub absence: Absence,
    pub(super) topics: HashSet<Topic>,
    /// When the first of the answer's sales goes stale: its counts grow too old, or it begins, gets a wave or ends.
    pub(super) until: Option<Instant>,
}

/// Runs `work`, and returns its result together with what it has read.
pub async fn trace<T>(work: impl Future<Output = T>) -> (T, Reads) {
    READS.scope(RefCell::default(), async { (work.await, READS.with(RefCell::take)) }).await
}

/// Lets `mark` add to the `Reads` of the running query. Does nothing outside `trace`.
pub fn note(mark: impl FnOnce(&mut Reads)) {
    READS.try_with(|reads| mark(&mut reads.borrow_mut())).ok();
}

pub fn note_topic(topic: Topic) {
    note(|reads| _ = reads.topics.insert(topic));
}

impl Reads {
    /// Whether some token could change the answer.
    pub fn is_personal(&self) -> bool {
        self.saw_caller || self.saw_rights || !self.absence.sales.is_empty() || !self.absence.lines.is_empty()
    }

    /// Notes that the query has read a sale, whose counts are good until `fresh_until`. `before` is one moment by both
    /// the sales' clock and the monotonic clock, and must have been taken before the sale's state was read.
    pub fn note_sale(&mut self, sale: VoucherId, terms: &Terms, before: (Time, Instant), fresh_until: Instant) {
        let turns = [terms.begins_at, terms.ends_at].into_iter().chain(terms.waves.all().first().map(|wave| wave.at));
        let turns = turns.filter_map(|turn| before.1.checked_add((turn - before.0).to_std().ok()?));
        self.until = turns.chain(self.until).chain([fresh_until]).min();
        self.topics.insert(Topic::Sale(sale));
    }
}
