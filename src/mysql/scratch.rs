//! Creates, prepares and drops the scratch database that a benchmark runs in.

use std::time::Duration;

use diesel::{dsl::sql, sql_types::Text};
use diesel_async::SimpleAsyncConnection;

use super::{literals::list, prelude::*};

impl Mysql {
    /// Creates a database. `name` goes into the SQL unescaped, so it must never come from a user.
    pub async fn create_database(&self, name: &str) -> anyhow::Result<()> {
        Ok(self.unpooled().await?.batch_execute(&format!("CREATE DATABASE {name}")).await?)
    }

    pub async fn drop_database(&self, name: &str) -> anyhow::Result<()> {
        Ok(self.unpooled().await?.batch_execute(&format!("DROP DATABASE IF EXISTS {name}")).await?)
    }

    /// Adds shops with these ids, and makes every query of shops take `delay`. A shop's name is then the time at which
    /// it was read, in Unix seconds, which shows how stale a cached copy is. Returns the present time by MySQL's clock.
    pub async fn add_slow_shops(&self, ids: impl Iterator<Item = u64>, delay: Duration) -> anyhow::Result<f64> {
        let (mut db, seconds) = (self.unpooled().await?, delay.as_secs_f64());
        let rows = list(&Vec::from_iter(ids.map(|id| format!("({id}, '', '1 Canal Road', '[]', '')"))));
        for statement in [
            format!("INSERT INTO shops (id, name, address, images, search_name) VALUES {rows}"),
            "RENAME TABLE shops TO quick_shops".into(),
            format!(
                "CREATE VIEW shops AS SELECT id, CAST(UNIX_TIMESTAMP(NOW(6)) + {seconds} AS CHAR) AS name, type_id, address, area,
                   longitude, latitude, images, open_hours, average_price, average_currency, rating, search_name, blocked
                 FROM quick_shops, (SELECT SLEEP({seconds}) AS slept) AS delay WHERE slept = 0"
            ),
        ] {
            db.batch_execute(&statement).await?;
        }
        let now: String =
            diesel::select(sql::<Text>("CAST(UNIX_TIMESTAMP(NOW(6)) AS CHAR)")).get_result(&mut db).await?;
        Ok(now.parse()?)
    }

    /// The server's version, and the settings that make a commit durable.
    pub async fn describe(&self) -> Result<String> {
        let parts = ["innodb_flush_log_at_trx_commit", "log_bin", "sync_binlog"].map(|it| format!("', {it}=', @@{it}"));
        let query = diesel::select(sql::<Text>(&format!("CAST(CONCAT(VERSION(), {}) AS CHAR)", parts.join(", "))));
        self.read().await?.run(|db| query.get_result(db)).await
    }
}
