//! The events that webhooks deliver. This file counts their backlog, resends them, gives them up and deletes old ones.

pub mod event_rows;
pub mod outbox;
pub mod walk;

use std::collections::BTreeSet;

use chrono::{NaiveDateTime, TimeDelta};
use diesel::sql_types::{BigInt, Datetime, Nullable};
use tokio::time::Instant;

use self::event_rows::{is, tried_at_least};
use super::Ledger;
use crate::{
    domain::{
        clock::{Time, rest_after, storable},
        error::UserErrorCode,
        ids::VoucherId,
        order::event::{Event, KEPT_FOR, Kind, RETRIED_FOR, State},
        reason::Reason,
    },
    mysql::{
        literals::{bytes, list, time},
        prelude::*,
    },
};

/// If no worker has called `note_sender` for this long, then none is sending webhooks.
const LONGEST_SILENCE: TimeDelta = TimeDelta::seconds(10);
const ROWS_PER_STEP: i64 = 2000;
/// The most rows that a count of the backlog reads. With more, the statement would time out.
const MOST_COUNTED_ROWS: i64 = 2_000_000;
/// How long after `RETRIED_FOR` the last attempt at an event may still come.
const LAST_PAUSE: TimeDelta = TimeDelta::hours(2);

#[derive(Clone)]
pub struct WebhookBacklog {
    pub waiting: i64,
    pub oldest_waiting_seconds: Option<f64>,
    pub failed: i64,
    pub last_error: Option<String>,
}

#[derive(Clone, Copy, QueryableByName)]
pub(super) struct Count {
    #[diesel(sql_type = BigInt)]
    events: i64,
    #[diesel(sql_type = Nullable<Datetime>)]
    oldest: Option<NaiveDateTime>,
}

/// The cached counts of waiting and of failed events, with the time until which they are reused.
pub(super) type LastCount = tokio::sync::Mutex<Option<(Result<[Count; 2]>, Instant)>>;

/// The single row of `webhooks`, which all the workers that send events share.
#[derive(Queryable)]
struct Senders {
    _id: i8,
    /// When a worker first had a `webhook_url`. Earlier events are not sent, unless a resend asks for them.
    since: NaiveDateTime,
    /// When a sender last called `note_sender`.
    seen_at: NaiveDateTime,
    /// The kinds of events that are sent, separated by commas.
    kinds: String,
    last_error: Option<String>,
}

/// Reads the senders' row. `None` until a worker has had a `webhook_url`.
async fn senders(session: &mut Session) -> Result<Option<Senders>> {
    Ok(session.run(|db| webhooks::table.load(db)).await?.pop())
}

async fn count(session: &mut Session, senders: &Senders, state: State) -> Result<Count> {
    let query = diesel::sql_query(format!(
        "SELECT CAST(COALESCE(SUM(size), 0) AS SIGNED) AS events, MIN(asked_at) AS oldest FROM (
           SELECT size, asked_at FROM events FORCE INDEX (events_by_turn)
           WHERE state = '{}' AND {} AND due_at >= ? AND FIND_IN_SET(kind, ?) LIMIT {MOST_COUNTED_ROWS}
         ) AS counted",
        <&str>::from(state),
        tried_at_least(0)
    ));
    let query = query.bind::<Datetime, _>(senders.since).bind::<diesel::sql_types::Text, _>(&senders.kinds);
    session.run(|db| query.get_result(db)).await
}

impl Ledger {
    /// Notes that a worker is sending these kinds of events. Returns `Senders::since`, before which events are not
    /// sent.
    pub async fn note_sender(&self, kinds: &[Kind], last_error: Option<&str>) -> Result<Time> {
        use webhooks::{id, kinds as sent, seen_at, since, table};

        let (mut session, now) = (self.mysql.read().await?, self.clock.now().naive_utc());
        let kinds = Vec::from_iter(kinds.iter().map(<&str>::from)).join(",");
        let insert = diesel::insert_into(table).values((id.eq(1), since.eq(now), seen_at.eq(now), sent.eq(&kinds)));
        let changes = (seen_at.eq(now), sent.eq(&kinds), last_error.map(|error| webhooks::last_error.eq(error)));
        session.run(|db| insert.on_conflict(diesel::dsl::DuplicatedKeys).do_update().set(changes).execute(db)).await?;
        Ok(session.run(|db| table.select(since).get_result::<NaiveDateTime>(db)).await?.and_utc())
    }

    /// Counts the undelivered events. `None` while no worker sends. The longer a count takes, the longer it is reused.
    pub async fn webhook_backlog(&self) -> Result<Option<WebhookBacklog>> {
        let (senders, now) = (senders(&mut self.mysql.read().await?).await?, self.clock.now());
        let Some(senders) = senders.filter(|it| now - it.seen_at.and_utc() <= LONGEST_SILENCE) else { return Ok(None) };
        let (asked_at, mut last) = (Instant::now(), self.last_count.lock().await);
        let [waiting, failed] = match &*last {
            Some((counts, good_until)) if asked_at < *good_until => counts.clone()?,
            _ => {
                let (mut session, began) = (self.mysql.read().await?, Instant::now());
                let both = async {
                    let waiting = count(&mut session, &senders, State::Waiting).await?;
                    Ok([waiting, count(&mut session, &senders, State::Failed).await?])
                };
                // MySQL keeps running a count that has timed out here, so a failure also waits before the next try. The
                // last good count is used meanwhile.
                let earlier = last.take().and_then(|(counts, _)| counts.ok());
                let counts = both.await.or_else(|error| earlier.ok_or(error));
                last.insert((counts, Instant::now() + rest_after(began.elapsed()))).0.clone()?
            }
        };
        Ok(Some(WebhookBacklog {
            waiting: waiting.events,
            oldest_waiting_seconds: waiting.oldest.map(|oldest| (now - oldest.and_utc()).as_seconds_f64().max(0.0)),
            failed: failed.events,
            last_error: senders.last_error,
        }))
    }

