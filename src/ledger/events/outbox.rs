//! The transactional outbox: it hands the events that are due to a sender, and records what became of them.
//!
//! A sender claims rows for a time. A cursor over the ids would skip rows, since ids commit out of order.

use chrono::{NaiveDateTime, TimeDelta};
use diesel::{dsl::sql, sql_types::Bool};

use super::event_rows::{self, is, tried_at_least};
use crate::{
    domain::{
        clock::Time,
        order::event::{EventBatch, Fate, Lane, State},
    },
    ledger::Ledger,
    mysql::prelude::*,
};

/// How long a claim lasts unless it is renewed, and so how long the events of a dead worker wait.
const CLAIM_LIFE: TimeDelta = TimeDelta::seconds(8);
const MOST_ROWS: i64 = 500;

/// A row's `happened_at`, `asked_at` and `due_at`.
type Times = (NaiveDateTime, NaiveDateTime, NaiveDateTime);

/// A sender's hold on some rows of events. Their `due_at` is moved ahead, so that no other sender takes them.
pub struct Claim {
    /// A random number in the rows' `claim` column, which shows whether this claim still holds them.
    token: i64,
    /// The row of each of `batches`.
    ids: Vec<i64>,
    pub batches: Vec<EventBatch>,
}

impl Ledger {
    /// Claims due rows until they hold at least `events` events, or there are no more. The claim is empty if none is
    /// due.
    pub async fn claim_events(&self, since: Time, lane: Lane, events: i32, newest_first: bool) -> Result<Claim> {
        let (mut session, now) = (self.mysql.begin().await?, self.clock.now());
        let due =
            events::table.filter(is(State::Waiting).and(events::due_at.between(since.naive_utc(), now.naive_utc())));
        let tried = if lane == Lane::First { "attempts = 0".into() } else { tried_at_least(1) };
        let due =
            due.filter(sql::<Bool>(&tried)).select((events::id, events::size)).limit(MOST_ROWS.min(events.into()));
        let (oldest, newest) = ((events::attempts, events::due_at), (events::attempts.desc(), events::due_at.desc()));
        let found: Vec<(i64, i32)> = match newest_first {
            true => session.run(|db| due.order(newest).for_update().skip_locked().load(db)).await?,
            false => session.run(|db| due.order(oldest).for_update().skip_locked().load(db)).await?,
        };
        let (mut ids, mut taken) = (Vec::new(), 0);
        for (id, size) in found {
            ids.extend((taken < events).then_some(id));
            taken += size;
        }
        let mut claim = Claim { token: rand::random(), ids: Vec::new(), batches: Vec::new() };
        if ids.is_empty() {
            return session.commit().await.map(|()| claim);
        }

        let rows = || events::table.filter(events::id.eq_any(&ids));
        let times = (events::happened_at, events::asked_at, events::due_at);
        let columns = (events::id, events::kind, events::payload, events::attempts, times);
        let stored: Vec<(i64, String, Vec<u8>, i32, Times)> = session.run(|db| rows().select(columns).load(db)).await?;
        let claimed = (events::claim.eq(claim.token), events::due_at.eq((now + CLAIM_LIFE).naive_utc()));
        session.run(|db| diesel::update(rows()).set(claimed).execute(db)).await?;
        for (id, kind, payload, attempts, (happened_at, asked_at, due_at)) in stored {
            let (Ok(kind), Ok(events)) = (kind.parse(), serde_json::from_slice(&payload)) else {
                tracing::error!(id, "a row of events is unreadable, and counts as failed");
                session.run(|db| diesel::update(events::table.find(id)).set(is(State::Failed)).execute(db)).await?;
                continue;
            };
            let [happened_at, asked_at, due_at] = [happened_at, asked_at, due_at].map(|time| time.and_utc());
            claim.ids.push(id);
            claim.batches.push(EventBatch {
                kind,
                events,
                happened_at,
                state: State::Waiting,
                asked_at,
                attempts,
                due_at,
            });
        }
        session.commit().await.map(|()| claim)
    }

    pub async fn renew_claim(&self, claim: &Claim) -> Result<()> {
        let held = events::table.filter(events::id.eq_any(&claim.ids).and(events::claim.eq(claim.token)));
        let update = diesel::update(held).set(events::due_at.eq((self.clock.now() + CLAIM_LIFE).naive_utc()));
        self.mysql.read().await?.run(|db| update.execute(db)).await.map(drop)
    }

    /// Records what became of each event of the claim, and releases it. A row that was not delivered whole is split by
    /// the fates of its events. A row that has since been claimed again or resent is left alone. It is idempotent.
    pub async fn close_claim(&self, claim: &Claim, fates: &[Vec<Fate>]) -> Result<()> {
        let mut session = self.mysql.begin().await?;
        let held = events::table.filter(events::id.eq_any(&claim.ids).and(events::claim.eq(claim.token)));
        let held: Vec<i64> = session.run(|db| held.select(events::id).for_update().load(db)).await?;
        let (mut done, mut split, mut parts) = (Vec::new(), Vec::new(), Vec::new());
        for ((id, batch), fates) in
            claim.ids.iter().zip(&claim.batches).zip(fates).filter(|((id, _), _)| held.contains(id))
        {
            if fates.iter().all(|fate| *fate == Fate::Delivered) {
                done.push(id);
            } else {
                // The payload is read again, since one of its buyers may have been erased meanwhile.
                let payload: Vec<u8> =
                    session.run(|db| events::table.find(id).select(events::payload).get_result(db)).await?;
                let events = serde_json::from_slice(&payload).map_err(Error::internal)?;
                split.push(id);
                parts.extend(EventBatch { events, ..*batch }.split(fates, self.clock.now()));
            }
        }
        if !done.is_empty() {
            let changes = (is(State::Done), events::claim.eq(None::<i64>));
            session
                .run(|db| diesel::update(events::table.filter(events::id.eq_any(done))).set(changes).execute(db))
                .await?;
        }
        if !split.is_empty() {
            session.run(|db| diesel::delete(events::table.filter(events::id.eq_any(split))).execute(db)).await?;
            event_rows::insert(&mut session, &parts).await?;
        }
        session.commit().await
    }
}
