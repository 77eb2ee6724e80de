//! The steps that all transactions on a line share. They run under the lock on the sale's row.

use diesel::sql_types::{BigInt, Binary};

use super::entry_rows::{EntryRow, read_all};
use crate::{
    domain::{
        clock::{Clock, Time},
        ids::VoucherId,
        line::{
            Stretch,
            draw::Seed,
            entry::{Rank, StoredEntry},
        },
        sale::Sale,
    },
    ledger::sales::sale_rows,
    mysql::prelude::*,
};

/// A locked sale whose line is up to date: a draw that was due has closed, and a line that is over has ended.
pub struct Locked {
    pub sale: Sale,
    /// The time, read under the lock so that a new entry and the close of the draw agree on which came first.
    pub now: Time,
    /// The sale as its row has it, to tell whether it must be saved.
    stored: Sale,
}

impl Locked {
    /// Saves the sale if it has changed, and commits.
    pub async fn commit(self, mut session: Session) -> Result<Sale> {
        if self.sale != self.stored {
            sale_rows::save(&mut session, &self.sale).await?;
        }
        session.commit().await.map(|()| self.sale)
    }
}

/// Locks a sale, closes its draw if that is due, and ends its line if it is over.
pub async fn lock(session: &mut Session, voucher: VoucherId, clock: &Clock) -> Result<Option<Locked>> {
    let Some(stored) = sale_rows::lock(session, [voucher]).await?.pop() else { return Ok(None) };
    let (mut sale, now) = (stored.clone(), clock.now());
    let (is_due, has_ended) = (sale.awaits_draw(now), sale.terms.has_ended(now));
    if let Some(line) = &mut sale.line {
        if is_due {
            let units = sale.terms.remaining(sale.terms.begins_at, sale.recorded.count);
            let winners = if has_ended { 0 } else { line.waiting.min(units) };
            let last =
                if winners > 0 { waiting(session, voucher, line.head(), winners - 1, 1).await?.pop() } else { None };
            line.close(seed(session, voucher).await?, winners, last.and_then(|entry| entry.rank.ticket()));
        }
        if has_ended {
            line.end();
        }
    }
    Ok(Some(Locked { sale, now, stored }))
}

pub async fn seed(session: &mut Session, voucher: VoucherId) -> Result<Seed> {
    let query = draw_seeds::table.find(voucher.0).select(draw_seeds::seed);
    let seed = session.run(|db| query.load::<Vec<u8>>(db)).await?.pop().and_then(|seed| seed.try_into().ok());
    seed.map(Seed).ok_or_else(|| Error::internal(format_args!("the draw of sale {voucher} has no seed")))
}

/// Reads up to `most` of the entries that wait in a stretch of the line, in the line's order, after skipping `skipped`.
/// The skipped ones are read only from the index.
pub async fn waiting(
    session: &mut Session,
    voucher: VoucherId,
    Stretch { after, through }: Stretch,
    skipped: i64,
    most: i64,
) -> Result<Vec<StoredEntry>> {
    let query = diesel::sql_query(
        "SELECT entries.* FROM (
           SELECT voucher_id, id FROM entries FORCE INDEX (entries_by_rank)
           WHERE voucher_id = ? AND line_rank > ? AND line_rank <= ? AND status = 'WAITING'
           ORDER BY line_rank LIMIT ?, ?
         ) AS found STRAIGHT_JOIN entries ON entries.voucher_id = found.voucher_id AND entries.id = found.id
         ORDER BY line_rank",
    );
    let [after, through] = [after, through].map(Rank::to_bytes);
    let query = query.bind::<BigInt, _>(voucher.0).bind::<Binary, _>(after).bind::<Binary, _>(through);
    read_all(session.run(|db| query.bind::<BigInt, _>(skipped).bind::<BigInt, _>(most).load::<EntryRow>(db)).await?)
}
