//! Commits the cut-off that makes a stop hold, whatever becomes of Redis.

use super::{history, sale_rows};
use crate::{
    domain::{
        catalogue::history::{Author, Change, ChangeKind},
        clock::Time,
        ids::{OrderId, VoucherId},
        sale::{HeldPause, Sale},
    },
    ledger::Ledger,
    mysql::prelude::*,
};

impl Ledger {
    /// For terms that the gate has had since `told_at`. Gives the sale as it now is. If its `changed_at` is another,
    /// it may have been open in between, and has got no cut-off.
    pub async fn cut_off(&self, told: &Sale, told_at: Time) -> Result<Option<Sale>> {
        self.stop(told.voucher, |sale| {
            if sale.changed_at == told.changed_at {
                sale.cut_off_from(told_at);
            }
            None
        })
        .await
    }

    pub async fn adopt_pause(&self, pause: &HeldPause) -> Result<Option<Sale>> {
        self.stop(pause.voucher, |sale| {
            let old = sale.clone();
            sale.adopt_pause(pause.held_at, self.clock.now());
            Author { by: &pause.by, action: ChangeKind::UpdateSale }.change_of_sale(&old, sale, pause.since)
        })
        .await
    }

    async fn stop(&self, voucher: VoucherId, change: impl FnOnce(&mut Sale) -> Option<Change>) -> Result<Option<Sale>> {
        let mut session = self.mysql.reserved_for(Purpose::Stop).begin().await?;
        let mut found = sale_rows::lock(&mut session, [voucher]).await?.pop();
        if let Some(sale) = &mut found {
            let before = sale.cut_off;
            history::keep(&mut session, change(sale)).await?;
            // What is confirmed already stands, even if Redis has just gone back in time.
            if sale.cut_off != before {
                let newest =
                    orders::table.filter(orders::voucher_id.eq(voucher.0)).select(diesel::dsl::max(orders::id));
                let newest: Option<i64> = session.run(|db| newest.get_result(db)).await?;
                sale.cut_off = sale.cut_off.map(|cut_off| cut_off.max(OrderId(newest.unwrap_or(0)).time()));
            }
            sale_rows::save(&mut session, sale).await?;
        }
        session.commit().await.map(|()| found)
    }
}
