//! The row that API processes stamp while they can take payments.

use chrono::{NaiveDateTime, TimeDelta};
use diesel_async::SimpleAsyncConnection;

use crate::{
    domain::order::uptime::{LONGEST_BREAK, Uptime},
    ledger::Ledger,
    mysql::prelude::*,
};

impl Ledger {
    pub async fn stamp_uptime(&self, grace: TimeDelta) -> Result<()> {
        let mut session = self.mysql.reserved_for(Purpose::Probe).read().await?;
        let (now, grace) = (self.clock.now().naive_utc(), grace.num_seconds());
        let is_unbroken = format!("stamped_at >= '{}'", now - LONGEST_BREAK);
        // MySQL assigns from left to right, so all the others see the old stamp.
        let stamp = format!(
            "UPDATE uptime SET outage_from = IF({is_unbroken}, outage_from, stamped_at),
               grace_seconds = IF({is_unbroken}, LEAST(grace_seconds, {grace}), {grace}),
               serving_since = IF({is_unbroken}, serving_since, '{now}'), stamped_at = '{now}' WHERE id = 1"
        );
        session.run(|db| db.batch_execute(&stamp)).await
    }
}

/// `None` until the first stamp.
pub async fn read(session: &mut Session) -> Result<Option<Uptime>> {
    let query = uptime::table.select((uptime::serving_since, uptime::stamped_at));
    let row: Option<(Option<NaiveDateTime>, Option<NaiveDateTime>)> = session.run(|db| query.load(db)).await?.pop();
    Ok(row.and_then(|(since, stamp)| Some(Uptime { serving_since: since?.and_utc(), stamped_at: stamp?.and_utc() })))
}
