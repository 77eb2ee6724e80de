//! Commits a batch of turns in one transaction. A turn is one buyer's request to join or leave a line.

use super::{
    entry_rows::{EntryRow, read_all},
    gaps, line_rows,
};
use crate::{
    domain::{
        ids::VoucherId,
        line::turns::{Reply, Turn, Turns},
        sale::Sale,
    },
    ledger::{Ledger, orders::ids_of},
    mysql::prelude::*,
};

impl Ledger {
    /// Takes the turns in order, and returns the sale and a reply for each. `known` holds what the gate knows of the
    /// sale's orders, pending ones included. `None` if there is no such sale. It is idempotent.
    pub async fn take_turns(
        &self,
        voucher: VoucherId,
        batch: &[Turn],
        known: &Turns,
    ) -> Result<Option<(Sale, Vec<Reply>)>> {
        retrying(|| self.try_take_turns(voucher, batch, known.clone())).await
    }

    async fn try_take_turns(
        &self,
        voucher: VoucherId,
        batch: &[Turn],
        mut turns: Turns,
    ) -> Result<Option<(Sale, Vec<Reply>)>> {
        let mut session = self.mysql.begin().await?;
        let Some(mut locked) = line_rows::lock(&mut session, voucher, &self.clock).await? else {
            return session.rollback().await.map(|()| None);
        };
        let buyers: Vec<_> = batch.iter().map(|turn| &turn.caller.buyer).collect();
        if locked.sale.line.as_ref().is_some_and(|line| line.is_drawing()) {
            turns.seed = Some(line_rows::seed(&mut session, voucher).await?);
        } else {
            turns.orders.extend(ids_of(&mut session, voucher, &buyers).await?);
        }
        let buyers = Vec::from_iter(buyers.iter().map(|buyer| buyer.as_str().as_bytes()));
        let query = entries::table.filter(entries::voucher_id.eq(voucher.0).and(entries::buyer_id.eq_any(buyers)));
        let stored = read_all(session.run(|db| query.load::<EntryRow>(db)).await?)?;
        turns.entries.extend(stored.iter().map(|entry| (entry.buyer.clone(), entry.clone())));

        let replies = batch.iter().map(|turn| turns.take(&mut locked.sale, turn, locked.now)).collect();
        let mut changed: Vec<_> = turns.changed.iter().filter_map(|buyer| turns.entries.get(buyer)).collect();
        changed.sort_by_key(|entry| entry.id);
        let replaced = Vec::from_iter(stored.iter().filter(|it| turns.changed.contains(&it.buyer)).map(|it| it.id));
        if !replaced.is_empty() {
            let old = entries::table.filter(entries::voucher_id.eq(voucher.0).and(entries::id.eq_any(replaced)));
            session.run(|db| diesel::delete(old).execute(db)).await?;
        }
        if !changed.is_empty() {
            let rows = Vec::from_iter(changed.into_iter().map(EntryRow::from));
            session.run(|db| diesel::insert_into(entries::table).values(rows).execute(db)).await?;
        }
        gaps::insert(&mut session, voucher, &turns.gaps).await?;
        Ok(Some((locked.commit(session).await?, replies)))
    }
}
