//! The events as a whole: their backlog, sending them again, and their end.

use chrono::{NaiveDateTime, TimeDelta};
use diesel::{
    dsl::{min, sql},
    sql_types::BigInt,
};
use diesel_async::SimpleAsyncConnection;

use super::{Ledger, event_rows::is, order_conditions::time};
use crate::{
    domain::{
        clock::{Time, storable},
        error::UserErrorCode,
        event::{KEPT_FOR, Kind, RETRIED_FOR, State},
    },
    mysql::prelude::*,
};

/// A sender that has been silent for longer is gone.
const LONGEST_SILENCE: TimeDelta = TimeDelta::seconds(10);
const ROWS_PER_STEP: i64 = 200;

pub struct WebhookBacklog {
    pub waiting: i64,
    pub oldest_waiting_seconds: Option<f64>,
    pub failed: i64,
    pub last_error: Option<String>,
}

#[derive(Queryable)]
struct Senders {
    _id: i8,
    since: NaiveDateTime,
    seen_at: NaiveDateTime,
    kinds: String,
    last_error: Option<String>,
}

/// `None` until a worker has had a `webhook_url`.
async fn senders(session: &mut Session) -> Result<Option<Senders>> {
    Ok(session.run(|db| webhooks::table.load(db)).await?.pop())
}

impl Ledger {
    /// Notes that a worker sends these kinds. Gives the time before which events are history.
    pub async fn note_sender(&self, kinds: &[Kind], last_error: Option<&str>) -> Result<Time> {
        use webhooks::{id, kinds as sent, seen_at, since, table};

        let (mut session, now) = (self.mysql.read().await?, self.clock.now().naive_utc());
        let kinds = Vec::from_iter(kinds.iter().map(<&str>::from)).join(",");
        let insert = diesel::insert_into(table).values((id.eq(1), since.eq(now), seen_at.eq(now), sent.eq(&kinds)));
        let changes = (seen_at.eq(now), sent.eq(&kinds), last_error.map(|error| webhooks::last_error.eq(error)));
        session.run(|db| insert.on_conflict(diesel::dsl::DuplicatedKeys).do_update().set(changes).execute(db)).await?;
        Ok(session.run(|db| table.select(since).get_result::<NaiveDateTime>(db)).await?.and_utc())
    }

    /// `None` while no worker sends.
    pub async fn webhook_backlog(&self) -> Result<Option<WebhookBacklog>> {
        let (mut session, now) = (self.mysql.read().await?, self.clock.now());
        let Some(senders) = senders(&mut session).await?.filter(|it| now - it.seen_at.and_utc() <= LONGEST_SILENCE)
        else {
            return Ok(None);
        };
        let wanted =
            events::due_at.ge(senders.since).and(events::kind.eq_any(Vec::from_iter(senders.kinds.split(','))));
        let totals = (sql::<BigInt>("CAST(COALESCE(SUM(size), 0) AS SIGNED)"), min(events::asked_at));
        let of = |state| events::table.filter(is(state).and(wanted.clone())).select(totals.clone());
        let (waiting, oldest): (i64, Option<NaiveDateTime>) =
            session.run(|db| of(State::Waiting).get_result(db)).await?;
        let (failed, _): (i64, Option<NaiveDateTime>) = session.run(|db| of(State::Failed).get_result(db)).await?;
        let oldest_waiting_seconds = oldest.map(|oldest| (now - oldest.and_utc()).as_seconds_f64().max(0.0));
        Ok(Some(WebhookBacklog { waiting, oldest_waiting_seconds, failed, last_error: senders.last_error.clone() }))
    }

    /// Makes the kept events from `since` on due now, and tells how many.
    pub async fn resend_events(&self, since: Time, only_failed: bool) -> Result<i64> {
        use events::{asked_at, attempts, claim, due_at, happened_at, id, kind, size, table};

        let (mut session, now) = (self.mysql.reserved_for(Purpose::Search).read().await?, self.clock.now().naive_utc());
        let never_sent = UserErrorCode::WrongState.at("since", "No worker has had a webhook_url yet.");
        let Senders { kinds, .. } = senders(&mut session).await?.ok_or(never_sent)?;
        let (mut after, mut total) = ((storable(since).naive_utc(), 0), 0);
        loop {
            let is_later = happened_at.between(after.0, now).and(happened_at.gt(after.0).or(id.gt(after.1)));
            let query = table.filter(is_later).order((happened_at, id)).limit(ROWS_PER_STEP * 10);
            let query = query.select((happened_at, id, size, kind, is(State::Failed), asked_at.lt(now)));
            let rows: Vec<(NaiveDateTime, i64, i32, String, bool, bool)> = session.run(|db| query.load(db)).await?;
            let Some(last) = rows.last() else { return Ok(total) };
            after = (last.0, last.1);
            // A row that a sender has split meanwhile comes again, but has been asked for already.
            let wanted = rows.iter().filter(|(.., name, has_failed, is_old)| {
                *is_old && (*has_failed || !only_failed) && kinds.split(',').any(|sent| sent == name)
            });
            let (ids, sizes): (Vec<_>, Vec<_>) = wanted.map(|(_, row, events, ..)| (*row, i64::from(*events))).unzip();
            let anew = (is(State::Waiting), asked_at.eq(now), due_at.eq(now), attempts.eq(0), claim.eq(None::<i64>));
            session.run(|db| diesel::update(table.filter(id.eq_any(ids))).set(anew).execute(db)).await?;
            total += sizes.iter().sum::<i64>();
        }
    }

    /// While an endpoint is down most events are never tried, and their time runs out all the same.
    pub async fn give_up_events(&self, since: Time) -> Result<()> {
        let (since, now) = (time(since), self.clock.now());
        let update = format!(
            "UPDATE events SET state = 'FAILED' WHERE state = 'WAITING' AND due_at BETWEEN {since} AND {}
             AND asked_at < {} LIMIT {}",
            time(now),
            time(now - RETRIED_FOR),
            ROWS_PER_STEP * 10
        );
        self.mysql.read().await?.run(|db| db.batch_execute(&update)).await
    }

    /// Deletes some that are too old, but none that may still be sent again. Tells whether there were any.
    pub async fn prune_events(&self) -> Result<bool> {
        let (mut session, now) = (self.mysql.read().await?, self.clock.now());
        let is_old = events::happened_at
            .lt((now - KEPT_FOR).naive_utc())
            .and(events::asked_at.lt((now - RETRIED_FOR).naive_utc()));
        let old = events::table.filter(is_old).order(events::happened_at).select(events::id).limit(ROWS_PER_STEP);
        let ids: Vec<i64> = session.run(|db| old.load(db)).await?;
        let delete = diesel::delete(events::table.filter(events::id.eq_any(&ids)));
        Ok(!ids.is_empty() && session.run(|db| delete.execute(db)).await? > 0)
    }
}