    /// The vouchers that have an event from `since` on that should be delivered and has not been, whether it waits or
    /// has failed.
    pub async fn with_undelivered_events(&self, since: Time) -> Result<BTreeSet<VoucherId>> {
        let Some(senders) = senders(&mut self.mysql.read().await?).await? else { return Ok(BTreeSet::new()) };
        let is_owed = format!(
            "(state <> 'DONE' AND due_at >= {} AND kind IN ({}))",
            time(senders.since.and_utc()),
            list(&Vec::from_iter(senders.kinds.split(',').map(bytes)))
        );
        let found = parking_lot::Mutex::new(BTreeSet::new());
        let note = |payload: &[u8]| -> Result<Option<Vec<u8>>> {
            let events: Vec<Event> = serde_json::from_slice(payload).unwrap_or_default();
            found.lock().extend(events.iter().map(|event| event.voucher));
            Ok(None)
        };
        self.walk_events(since..=Time::MAX_UTC, &is_owed, &note).await?;
        Ok(found.into_inner())
    }

    /// Makes the stored events from `since` on due for delivery again, and returns how many.
    pub async fn resend_events(&self, since: Time, only_failed: bool) -> Result<i64> {
        use events::{asked_at, attempts, claim, due_at, happened_at, id, kind, size, table};

        let (mut session, now) = (self.mysql.reserved_for(Purpose::Search).read().await?, self.clock.now().naive_utc());
        let never_sent =
            UserErrorCode::WrongState.at("since", Reason::NoWebhook, "No worker has had a webhook_url yet.");
        let Senders { kinds, .. } = senders(&mut session).await?.ok_or(never_sent)?;
        let (mut after, mut total) = ((storable(since).naive_utc(), 0), 0);
        loop {
            let is_later = happened_at.between(after.0, now).and(happened_at.gt(after.0).or(id.gt(after.1)));
            let query = table.filter(is_later).order((happened_at, id)).limit(ROWS_PER_STEP);
            let query = query.select((happened_at, id, size, kind, is(State::Failed), asked_at.lt(now)));
            let rows: Vec<(NaiveDateTime, i64, i32, String, bool, bool)> = session.run(|db| query.load(db)).await?;
            let Some(last) = rows.last() else { return Ok(total) };
            after = (last.0, last.1);
            // The parts of a row that a sender has split meanwhile come up again. `is_old` skips those already resent.
            let wanted = rows.iter().filter(|(.., name, has_failed, is_old)| {
                *is_old && (*has_failed || !only_failed) && kinds.split(',').any(|sent| sent == name)
            });
            let (ids, sizes): (Vec<_>, Vec<_>) = wanted.map(|(_, row, events, ..)| (*row, i64::from(*events))).unzip();
            let anew = (is(State::Waiting), asked_at.eq(now), due_at.eq(now), attempts.eq(0), claim.eq(None::<i64>));
            session.run(|db| diesel::update(table.filter(id.eq_any(ids))).set(anew).execute(db)).await?;
            total += sizes.iter().sum::<i64>();
        }
    }

    /// Marks as FAILED some of the events that have waited for longer than `RETRIED_FOR`. Returns whether there may be
    /// more.
    pub async fn give_up_events(&self, since: Time) -> Result<bool> {
        let (since, now, tried) = (time(since), self.clock.now(), tried_at_least(0));
        let (now, too_old) = (time(now), time(now - RETRIED_FOR));
        let update = diesel::sql_query(format!(
            "UPDATE events SET state = 'FAILED', asked_at = {too_old}
             WHERE state = 'WAITING' AND {tried} AND due_at BETWEEN {since} AND {now} AND asked_at < {too_old}
             LIMIT {ROWS_PER_STEP}"
        ));
        Ok(self.mysql.read().await?.run(|db| update.execute(db)).await? as i64 == ROWS_PER_STEP)
    }

    /// Deletes the events that are older than `KEPT_FOR`. An event that should have been delivered and never was is
    /// kept for `KEPT_FOR` after its last attempt instead.
    pub async fn prune_events(&self) -> Result<()> {
        use events::{asked_at, due_at, happened_at, id, table};

        let now = self.clock.now().naive_utc();
        let since = senders(&mut self.mysql.read().await?).await?.map_or(now, |senders| senders.since);
        let is_settled = is(State::Done).or(is(State::Waiting).and(due_at.lt(since)));
        let may_go =
            asked_at.lt(now - RETRIED_FOR).and(is_settled).or(asked_at.lt(now - RETRIED_FOR - LAST_PAUSE - KEPT_FOR));
        let mut after = (Time::UNIX_EPOCH.naive_utc(), 0);
        loop {
            let mut session = self.mysql.read().await?;
            let is_later = happened_at.between(after.0, now - KEPT_FOR).and(happened_at.gt(after.0).or(id.gt(after.1)));
            let old =
                table.filter(is_later).order((happened_at, id)).select((happened_at, id)).limit(ROWS_PER_STEP / 10);
            let old: Vec<(NaiveDateTime, i64)> = session.run(|db| old.load(db)).await?;
            let Some(last) = old.last() else { return Ok(()) };
            after = *last;
            let delete = diesel::delete(table.filter(id.eq_any(old.iter().map(|row| row.1)).and(may_go)));
            session.run(|db| delete.execute(db)).await?;
        }
    }
}
