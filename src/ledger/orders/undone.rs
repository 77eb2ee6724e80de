//! Scans that have been undone. They stay in the books, and a late repeat of one must be refused.

use std::collections::HashMap;

use chrono::NaiveDateTime;

use crate::{
    domain::{
        ids::{OrderId, ShopId},
        order::{Order, Scan, books::UndoneScan},
    },
    ledger::Ledger,
    mysql::{
        prelude::*,
        schema::undone_scans::{order_id, redeemed_at, redemption_key, shop_id, table, undone_at},
    },
};

impl Ledger {
    pub async fn undone_scans(&self, order: OrderId) -> Result<Vec<Scan>> {
        Ok(read(&mut self.mysql.read().await?, &[order]).await?.remove(&order).unwrap_or_default())
    }

    /// Those that reports count, oldest first. Early releases kept no time for an undo, and reports leave out both it and its scan.
    pub async fn undone_in_the_books(&self, orders: &[Order]) -> Result<Vec<UndoneScan>> {
        let query = table.filter(order_id.eq_any(Vec::from_iter(orders.iter().map(|order| order.id.0))));
        let query = query.select((order_id, shop_id, redeemed_at, undone_at)).order((order_id, redeemed_at));
        let rows: Vec<(i64, i64, NaiveDateTime, Option<NaiveDateTime>)> =
            self.mysql.read().await?.run(|db| query.load(db)).await?;
        let read = |(order, shop, scanned, undone): (_, _, NaiveDateTime, Option<NaiveDateTime>)| {
            let (order, shop) = (OrderId(order), ShopId(shop));
            Some(UndoneScan { order, shop, scanned_at: scanned.and_utc(), undone_at: undone?.and_utc() })
        };
        Ok(rows.into_iter().filter_map(read).collect())
    }
}

pub async fn read(session: &mut Session, orders: &[OrderId]) -> Result<HashMap<OrderId, Vec<Scan>>> {
    let mut undone = HashMap::<_, Vec<_>>::new();
    if !orders.is_empty() {
        let query = table.filter(order_id.eq_any(Vec::from_iter(orders.iter().map(|id| id.0))));
        let query = query.select((order_id, redeemed_at, shop_id, redemption_key));
        for (id, at, shop, key) in session.run(|db| query.load::<(i64, NaiveDateTime, i64, Vec<u8>)>(db)).await? {
            let scan =
                Scan { at: at.and_utc(), shop: ShopId(shop), key: String::from_utf8_lossy(&key).into(), by: None };
            undone.entry(OrderId(id)).or_default().push(scan);
        }
    }
    Ok(undone)
}

/// `order` is as the undo has left it.
pub async fn keep(session: &mut Session, order: &Order, scan: &Scan) -> Result<()> {
    let scan = (redeemed_at.eq(scan.at.naive_utc()), shop_id.eq(scan.shop.0), redemption_key.eq(scan.key.as_bytes()));
    let row = (order_id.eq(order.id.0), scan, undone_at.eq(order.updated_at.naive_utc()));
    session.run(|db| diesel::insert_into(table).values(row).execute(db)).await.map(drop)
}
