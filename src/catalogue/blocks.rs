//! The `shop_blocks` table, which has a row for each blocked shop whose vouchers may not all be blocked yet.

use diesel::{
    dsl::sql,
    sql_types::{BigInt, Bool},
};

use super::Catalogue;
use crate::{
    domain::ids::{ShopId, VoucherId},
    mysql::{literals::time, prelude::*},
};

const ROWS_PER_READ: i64 = 200;

/// Which of a shop's vouchers to read.
#[derive(Clone, Copy)]
pub enum ToBlock {
    /// The vouchers whose sale has not ended. That includes blocked ones, whose stop may not have reached the gate.
    OnSale,
    /// The vouchers that are not blocked yet.
    Unblocked,
}

/// Notes that the admin `by` has begun to block the shop. With `None` it removes the note.
pub async fn note(session: &mut Session, shop: ShopId, by: Option<&str>) -> Result<()> {
    session.run(|db| diesel::delete(shop_blocks::table.find(shop.0)).execute(db)).await?;
    if let Some(by) = by {
        let row = (shop_blocks::shop_id.eq(shop.0), shop_blocks::blocked_by.eq(by.as_bytes()));
        session.run(|db| diesel::insert_into(shop_blocks::table).values(row).execute(db)).await?;
    }
    Ok(())
}

/// Whether the shop is blocked. It reads under a shared lock, so the answer holds until the transaction ends.
pub async fn is_blocked(session: &mut Session, shop: ShopId) -> Result<bool> {
    let query = diesel::select(sql::<Bool>(&format!("blocked FROM shops WHERE id = {shop} LOCK IN SHARE MODE")));
    Ok(session.run(|db| query.load(db)).await?.pop().unwrap_or(false))
}

impl Catalogue {
    /// Some shops whose block is unfinished, each with the admin who began it.
    pub async fn unfinished_blocks(&self) -> Result<Vec<(ShopId, String)>> {
        let query = shop_blocks::table.limit(ROWS_PER_READ);
        let mut session = self.mysql.reserved_for(Purpose::Background).read().await?;
        let rows: Vec<(i64, Vec<u8>)> = session.run(|db| query.load(db)).await?;
        Ok(rows.into_iter().map(|(shop, by)| (ShopId(shop), String::from_utf8_lossy(&by).into())).collect())
    }

    /// Reads the next batch of a shop's own vouchers, in the order of their ids.
    pub async fn vouchers_to_block(&self, shop: ShopId, which: ToBlock, after: VoucherId) -> Result<Vec<VoucherId>> {
        let rows = match which {
            ToBlock::OnSale => {
                format!("voucher_id FROM sales WHERE ends_at > {} AND voucher_id", time(self.clock.now()))
            }
            ToBlock::Unblocked => "id FROM vouchers WHERE NOT blocked AND id".into(),
        };
        let query = sql::<BigInt>(&format!("{rows} > {after} AND shop_id = {shop} ORDER BY 1 LIMIT {ROWS_PER_READ}"));
        let ids: Vec<i64> = self.mysql.read().await?.run(|db| diesel::select(query).load(db)).await?;
        Ok(ids.into_iter().map(VoucherId).collect())
    }

    pub async fn finish_block(&self, shop: ShopId) -> Result<()> {
        let mut session = self.mysql.begin().await?;
        note(&mut session, shop, None).await?;
        session.commit().await
    }
}
