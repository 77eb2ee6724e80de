//! The benchmark's own database.

use diesel::{dsl::sql, sql_types::Text};
use diesel_async::SimpleAsyncConnection;

use super::prelude::*;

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
}
