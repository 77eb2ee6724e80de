//! Tells which orders have been committed, and how many, so that a benchmark can follow the writers.

use chrono::NaiveDateTime;
use diesel::{dsl::sql, sql_types::BigInt};

use crate::{
    domain::order::Admitted,
    ledger::{
        Ledger,
        orders::order_rows::{KeyRow, ORDER_KEY, admitted},
    },
    mysql::prelude::*,
};

impl Ledger {
    /// How many orders all sales have together. It adds up the sales' counts, and reads no order.
    pub async fn count_committed(&self) -> Result<i64> {
        let query = sales::table.select(sql::<BigInt>("CAST(COALESCE(SUM(recorded), 0) AS SIGNED)"));
        self.mysql.read().await?.run(|db| query.get_result(db)).await
    }

    /// Every order, in the order in which the writers took them.
    pub async fn all_orders(&self) -> anyhow::Result<Vec<Admitted>> {
        let query = orders::table.select((ORDER_KEY, orders::confirmed_at));
        let mut rows: Vec<(KeyRow, NaiveDateTime)> = query.load(&mut self.mysql.unpooled().await?).await?;
        rows.sort_by_key(|(_, confirmed_at)| *confirmed_at);
        Ok(rows.into_iter().map(|(key, _)| admitted(key)).collect::<Result<_>>()?)
    }
}
