//! The `sale_waves` table: a copy of each sale's waves, so that lists of vouchers can find the next wave by a key.
//!
//! A row is its sale's next wave from `next_from` until `comes_at`, and `withheld` units are held back meanwhile. So no row
//! changes as time passes. A sale of 300 that begins on Monday, with waves of 100 on Tuesday and Wednesday, has these:
//!
//! | `next_from` | `comes_at` | `withheld` |
//! |---|---|---|
//! | Monday | Tuesday | 200 |
//! | Tuesday | Wednesday | 100 |

use crate::{
    domain::{clock::Time, ids::VoucherId, sale::Sale},
    mysql::prelude::*,
};

#[derive(PartialEq, Insertable)]
#[diesel(table_name = sale_waves)]
struct WaveRow {
    sale_id: i64,
    comes_at: chrono::NaiveDateTime,
    next_from: chrono::NaiveDateTime,
    withheld: i64,
}

fn rows_of(Sale { voucher, terms, .. }: &Sale) -> Vec<WaveRow> {
    let (mut previous, mut rows) = (Time::UNIX_EPOCH, Vec::new());
    for at in terms.waves.all().chunk_by(|one, other| one.at == other.at).map(|waves| waves[0].at) {
        let withheld = terms.waves.withheld(previous);
        // If the waves hold the whole stock, no units come when the sale begins. The first wave is then next even
        // before.
        let next_from = if withheld < terms.stock.into() { previous.max(terms.begins_at) } else { previous };
        rows.push(WaveRow { sale_id: voucher.0, comes_at: at.naive_utc(), next_from: next_from.naive_utc(), withheld });
        previous = at;
    }
    rows
}

/// Replaces the sale's rows if they differ from those of `old`. A sale without waves therefore costs no statement.
pub async fn save(session: &mut Session, old: Option<&Sale>, new: &Sale) -> Result<()> {
    let (stored, rows) = (old.map(rows_of).unwrap_or_default(), rows_of(new));
    if rows == stored {
        return Ok(());
    }
    delete(session, new.voucher).await?;
    if !rows.is_empty() {
        session.run(|db| diesel::insert_into(sale_waves::table).values(rows).execute(db)).await?;
    }
    Ok(())
}

pub async fn delete(session: &mut Session, sale: VoucherId) -> Result<()> {
    let rows = sale_waves::table.filter(sale_waves::sale_id.eq(sale.0));
    session.run(|db| diesel::delete(rows).execute(db)).await.map(drop)
}
