//! Replaces an erased id where no key leads to it. An index would slow every sale, so these read their tables in steps.

use chrono::TimeDelta;
use diesel::{
    dsl::sql,
    sql_types::{BigInt, Binary},
};
use diesel_async::SimpleAsyncConnection;

use crate::{
    domain::{erasure::Erasure, order::event::Event, queue::Unreadable},
    ledger::{Ledger, orders::record::columns_of},
    mysql::{
        literals::{bytes, list, time},
        prelude::*,
    },
};

const ORDERS_PER_STEP: i64 = 20_000;
/// A row can hold a thousand events.
const EVENT_ROWS_PER_STEP: i64 = 500;
const MESSAGES_PER_STEP: i64 = 100;

impl Ledger {
    /// Safe to repeat. All share one reading of each table.
    pub async fn erase_traces(&self, erasures: &[Erasure]) -> Result<()> {
        self.erase_from_events(erasures).await?;
        for erasure in erasures {
            let [old, new] = [&erasure.buyer, &erasure.alias].map(|it| bytes(it.as_str()));
            let update = format!(
                "UPDATE voucher_changes SET changed_by = {new} WHERE changed_by = {old} AND changed_at <= {}",
                time(erasure.at)
            );
            self.mysql.read().await?.run(|db| db.batch_execute(&update)).await?;
        }
        self.erase_from_scans(erasures).await?;
        self.erase_from_messages(erasures).await
    }

    /// The last id of the step that follows `after`. The last step has no end.
    async fn end_of_step(&self, table: &str, after: i64, rows: i64) -> Result<i64> {
        let query =
            diesel::select(sql::<BigInt>(&format!("id FROM {table} WHERE id > {after} ORDER BY id LIMIT {rows}, 1")));
        Ok(self.mysql.read().await?.run(|db| query.load(db)).await?.pop().unwrap_or(i64::MAX))
    }

    async fn erase_from_events(&self, erasures: &[Erasure]) -> Result<()> {
        // A rejection is stamped by the writer's clock, which may trail the id's.
        let Some(since) =
            erasures.iter().filter_map(|it| it.orders.first()).min().map(|id| time(id.time() - TimeDelta::hours(1)))
        else {
            return Ok(());
        };
        let marks = erasures.iter().map(|it| format!("LOCATE({}, payload)", bytes(Event::mark_of(&it.buyer))));
        let (is_marked, mut after) = (Vec::from_iter(marks).join(" OR "), 0);
        while after < i64::MAX {
            let end = self.end_of_step("events", after, EVENT_ROWS_PER_STEP).await?;
            let query = diesel::select(sql::<BigInt>(&format!(
                "id FROM events FORCE INDEX (PRIMARY)
                 WHERE id > {after} AND id <= {end} AND happened_at >= {since} AND ({is_marked})"
            )));
            let (ids, mut next): (Vec<i64>, _) = (self.mysql.read().await?.run(|db| query.load(db)).await?, end);
            for id in ids {
                // A sender has split it into rows with higher ids.
                if !self.erase_from_row(id, erasures).await? {
                    next = next.min(id);
                }
            }
            after = next;
        }
        Ok(())
    }

    /// False if the row has gone.
    async fn erase_from_row(&self, id: i64, erasures: &[Erasure]) -> Result<bool> {
        let (mut session, row) = (self.mysql.begin().await?, events::table.find(id));
        let stored = session.run(|db| row.select(events::payload).for_update().load::<Vec<u8>>(db)).await?.pop();
        if let Some(stored) = &stored {
            let payload = match serde_json::from_slice::<Vec<Event>>(stored) {
                Ok(mut events) => {
                    events.iter_mut().for_each(|event| erasures.iter().for_each(|erasure| event.erase(erasure)));
                    serde_json::to_vec(&events).map_err(Error::internal)?
                }
                Err(_) => redact(erasures, stored),
            };
            session.run(|db| diesel::update(row).set(events::payload.eq(payload)).execute(db)).await?;
        }
        session.commit().await.map(|()| stored.is_some())
    }

    /// A buyer may also have worked a till.
    async fn erase_from_scans(&self, erasures: &[Erasure]) -> Result<()> {
        let (all, mut after) = (list(&Vec::from_iter(erasures.iter().map(|it| bytes(it.buyer.as_str())))), 0);
        while after < i64::MAX {
            let end = self.end_of_step("orders", after, ORDERS_PER_STEP).await?;
            let (mut session, step) = (self.mysql.read().await?, format!("id > {after} AND id <= {end}"));
            let query = format!("DISTINCT redeemed_by FROM orders WHERE {step} AND redeemed_by IN ({all})");
            let found: Vec<Vec<u8>> = session.run(|db| diesel::select(sql::<Binary>(&query)).load(db)).await?;
            for erasure in erasures.iter().filter(|it| found.iter().any(|id| id == it.buyer.as_str().as_bytes())) {
                let [old, new] = [&erasure.buyer, &erasure.alias].map(|it| bytes(it.as_str()));
                let update = format!(
                    "UPDATE orders SET redeemed_by = {new} WHERE {step} AND redeemed_by = {old} AND redeemed_at <= {}",
                    time(erasure.at)
                );
                session.run(|db| db.batch_execute(&update)).await?;
            }
            after = end;
        }
        Ok(())
    }

    /// A message keeps its digest, so that it is not set aside anew if it comes again.
    async fn erase_from_messages(&self, erasures: &[Erasure]) -> Result<()> {
        use unreadable_messages::{digest, message, reason, table};
        let mut after = Vec::new();
        loop {
            let mut session = self.mysql.read().await?;
            let query = table.filter(digest.gt(&after)).order(digest).select((digest, message, reason));
            let rows: Vec<(Vec<u8>, Vec<u8>, String)> =
                session.run(|db| query.limit(MESSAGES_PER_STEP).load(db)).await?;
            let Some(last) = rows.last() else { return Ok(()) };
            after = last.0.clone();
            for (key, old, why) in rows {
                let new = Unreadable {
                    message: redact(erasures, &old),
                    reason: String::from_utf8_lossy(&redact(erasures, why.as_bytes())).into(),
                };
                if (&new.message, &new.reason) != (&old, &why) {
                    session.run(|db| diesel::update(table.find(key)).set(columns_of(&new)).execute(db)).await?;
                }
            }
        }
    }
}

fn redact(erasures: &[Erasure], text: &[u8]) -> Vec<u8> {
    erasures.iter().fold(text.to_vec(), |text, erasure| erasure.redact(&text))
}
