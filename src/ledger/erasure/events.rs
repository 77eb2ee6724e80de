//! Replaces erased ids in the stored events. No key leads to a buyer there, so it reads the times when their orders changed.

use std::ops::RangeInclusive;

use chrono::{NaiveDateTime, TimeDelta};
use diesel::sql_types::{BigInt, Datetime, Integer};

use super::traces::redact;
use crate::{
    domain::{clock::Time, erasure::Erasure, order::event::Event},
    ledger::Ledger,
    mysql::{literals::time, prelude::*},
};

/// An event is stamped by its writer's clock, which may be this far from the order's own times.
const MARGIN: TimeDelta = TimeDelta::hours(1);
const ROWS_PER_STEP: i64 = 500;
/// A row can hold a thousand, so a step also ends after this many events.
const EVENTS_PER_STEP: i32 = 5000;

#[derive(QueryableByName)]
struct Listed {
    #[diesel(sql_type = BigInt)]
    id: i64,
    #[diesel(sql_type = Datetime)]
    happened_at: NaiveDateTime,
    #[diesel(sql_type = Integer)]
    size: i32,
}

impl Ledger {
    pub(super) async fn erase_from_events(&self, erasures: &[Erasure]) -> Result<()> {
        for period in periods(erasures) {
            let mut after = Some((*period.start(), 0));
            while let Some(place) = after {
                after = self.erase_from_step(place, *period.end(), erasures).await?;
            }
        }
        Ok(())
    }

    /// Takes the rows that follow a time and an id. Gives the place from which to go on, and `None` at the end.
    async fn erase_from_step(
        &self,
        (at, id): (Time, i64),
        end: Time,
        erasures: &[Erasure],
    ) -> Result<Option<(Time, i64)>> {
        let query = diesel::sql_query(format!(
            "SELECT id, happened_at, size FROM events FORCE INDEX (events_by_time)
             WHERE happened_at BETWEEN {0} AND {1} AND (happened_at > {0} OR id > {id})
             ORDER BY happened_at, id LIMIT {ROWS_PER_STEP}",
            time(at),
            time(end)
        ));
        let (mut session, mut taken) = (self.mysql.read().await?, 0);
        let mut rows: Vec<Listed> = session.run(|db| query.load(db)).await?;
        rows.retain(|row| {
            taken += row.size;
            taken - row.size < EVENTS_PER_STEP
        });
        let query = events::table.filter(events::id.eq_any(Vec::from_iter(rows.iter().map(|row| row.id))));
        let payloads: Vec<(i64, Vec<u8>)> =
            session.run(|db| query.select((events::id, events::payload)).load(db)).await?;
        drop(session);

        let mut reached = None;
        for row in rows {
            reached = Some((row.happened_at.and_utc(), row.id));
            let is_there = match payloads.iter().find(|(id, _)| *id == row.id) {
                Some((_, payload)) if erased(payload, erasures)?.is_none() => true,
                _ => self.erase_from_row(row.id, erasures).await?,
            };
            // A sender has split it into rows with its time and higher ids, which this step has not listed.
            if !is_there {
                break;
            }
        }
        Ok(reached)
    }

    /// False if the row has gone.
    async fn erase_from_row(&self, id: i64, erasures: &[Erasure]) -> Result<bool> {
        let (mut session, row) = (self.mysql.begin().await?, events::table.find(id));
        let stored = session.run(|db| row.select(events::payload).for_update().load::<Vec<u8>>(db)).await?.pop();
        if let Some(stored) = &stored
            && let Some(payload) = erased(stored, erasures)?
        {
            session.run(|db| diesel::update(row).set(events::payload.eq(payload)).execute(db)).await?;
        }
        session.commit().await.map(|()| stored.is_some())
    }
}

/// The times in which the buyers' orders have changed, earliest first and without overlaps.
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

/// The payload without the erased ids. `None` if it has none of them.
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
