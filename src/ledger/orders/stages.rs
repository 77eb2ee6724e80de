//! Counts a sale's orders between its waves.

use diesel::{dsl::sql, sql_types::BigInt};
use diesel_async::AsyncMysqlConnection;

use crate::{
    domain::{clock::Time, ids::OrderId, sale::Sale},
    mysql::prelude::*,
};

/// By how many waves had come. The stages up to that of `time` are left at 0, so that mostly no order is read.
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
