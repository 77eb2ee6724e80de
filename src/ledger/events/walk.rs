//! Reads or rewrites the stored events of a period, for erasures and pruning. `events` has no index by buyer or
//! voucher, so their events can only be found by time.

use std::ops::RangeInclusive;

use chrono::{NaiveDateTime, TimeDelta};
use diesel::sql_types::{BigInt, Bool, Datetime, Integer};
use serde::de::IgnoredAny;

use crate::{
    domain::clock::Time,
    ledger::Ledger,
    mysql::{literals::time, prelude::*},
};

/// How far an event's time may be from its order's own times, since the event is stamped by its writer's clock.
pub const MARGIN: TimeDelta = TimeDelta::hours(1);
const ROWS_PER_STEP: i64 = 500;
/// A step also ends after this many events, since a single row can hold a thousand.
const EVENTS_PER_STEP: i32 = 5000;

/// A function from a row's payload to its new payload, or to `None` to leave it. It may be called twice for one row.
type Edit<'a> = &'a (dyn Fn(&[u8]) -> Result<Option<Vec<u8>>> + Sync);

#[derive(QueryableByName)]
struct Listed {
    #[diesel(sql_type = BigInt)]
    id: i64,
    #[diesel(sql_type = Datetime)]
    happened_at: NaiveDateTime,
    #[diesel(sql_type = Integer)]
    size: i32,
    #[diesel(sql_type = Bool)]
    is_wanted: bool,
}

impl Ledger {
    /// Calls `edit` for each row of the period that meets the SQL `condition`, and saves what it changes.
    pub(in crate::ledger) async fn walk_events(
        &self,
        period: RangeInclusive<Time>,
        condition: &str,
        edit: Edit<'_>,
    ) -> Result<()> {
        let mut after = Some((*period.start(), 0));
        while let Some(place) = after {
            after = self.walk_step(place, *period.end(), condition, edit).await?;
        }
        Ok(())
    }

    /// Handles the next rows after a time and an id. Returns the time and id from which to go on, or `None` at the end.
    async fn walk_step(
        &self,
        (at, id): (Time, i64),
        end: Time,
        condition: &str,
        edit: Edit<'_>,
    ) -> Result<Option<(Time, i64)>> {
        // The condition is a column and not in the WHERE clause, since a search for rare rows could time out.
        let query = diesel::sql_query(format!(
            "SELECT id, happened_at, size, {condition} AS is_wanted FROM events FORCE INDEX (events_by_time)
             WHERE happened_at BETWEEN {0} AND {1} AND (happened_at > {0} OR id > {id})
             ORDER BY happened_at, id LIMIT {ROWS_PER_STEP}",
            time(at),
            time(end)
        ));
        let (mut session, mut taken) = (self.mysql.read().await?, 0);
        let mut rows: Vec<Listed> = session.run(|db| query.load(db)).await?;
        rows.retain(|row| {
            let has_room = taken < EVENTS_PER_STEP;
            taken += if row.is_wanted { row.size } else { 0 };
            has_room
        });
        let wanted = Vec::from_iter(rows.iter().filter(|row| row.is_wanted).map(|row| row.id));
        let query = events::table.filter(events::id.eq_any(wanted)).select((events::id, events::payload));
        let payloads: Vec<(i64, Vec<u8>)> = session.run(|db| query.load(db)).await?;
        drop(session);

        let mut reached = None;
        for row in rows {
            reached = Some((row.happened_at.and_utc(), row.id));
            let is_there = match payloads.iter().find(|(id, _)| *id == row.id) {
                _ if !row.is_wanted => true,
                Some((_, payload)) if edit(payload)?.is_none() => true,
                _ => self.edit_row(&row, edit).await?,
            };
            // The row is gone, so a sender has split it. Its parts have the same time and higher ids, and this step has
            // not listed them, so the next step starts here.
            if !is_there {
                break;
            }
        }
        Ok(reached)
    }

    /// Edits one row under its lock, and deletes it if no event is left. Returns false if the row was already gone.
    async fn edit_row(&self, listed: &Listed, edit: Edit<'_>) -> Result<bool> {
        let (mut session, row) = (self.mysql.begin().await?, events::table.find(listed.id));
        let stored = session.run(|db| row.select(events::payload).for_update().load::<Vec<u8>>(db)).await?.pop();
        if let Some(stored) = &stored
            && let Some(payload) = edit(stored)?
        {
            let size = serde_json::from_slice::<Vec<IgnoredAny>>(&payload).map_or(listed.size, |it| it.len() as i32);
            if size == 0 {
                session.run(|db| diesel::delete(row).execute(db)).await?;
            } else {
                session.run(|db| diesel::update(row).set(events::payload.eq(payload)).execute(db)).await?;
            }
            if size != listed.size {
                // A sender records each event's fate by its position in the row. Those have moved, so its claim is
                // dropped.
                let changes = (events::size.eq(size), events::claim.eq(None::<i64>));
                session.run(|db| diesel::update(row).set(changes).execute(db)).await?;
            }
        }
        session.commit().await.map(|()| stored.is_some())
    }
}
