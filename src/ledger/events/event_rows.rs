//! Writes the rows of `events`. A row holds events of one kind from one transaction, as a JSON list.

use chrono::NaiveDateTime;

use crate::{
    domain::{
        batcher::group_by,
        order::{
            Order,
            event::{Event, EventBatch, Kind, MOST_ATTEMPTS, State},
        },
    },
    mysql::prelude::*,
};

/// The most events in one row, which bounds what a sender must hold in memory for it.
const MOST_PER_ROW: usize = 1000;

#[derive(Insertable)]
#[diesel(table_name = events, treat_none_as_default_value = false)]
struct NewRow {
    kind: &'static str,
    /// How many events the payload holds.
    size: i32,
    payload: Vec<u8>,
    happened_at: NaiveDateTime,
    state: &'static str,
    /// When delivery was asked for, at first or by a resend. The time for retries counts from here.
    asked_at: NaiveDateTime,
    attempts: i32,
    /// When a sender may next take the row.
    due_at: NaiveDateTime,
}

/// Stores the events of orders that this transaction has confirmed or rejected.
pub async fn store_new(session: &mut Session, new: &[Order]) -> Result<()> {
    store(session, with_kinds(new, |order| order.into())).await
}

/// Stores the events of orders that MySQL had forgotten, and that this transaction has decided again.
pub async fn store_restored(session: &mut Session, new: &[Order]) -> Result<()> {
    store(session, with_kinds(new, Event::restored)).await
}

fn with_kinds(new: &[Order], event: fn(&Order) -> Event) -> Vec<(Kind, Event)> {
    new.iter().map(|order| (order.rejection.map_or(Kind::Confirmed, |_| Kind::Rejected), event(order))).collect()
}

/// Stores events. Call it in the transaction that changed the orders, with an event for each state that they went
/// through.
pub async fn store(session: &mut Session, changes: Vec<(Kind, Event)>) -> Result<()> {
    for (kind, changes) in group_by(changes, |(kind, _)| *kind) {
        let mut rest = changes.into_iter();
        while rest.len() > 0 {
            let events = Vec::from_iter(rest.by_ref().take(MOST_PER_ROW).map(|(_, event)| event));
            let happened_at = events.iter().map(|event| event.at).max().unwrap_or_default();
            let (state, now) = (State::Waiting, events[0].at);
            insert(
                session,
                &[EventBatch { kind, events, happened_at, state, asked_at: now, attempts: 0, due_at: now }],
            )
            .await?;
        }
    }
    Ok(())
}

pub async fn insert(session: &mut Session, batches: &[EventBatch]) -> Result<()> {
    let row = |batch: &EventBatch| {
        Ok(NewRow {
            kind: batch.kind.into(),
            size: batch.events.len() as i32,
            payload: serde_json::to_vec(&batch.events).map_err(Error::internal)?,
            happened_at: batch.happened_at.naive_utc(),
            state: batch.state.into(),
            asked_at: batch.asked_at.naive_utc(),
            attempts: batch.attempts,
            due_at: batch.due_at.naive_utc(),
        })
    };
    let insert = diesel::insert_into(events::table);
    match &batches.iter().map(row).collect::<Result<Vec<_>>>()?[..] {
        [] => Ok(()),
        // diesel caches the prepared statement for one row, but not for a list of rows.
        [row] => session.run(|db| insert.values(row).execute(db)).await.map(drop),
        rows => session.run(|db| insert.values(rows).execute(db)).await.map(drop),
    }
}

pub fn is(state: State) -> diesel::dsl::Eq<events::state, &'static str> {
    events::state.eq(<&str>::from(state))
}

/// The SQL for `attempts >= times`. It lists each count, so that MySQL can use the index for `due_at` within each.
pub fn tried_at_least(times: i32) -> String {
    let counts = Vec::from_iter((times..=MOST_ATTEMPTS).map(|count| count.to_string())).join(", ");
    format!("(attempts IN ({counts}) OR attempts > {MOST_ATTEMPTS})")
}
