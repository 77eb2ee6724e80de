//! What a query has read, which tells for whom and for how long its answer can be kept.

use std::{collections::HashSet, time::Instant};

use parking_lot::Mutex;

use crate::{
    cache::Topic,
    domain::{clock::Time, ids::VoucherId, sale::Terms},
    services::orders::Absence,
};

pub type Footprint = Mutex<Marks>;

#[derive(Default)]
pub struct Marks {
    /// It depends on who asks, beyond the next two.
    pub saw_caller: bool,
    /// It is the same for all who have no role that we know.
    pub saw_rights: bool,
    /// It is the same for all who have nothing there.
    pub absence: Absence,
    pub topics: HashSet<Topic>,
    /// When the counts of one of its sales grow too old, or the clock opens, restocks or ends one.
    pub until: Option<Instant>,
}

impl Marks {
    /// `before` must be from before the sale's state was read.
    pub fn note_sale(&mut self, sale: VoucherId, terms: &Terms, before: (Time, Instant), fresh_until: Instant) {
        let turns = [terms.begins_at, terms.ends_at].into_iter().chain(terms.waves.all().first().map(|wave| wave.at));
        let turns = turns.filter_map(|turn| before.1.checked_add((turn - before.0).to_std().ok()?));
        self.until = turns.chain(self.until).chain([fresh_until]).min();
        self.topics.insert(Topic::Sale(sale));
    }
}
