//! Counts a sale's orders in each stage, which is the time between two waves. `domain::sale::waves` explains waves.

use diesel::{dsl::sql, sql_types::BigInt};
use diesel_async::AsyncMysqlConnection;

use crate::{
    domain::{clock::Time, ids::OrderId, sale::Sale},
    mysql::prelude::*,
};

/// Counts the orders of the stages after the one that `time` is in. Item `n` of the result is for the orders made when
/// `n` waves had come. The items up to the stage of `time` stay 0, so for a recent time usually no order is read.
pub async fn count_after(db: &mut AsyncMysqlConnection, sale: &Sale, time: Time) -> QueryResult<Vec<i64>> {
    let waves = &sale.terms.waves;
    let mut by_stage = vec![0; waves.all().len() + 1];
    let Some(next) = waves.to_come(time).first() else { return Ok(by_stage) };
    let have_come = Vec::from_iter(waves.all().iter().map(|wave| format!("(id >= {})", OrderId::first_at(wave.at))));
    let counts = format!(
        "CAST({} AS SIGNED) AS stage, COUNT(*) FROM orders FORCE INDEX (orders_by_voucher)
         WHERE voucher_id = {} AND id >= {} GROUP BY stage",
        have_come.join(" + "),
        sale.voucher,
        OrderId::first_at(next.at)
    );
    for (stage, count) in diesel::select(sql::<(BigInt, BigInt)>(&counts)).load::<(i64, i64)>(db).await? {
        by_stage[stage as usize] = count;
    }
    Ok(by_stage)
}
