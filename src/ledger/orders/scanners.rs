//! The `scanners` table notes who has scanned codes of which voucher, so that an erasure finds a cashier's scans
//! without reading every order. A key on `orders.redeemed_by` would do the same, but would slow the insert of every new
//! order.

use std::collections::BTreeSet;

use diesel::{dsl::sql, sql_types::BigInt};
use diesel_async::SimpleAsyncConnection;

use crate::{
    domain::{erasure::Erasure, ids::BuyerId, order::Order},
    mysql::{
        literals::{bytes, list, time},
        prelude::*,
        schema::scanners::{scanned_by, table, voucher_id},
    },
};

const ORDERS_PER_STEP: i64 = 20_000;

/// Notes who scanned the orders that this transaction has just redeemed.
pub async fn note(session: &mut Session, redeemed: impl Iterator<Item = &Order>) -> Result<()> {
    let scans = redeemed.filter_map(|order| Some((order.scan.as_ref()?.by.as_ref()?, order.voucher)));
    let rows = BTreeSet::from_iter(scans.map(|(by, voucher)| format!("({}, {voucher})", bytes(by.as_str()))));
    if rows.is_empty() {
        return Ok(());
    }
    let insert = format!("INSERT IGNORE INTO scanners (scanned_by, voucher_id) VALUES {}", list(&Vec::from_iter(rows)));
    session.run(|db| db.batch_execute(&insert)).await
}

/// Moves an erased cashier's rows to the alias. If the same id scans again later, it gets new rows.
pub async fn rename(session: &mut Session, cashier: &BuyerId, alias: &BuyerId) -> Result<()> {
    let rows = table.filter(scanned_by.eq(cashier.as_str().as_bytes()));
    session.run(|db| diesel::update(rows).set(scanned_by.eq(alias.as_str().as_bytes())).execute(db)).await.map(drop)
}

/// Replaces an erased cashier's id with the alias in `orders.redeemed_by`. It reads, in steps, the orders of the
/// vouchers that `rename` has moved to the alias. It is idempotent.
pub async fn erase_from_scans(session: &mut Session, erasure: &Erasure) -> Result<()> {
    let [old, new] = [&erasure.buyer, &erasure.alias].map(|it| bytes(it.as_str()));
    let own = || table.filter(scanned_by.eq(erasure.alias.as_str().as_bytes()));
    for voucher in session.run(|db| own().select(voucher_id).load::<i64>(db)).await? {
        let mut after = 0;
        while after < i64::MAX {
            let rest = format!("orders FORCE INDEX (orders_by_voucher) WHERE voucher_id = {voucher} AND id > {after}");
            let end = diesel::select(sql::<BigInt>(&format!("id FROM {rest} ORDER BY id LIMIT {ORDERS_PER_STEP}, 1")));
            after = session.run(|db| end.load(db)).await?.pop().unwrap_or(i64::MAX);
            let is_theirs = format!("redeemed_by = {old} AND redeemed_at <= {}", time(erasure.at));
            let found = diesel::select(sql::<BigInt>(&format!("id FROM {rest} AND id <= {after} AND {is_theirs}")));
            // Updating by id locks no other order, and takes the locks in id order, as every other transaction does.
            for ids in session.run(|db| found.load::<i64>(db)).await?.chunks(1000) {
                let update =
                    format!("UPDATE orders SET redeemed_by = {new} WHERE id IN ({}) AND {is_theirs}", list(ids));
                session.run(|db| db.batch_execute(&update)).await?;
            }
        }
        session.run(|db| diesel::delete(own().filter(voucher_id.eq(voucher))).execute(db)).await?;
    }
    Ok(())
}
