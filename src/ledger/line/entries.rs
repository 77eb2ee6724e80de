//! Looks up and lists entries. Each is read in one statement with its sale's line, since its status depends on both.

use std::collections::BTreeSet;

use diesel::sql_types::{BigInt, Binary};

use super::entry_rows::EntryRow;
use crate::{
    domain::{
        clock::{from_micros, storable},
        ids::{BuyerId, VoucherId},
        line::entry::{Entry, Rank, StoredEntry},
        page::{Page, PageRequest, Position},
    },
    ledger::{Ledger, sales::sale_rows::read_line},
    mysql::prelude::*,
};

#[derive(Queryable, QueryableByName)]
#[diesel(table_name = sales)]
struct Row {
    #[diesel(embed)]
    entry: EntryRow,
    line: Option<String>,
}

/// Converts rows to entries as buyers see them. Each comes with its rank, which must not be shown before the draw.
fn read_all(rows: Vec<Row>) -> Result<Vec<(Rank, Entry)>> {
    let read = |Row { entry, line }| {
        let entry = StoredEntry::try_from(entry)?;
        Ok((entry.rank, read_line(&line.unwrap_or_default())?.show(entry)))
    };
    rows.into_iter().map(read).collect()
}

impl Ledger {
    pub async fn entry_of(&self, sale: VoucherId, buyer: &BuyerId) -> Result<Option<Entry>> {
        self.entries.ask((sale, buyer.clone())).await
    }

    /// A page of the buyer's entries in all sales, newest first.
    pub async fn entries_of(&self, buyer: &BuyerId, page: PageRequest) -> Result<Page<Entry>> {
        use entries::{buyer_id, created_at, voucher_id};

        let after = page.after.unwrap_or(Position { rank: i64::MAX >> 5, id: 0 });
        let time = storable(from_micros(after.rank)).naive_utc();
        let is_older = created_at.lt(time).or(created_at.eq(time).and(voucher_id.lt(after.id)));
        let query = entries::table.inner_join(sales::table).select((entries::all_columns, sales::line));
        let query = query.filter(buyer_id.eq(buyer.as_str().as_bytes()).and(is_older));
        let query = query.order((created_at.desc(), voucher_id.desc())).limit(page.limit());
        let found = read_all(self.mysql.read().await?.run(|db| query.load(db)).await?)?;
        let position = |entry: &Entry| Position { rank: entry.created_at.timestamp_micros(), id: entry.voucher.0 };
        Ok(page.fill(found.into_iter().map(|(_, entry)| (position(&entry), entry)).collect()))
    }

    pub async fn entries_by_arrival(&self, sale: VoucherId, page: PageRequest) -> Result<Page<Entry>> {
        let query = entries::table.inner_join(sales::table).select((entries::all_columns, sales::line));
        let query = query.filter(entries::voucher_id.eq(sale.0).and(entries::id.gt(page.after.map_or(0, |it| it.id))));
        let query = query.order(entries::id).limit(page.limit());
        let found = read_all(self.mysql.read().await?.run(|db| query.load(db)).await?)?;
        Ok(page.fill(found.into_iter().map(|(_, entry)| (Position::by_id(entry.id), entry)).collect()))
    }

    /// A page of a sale's entries in the order of the line. If the sale has a draw, call this only after it has closed.
    pub async fn entries_by_rank(&self, sale: VoucherId, page: PageRequest) -> Result<Page<Entry>> {
        let query = diesel::sql_query(
            "SELECT entries.*, line FROM entries FORCE INDEX (entries_by_rank) JOIN sales USING (voucher_id)
             WHERE entries.voucher_id = ? AND line_rank >= ? AND (line_rank >= ? OR id > ?)
             ORDER BY line_rank LIMIT ?",
        );
        // Two entries share a ticket if a buyer has left a draw, been erased, and entered again.
        let [from, next] = [0, 1].map(|step| {
            page.after.map_or(Rank::Front, |after| Rank::lowest_of(after.rank.saturating_add(step))).to_bytes()
        });
        let query = query.bind::<BigInt, _>(sale.0).bind::<Binary, _>(from).bind::<Binary, _>(next);
        let query = query.bind::<BigInt, _>(page.after.map_or(0, |it| it.id)).bind::<BigInt, _>(page.limit());
        let found = read_all(self.mysql.read().await?.run(|db| query.load(db)).await?)?;
        let items = found.into_iter().map(|(rank, entry)| (Position { rank: rank.abridged(), id: entry.id }, entry));
        Ok(page.fill(items.collect()))
    }
}

pub async fn find_by_buyers(mysql: Mysql, keys: Vec<(VoucherId, BuyerId)>) -> Result<Vec<Option<Entry>>> {
    let vouchers: BTreeSet<_> = keys.iter().map(|(voucher, _)| voucher.0).collect();
    let buyers: BTreeSet<_> = keys.iter().map(|(_, buyer)| buyer.as_str().as_bytes()).collect();
    let query = entries::table.inner_join(sales::table).select((entries::all_columns, sales::line));
    let query = query.filter(entries::buyer_id.eq_any(buyers).and(entries::voucher_id.eq_any(vouchers)));
    let found = read_all(mysql.read().await?.run(|db| query.load(db)).await?)?;
    Ok(in_order(&keys, found.into_iter().map(|(_, entry)| ((entry.voucher, entry.buyer.clone()), entry))))
}
