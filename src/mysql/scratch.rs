//! What the benchmark asks of MySQL.

use chrono::NaiveDateTime;
use diesel::{
    dsl::sql,
    sql_types::{BigInt, Text},
};
use diesel_async::SimpleAsyncConnection;

use super::{
    Mysql,
    order_rows::{KeyRow, ORDER_KEY, admitted},
    prelude::*,
};
use crate::domain::order::Admitted;

impl Mysql {
    /// `name` is ours, never a user's.
    pub async fn create_database(&self, name: &str) -> anyhow::Result<()> {
        Ok(self.unpooled().await?.batch_execute(&format!("CREATE DATABASE {name}")).await?)
    }

    pub async fn drop_database(&self, name: &str) -> anyhow::Result<()> {
        Ok(self.unpooled().await?.batch_execute(&format!("DROP DATABASE IF EXISTS {name}")).await?)
    }

    /// Its version, and the settings that make a commit durable.
    pub async fn describe(&self) -> Result<String> {
        let parts = ["innodb_flush_log_at_trx_commit", "log_bin", "sync_binlog"].map(|it| format!("', {it}=', @@{it}"));
        let query = diesel::select(sql::<Text>(&format!("CAST(CONCAT(VERSION(), {}) AS CHAR)", parts.join(", "))));
        self.read().await?.run(|db| query.get_result(db)).await
    }

    /// How many orders all sales have, without reading them.
    pub async fn count_committed(&self) -> Result<i64> {
        let query = sales::table.select(sql::<BigInt>("CAST(COALESCE(SUM(recorded), 0) AS SIGNED)"));
        self.read().await?.run(|db| query.get_result(db)).await
    }

    /// Every order, in the order in which the writers took them.
    pub async fn all_orders(&self) -> anyhow::Result<Vec<Admitted>> {
        let query = orders::table.select((ORDER_KEY, orders::confirmed_at));
        let mut rows: Vec<(KeyRow, NaiveDateTime)> = query.load(&mut self.unpooled().await?).await?;
        rows.sort_by_key(|(_, confirmed_at)| *confirmed_at);
        Ok(rows.into_iter().map(|(key, _)| admitted(key)).collect::<Result<_>>()?)
    }
}
