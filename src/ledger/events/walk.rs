//! Reads or rewrites the stored events of a period. No key leads to a buyer or a voucher there, so it goes by time.

use std::ops::RangeInclusive;

use chrono::{NaiveDateTime, TimeDelta};
use diesel::sql_types::{BigInt, Bool, Datetime, Integer};
use serde::de::IgnoredAny;

use crate::{
    domain::clock::Time,
    ledger::Ledger,
    mysql::{literals::time, prelude::*},
};

/// An event is stamped by its writer's clock, which may be this far from the order's own times.
pub const MARGIN: TimeDelta = TimeDelta::hours(1);
const ROWS_PER_STEP: i64 = 500;
/// A row can hold a thousand, so a step also ends after this many events.
const EVENTS_PER_STEP: i32 = 5000;

/// Gives a row's new payload, or `None` to leave it. It can be shown a row twice.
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
    /// Shows `edit` each row that meets the SQL `condition`.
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

    /// Takes the rows that follow a time and an id. Gives the place from which to go on, and `None` at the end.
    async fn walk_step(
        &self,
        (at, id): (Time, i64),
        end: Time,
        condition: &str,
        edit: Edit<'_>,
    ) -> Result<Option<(Time, i64)>> {
        // As a column, since a search for rare rows could outlast a statement's time.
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
            // A sender has split it into rows with its time and higher ids, which this step has not listed.
            if !is_there {
                break;
            }
        }
        Ok(reached)
    }

    /// False if the row has gone.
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
                // A sender notes each event's fate by its place in the row, so its claim no longer fits.
                let changes = (events::size.eq(size), events::claim.eq(None::<i64>));
                session.run(|db| diesel::update(row).set(changes).execute(db)).await?;
            }
        }
        session.commit().await.map(|()| stored.is_some())
    }
}
