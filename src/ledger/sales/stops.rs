//! Commits a stop's cut-off: the time after which the ledger rejects the sale's orders, even if Redis forgets the stop.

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
    /// Commits the cut-off for the terms of `told`, which the gate has had since `told_at`, and returns the stored
    /// sale. If the sale's `changed_at` differs from that of `told`, it may have been open in between, and so gets no
    /// cut-off.
    pub async fn cut_off(&self, told: &Sale, told_at: Time) -> Result<Option<Sale>> {
        self.stop(told.voucher, |sale| {
            if sale.changed_at == told.changed_at {
                sale.cut_off_from(told_at);
            }
            None
        })
        .await
    }

    /// Commits a pause that the gate has held by itself while MySQL was away.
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
            // The cut-off is never before the newest confirmed order. That order stands, even if Redis's time has gone
            // back.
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
