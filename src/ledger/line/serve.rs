//! The usher's transactions: giving orders to the head of a line, numbering the rest, and reopening the sale to the
//! public.

use diesel_async::SimpleAsyncConnection;

use super::line_rows;
use crate::{
    domain::{
        ids::{OrderId, VoucherId},
        line::entry::EntryStatus,
        order::Admitted,
        sale::Sale,
    },
    ledger::{
        Ledger,
        events::event_rows,
        orders::{ids_of, order_rows::insert_confirmed},
    },
    mysql::prelude::*,
};

/// The most entries that one transaction numbers. It is small because the sale's row is locked meanwhile.
const MOST_NUMBERED_AT_ONCE: i64 = 1000;

impl Ledger {
    /// Closes the sale's draw and ends its line when they are due, and numbers some more of its tickets.
    pub async fn tend_line(&self, voucher: VoucherId) -> Result<Option<Sale>> {
        let mut session = self.mysql.begin().await?;
        let Some(mut locked) = line_rows::lock(&mut session, voucher, &self.clock).await? else { return Ok(None) };
        if let Some(line) = &mut locked.sale.line
            && let Some(stretch) = line.unnumbered()
        {
            let next = line_rows::waiting(&mut session, voucher, stretch, 0, MOST_NUMBERED_AT_ONCE).await?;
            let last_of_many = next.get(MOST_NUMBERED_AT_ONCE as usize - 1);
            let before = line.number(next.len() as i64, last_of_many.map_or(stretch.through, |entry| entry.rank));
            if !next.is_empty() {
                let ids = Vec::from_iter(next.iter().map(|entry| entry.id.to_string())).join(", ");
                let update = format!(
                    "UPDATE entries SET number = {before} + FIELD(id, {ids}) WHERE voucher_id = {voucher} AND id IN ({ids})"
                );
                session.run(|db| db.batch_execute(&update)).await?;
            }
        }
        locked.commit(session).await.map(Some)
    }

    /// Gives orders with these ids to the head of the line, and returns the sale and the new orders.
    ///
    /// `seen` is the sale as it was when the gate had its stop and no pending orders. For as long as that stop lasts,
    /// the ledger's count of units is exact. Nobody is served if the sale's cut-off or orders differ from those of
    /// `seen`.
    pub async fn serve_line(&self, seen: &Sale, ids: &[OrderId]) -> Result<Option<(Sale, Vec<Admitted>)>> {
        let (mut session, voucher) = (self.mysql.begin().await?, seen.voucher);
        let Some(mut locked) = line_rows::lock(&mut session, voucher, &self.clock).await? else { return Ok(None) };
        let (sale, now, mut made) = (&mut locked.sale, locked.now, Vec::new());
        // Units are counted at the ids' time too, so that an id from just before a wave takes no unit of that wave.
        let on_sale = ids.first().map_or(0, |id| sale.terms.remaining(id.time(), sale.recorded.count));
        let units = sale.units_for_line(now).min(on_sale).min(ids.len() as i64);
        // If another usher has served meanwhile, these ids may be lower than those that buyers further ahead have got.
        let is_as_seen = sale.cut_off == seen.cut_off && sale.recorded == seen.recorded;
        if let Some(line) = sale.line.as_mut().filter(|_| units > 0 && is_as_seen) {
            let head = line_rows::waiting(&mut session, voucher, line.head(), 0, units).await?;
            // A buyer may have won at the gate in the moment of joining the line, and then gets no second order.
            let ordered = ids_of(&mut session, voucher, &Vec::from_iter(head.iter().map(|entry| &entry.buyer))).await?;
            for (entry, id) in head.iter().zip(ids) {
                line.serve(entry);
                if !ordered.contains_key(&entry.buyer) {
                    made.push(Admitted { id: *id, voucher, buyer: entry.buyer.clone(), number: 0 });
                }
            }
            made.iter().for_each(|order| sale.record(order.id));
            let confirmed = Vec::from_iter(made.iter().map(|order| order.clone().confirmed(sale, now)));
            insert_confirmed(&mut session, &confirmed).await?.map_err(|clash| Error::unavailable("MySQL", clash))?;
            event_rows::store_new(&mut session, &confirmed).await?;
            let served =
                entries::voucher_id.eq(voucher.0).and(entries::id.eq_any(Vec::from_iter(head.iter().map(|it| it.id))));
            let won = entries::status.eq(<&str>::from(EntryStatus::Won));
            session.run(|db| diesel::update(entries::table.filter(served)).set(won).execute(db)).await?;
        }
        Ok(Some((locked.commit(session).await?, made)))
    }

    /// Gives the units back to the public if nobody waits. `seen` is the sale as it was when the gate had all its
    /// buyers, and nothing changes if the sale has had an order since.
    pub async fn clear_line(&self, seen: &Sale) -> Result<Option<Sale>> {
        let mut session = self.mysql.begin().await?;
        let Some(mut locked) = line_rows::lock(&mut session, seen.voucher, &self.clock).await? else { return Ok(None) };
        let sale = &mut locked.sale;
        if sale.recorded == seen.recorded && sale.line.as_ref().is_none_or(|line| !line.is_active()) {
            sale.revise(locked.now, |terms| terms.lined = false);
        }
        locked.commit(session).await.map(Some)
    }
}
