//! A voucher's history, in the `voucher_changes` table. Each row commits together with the change that it describes.

use std::sync::Arc;

use chrono::NaiveDateTime;

use crate::{
    domain::{
        catalogue::history::Change,
        clock::{from_micros, storable},
        ids::VoucherId,
        page::{Page, PageRequest, Position},
    },
    ledger::Ledger,
    mysql::{
        prelude::*,
        schema::voucher_changes::{action, changed_at, changed_by, fields, id, table, voucher_id},
    },
};

impl Ledger {
    /// A page of the voucher's changes, newest first. They are sorted by time rather than by id, since a pause that the
    /// gate has held is stored late.
    pub async fn history(&self, voucher: VoucherId, page: PageRequest) -> Result<Page<Arc<Change>>> {
        let after = page.after.unwrap_or(Position { rank: i64::MAX >> 5, id: 0 });
        let time = storable(from_micros(after.rank)).naive_utc();
        let is_older = changed_at.le(time).and(changed_at.lt(time).or(id.lt(after.id)));
        let query = table.filter(voucher_id.eq(voucher.0).and(is_older)).order((changed_at.desc(), id.desc()));
        let query = query.select((id, changed_at, changed_by, action, fields)).limit(page.limit());
        let rows: Vec<(i64, NaiveDateTime, Vec<u8>, String, String)> =
            self.mysql.read().await?.run(|db| query.load(db)).await?;
        let changes = rows.into_iter().map(|(number, at, by, name, json)| {
            let (at, by) = (at.and_utc(), String::from_utf8_lossy(&by).into());
            let changed = serde_json::from_str(&json).map_err(Error::internal)?;
            let change = Change { voucher, at, by, action: name, fields: changed };
            Ok((Position { rank: at.timestamp_micros(), id: number }, Arc::new(change)))
        });
        Ok(page.fill(changes.collect::<Result<_>>()?))
    }
}

pub async fn keep(session: &mut Session, changes: impl IntoIterator<Item = Change>) -> Result<()> {
    let rows = Vec::from_iter(changes.into_iter().map(|change| {
        (
            voucher_id.eq(change.voucher.0),
            changed_at.eq(change.at.naive_utc()),
            changed_by.eq(change.by.into_bytes()),
            action.eq(change.action),
            fields.eq(serde_json::json!(change.fields).to_string()),
        )
    }));
    if !rows.is_empty() {
        session.run(|db| diesel::insert_into(table).values(rows).execute(db)).await?;
    }
    Ok(())
}

pub async fn forget(session: &mut Session, voucher: VoucherId) -> Result<()> {
    session.run(|db| diesel::delete(table.filter(voucher_id.eq(voucher.0))).execute(db)).await.map(drop)
}
