//! The second step of an erasure: it replaces the id in events, voucher histories, journals, scans and unreadable
//! messages.

use diesel_async::SimpleAsyncConnection;

use crate::{
    domain::{erasure::Erasure, queue::Unreadable},
    ledger::{
        Ledger,
        orders::{journal, record::columns_of, scanners},
    },
    mysql::{
        literals::{bytes, time},
        prelude::*,
    },
};

const MESSAGES_PER_STEP: i64 = 100;

impl Ledger {
    /// Replaces the erased ids everywhere outside the buyers' own orders and entries. It is idempotent.
    pub async fn erase_traces(&self, erasures: &[Erasure]) -> Result<()> {
        self.erase_from_events(erasures).await?;
        for erasure in erasures {
            let [old, new] = [&erasure.buyer, &erasure.alias].map(|it| bytes(it.as_str()));
            let update = format!(
                "UPDATE voucher_changes SET changed_by = {new} WHERE changed_by = {old} AND changed_at <= {}",
                time(erasure.at)
            );
            let mut session = self.mysql.read().await?;
            session.run(|db| db.batch_execute(&update)).await?;
            journal::erase(&mut session, erasure).await?;
            // A buyer may also have worked a till.
            scanners::erase_from_scans(&mut session, erasure).await?;
        }
        self.erase_from_messages(erasures).await
    }

    /// Replaces the ids in `unreadable_messages`. A message keeps its old digest, so that it is not stored again, with
    /// the id, if the queue delivers it once more.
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

pub(super) fn redact(erasures: &[Erasure], text: &[u8]) -> Vec<u8> {
    erasures.iter().fold(text.to_vec(), |text, erasure| erasure.redact(&text))
}
