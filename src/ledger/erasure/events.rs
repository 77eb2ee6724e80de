//! Replaces erased ids in the stored events, around the times when the buyers' orders have changed.

use std::ops::RangeInclusive;

use super::traces::redact;
use crate::{
    domain::{
        clock::Time,
        erasure::Erasure,
        error::{Error, Result},
        order::event::Event,
    },
    ledger::{Ledger, events::walk::MARGIN},
};

impl Ledger {
    pub(super) async fn erase_from_events(&self, erasures: &[Erasure]) -> Result<()> {
        for period in periods(erasures) {
            self.walk_events(period, "TRUE", &|payload| erased(payload, erasures)).await?;
        }
        Ok(())
    }
}

/// The periods that can hold events of the erased buyers, earliest first and without overlaps. Each order gives one
/// from its creation to its last change, with `MARGIN` on both sides.
fn periods(erasures: &[Erasure]) -> Vec<RangeInclusive<Time>> {
    let orders = erasures.iter().flat_map(|erasure| erasure.orders.values());
    let mut lives = Vec::from_iter(orders.map(|order| (order.id.time(), order.updated_at)));
    lives.sort();
    let mut periods = Vec::<RangeInclusive<Time>>::new();
    for (made, changed) in lives {
        let (start, end) = (made.min(changed) - MARGIN, made.max(changed) + MARGIN);
        match periods.last_mut().filter(|last| start <= *last.end()) {
            Some(last) => *last = start.min(*last.start())..=end.max(*last.end()),
            None => periods.push(start..=end),
        }
    }
    periods
}

/// A row's payload with the erased ids replaced by their aliases. `None` if it has none of those ids.
fn erased(payload: &[u8], erasures: &[Erasure]) -> Result<Option<Vec<u8>>> {
    let Ok(mut events) = serde_json::from_slice::<Vec<Event>>(payload) else {
        return Ok(Some(redact(erasures, payload)).filter(|redacted| redacted != payload));
    };
    let mut is_changed = false;
    for event in &mut events {
        erasures.iter().for_each(|erasure| is_changed |= event.erase(erasure));
    }
    is_changed.then(|| serde_json::to_vec(&events).map_err(Error::internal)).transpose()
}
