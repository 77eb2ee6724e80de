//! Reads every entry of a line, for the audit.

use diesel_async::AsyncMysqlConnection;
use futures_util::TryStreamExt;

use super::census::failed;
use crate::{
    domain::{
        ids::{OrderId, VoucherId},
        line::{Line, check::LineCheck, draw::Seed},
    },
    ledger::line::entry_rows::EntryRow,
    mysql::prelude::*,
};

/// Checks a line. Returns what is wrong with it, and the sale's newest order that did not come from it.
pub async fn check(
    db: &mut AsyncMysqlConnection,
    sale: VoucherId,
    line: &Line,
) -> Result<(Vec<String>, Option<OrderId>)> {
    let seed = draw_seeds::table.find(sale.0).select(draw_seeds::seed).load::<Vec<u8>>(db).await.map_err(failed)?.pop();
    let (seed, mut check) = (seed.and_then(|seed| seed.try_into().ok()).map(Seed), LineCheck::default());
    // A line only ever gives a buyer their first order, which has number 0.
    let same_buyer = orders::voucher_id.eq(entries::voucher_id).and(orders::buyer_id.eq(entries::buyer_id));
    let same_buyer = same_buyer.and(orders::number.eq(0));

    let query = entries::table.left_join(orders::table.on(same_buyer)).filter(entries::voucher_id.eq(sale.0));
    let query = query.select((entries::all_columns, orders::id.nullable()));
    let mut rows = Box::pin(query.load_stream::<(EntryRow, Option<i64>)>(db).await.map_err(failed)?);
    while let Some((row, order)) = rows.try_next().await.map_err(failed)? {
        check.add(line, seed, &row.try_into()?, order.map(OrderId));
    }
    drop(rows);

    let query = orders::table.left_join(entries::table.on(same_buyer.and(entries::status.eq("WON"))));
    let query = query.filter(orders::voucher_id.eq(sale.0).and(entries::id.nullable().is_null()));
    let newest: Option<i64> = query.select(diesel::dsl::max(orders::id)).get_result(db).await.map_err(failed)?;
    Ok((check.findings(line, seed), newest.map(OrderId)))
}
