//! Converts between a `StoredEntry` and its row of `entries`.

use chrono::NaiveDateTime;

use crate::{
    domain::{
        ids::{BuyerId, VoucherId},
        line::entry::{Rank, StoredEntry},
    },
    mysql::prelude::*,
};

#[derive(Queryable, QueryableByName, Insertable)]
#[diesel(table_name = entries, treat_none_as_default_value = false)]
pub struct EntryRow {
    voucher_id: i64,
    id: i64,
    buyer_id: Vec<u8>,
    line_rank: Vec<u8>,
    status: String,
    number: Option<i64>,
    created_at: NaiveDateTime,
}

pub fn read_all(rows: Vec<EntryRow>) -> Result<Vec<StoredEntry>> {
    rows.into_iter().map(TryInto::try_into).collect()
}

impl TryFrom<EntryRow> for StoredEntry {
    type Error = Error;

    fn try_from(row: EntryRow) -> Result<Self> {
        let read = || {
            Some(Self {
                voucher: VoucherId(row.voucher_id),
                id: row.id,
                buyer: BuyerId::stored(&row.buyer_id)?,
                rank: Rank::from_bytes(&row.line_rank)?,
                status: row.status.parse().ok()?,
                number: row.number,
                created_at: row.created_at.and_utc(),
            })
        };
        read().ok_or_else(|| Error::internal(format_args!("entry {} of sale {} is unreadable", row.id, row.voucher_id)))
    }
}

impl From<&StoredEntry> for EntryRow {
    fn from(entry: &StoredEntry) -> Self {
        Self {
            voucher_id: entry.voucher.0,
            id: entry.id,
            buyer_id: entry.buyer.as_str().into(),
            line_rank: entry.rank.to_bytes(),
            status: <&str>::from(entry.status).into(),
            number: entry.number,
            created_at: entry.created_at.naive_utc(),
        }
    }
}
