//! The single row of `uptime`, which API processes stamp with the time while they can take payments. A break in the
//! stamps is an outage, during which no order expires. A stamp that has gone missing shows a setback.

use chrono::{NaiveDateTime, TimeDelta};

use crate::{
    domain::{
        clock::Time,
        order::uptime::{LONGEST_BREAK, Uptime},
    },
    ledger::Ledger,
    mysql::{literals::time, prelude::*},
};

impl Ledger {
    pub async fn newest_stamp(&self) -> Result<Time> {
        Ok(read(&mut self.mysql.read().await?).await?.map(|uptime| uptime.stamped_at).unwrap_or_default())
    }

    /// Stamps the row, and returns the stamp. `copy` is an earlier stamp that MySQL is known to have committed. If
    /// MySQL has lost that one, it has gone back in time, so nothing is stamped and the result is `None`.
    pub async fn stamp_uptime(&self, grace: TimeDelta, copy: Time) -> Result<Option<Time>> {
        let mut session = self.mysql.reserved_for(Purpose::Probe).read().await?;
        let (stamp, grace) = (self.clock.now(), grace.num_seconds());
        let (now, copy, is_unbroken) =
            (time(stamp), time(copy), format!("stamped_at >= {}", time(stamp - LONGEST_BREAK)));
        // MySQL assigns from left to right, so the columns before `stamped_at` see its old value.
        let update = diesel::sql_query(format!(
            "UPDATE uptime SET outage_from = IF({is_unbroken}, outage_from, stamped_at),
               grace_seconds = IF({is_unbroken}, LEAST(grace_seconds, {grace}), {grace}),
               serving_since = IF({is_unbroken}, serving_since, {now}), stamped_at = {now},
               newest_stamp = IF(newest_stamp > {now}, newest_stamp, {now})
             WHERE id = 1 AND (newest_stamp IS NULL OR newest_stamp >= {copy})"
        ));
        Ok((session.run(|db| update.execute(db)).await? > 0).then_some(stamp))
    }
}

/// Reads the uptime. `None` until the first stamp.
pub async fn read(session: &mut Session) -> Result<Option<Uptime>> {
    let query = uptime::table.select((uptime::serving_since, uptime::stamped_at));
    let row: Option<(Option<NaiveDateTime>, Option<NaiveDateTime>)> = session.run(|db| query.load(db)).await?.pop();
    Ok(row.and_then(|(since, stamp)| Some(Uptime { serving_since: since?.and_utc(), stamped_at: stamp?.and_utc() })))
}
