//! What a query has read, which tells for whom and for how long its answer can be kept.

use parking_lot::Mutex;

use crate::domain::{clock::Time, sale::Terms};

#[derive(Default)]
pub struct Footprint(Mutex<Marks>);

#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub saw_caller: bool,
    /// Set if it shows a sale: the next moment at which the clock alone changes one.
    pub sales_hold_until: Option<Time>,
}

impl Footprint {
    pub fn note_caller(&self) {
        self.0.lock().saw_caller = true;
    }

    /// `now` must be from before the sale's state was read.
    pub fn note_sale(&self, terms: &Terms, now: Time) {
        let marks = &mut *self.0.lock();
        let turns = [terms.begins_at, terms.ends_at, Time::MAX_UTC].into_iter().filter(|turn| *turn > now);
        marks.sales_hold_until = turns.chain(marks.sales_hold_until).min();
    }

    pub fn marks(&self) -> Marks {
        *self.0.lock()
    }
}
