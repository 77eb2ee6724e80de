//! Tells an operator what a migration is doing, or waiting for.

use std::{pin::pin, time::Duration};

use anyhow::Context;
use diesel::{
    dsl::sql,
    sql_types::{BigInt, Text},
};
use diesel_async::AsyncMysqlConnection;
use tokio::time::{Instant, timeout};

use super::prelude::*;

/// How long a migration waits for a table's metadata lock. It is short, since every query of that table queues behind
/// it.
pub const LONGEST_WAIT_FOR_TABLE: Duration = Duration::from_secs(15);
const PERIOD: Duration = Duration::from_secs(3);
const REMEDY: &str = "another session has a transaction open that has used the table. \
    `SELECT trx_mysql_thread_id FROM information_schema.innodb_trx` finds it";

pub struct Progress<'a> {
    mysql: &'a Mysql,
    /// The server's id of the session that migrates.
    session: i64,
}

impl<'a> Progress<'a> {
    pub async fn of(mysql: &'a Mysql, db: &mut AsyncMysqlConnection) -> anyhow::Result<Self> {
        let session = diesel::select(sql::<BigInt>("CAST(CONNECTION_ID() AS SIGNED)")).get_result(db).await?;
        Ok(Self { mysql, session })
    }

    /// Runs `work`, and logs its state every few seconds. A step that is quick logs nothing.
    pub async fn show(&self, step: &str, work: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
        let (mut work, began, mut held_up) = (pin!(work), Instant::now(), None);
        loop {
            if let Ok(outcome) = timeout(PERIOD, &mut work).await {
                let gave_up =
                    held_up.map(|statement| format!(" gave up on `{statement}`: {REMEDY}. End it, and migrate again"));
                return outcome.with_context(|| format!("{step}{}", gave_up.unwrap_or_default()));
            }
            let ((state, statement), seconds) = (self.look().await.unwrap_or_default(), began.elapsed().as_secs());
            held_up = state.contains("metadata lock").then(|| statement.clone());
            match held_up {
                Some(_) => tracing::warn!(step, statement, seconds, "the migration waits: {REMEDY}"),
                None => tracing::info!(step, statement, state, seconds, "migrating"),
            }
        }
    }

    /// Reads the migrating session's state, and the first words of its statement.
    async fn look(&self) -> Result<(String, String)> {
        let query = diesel::select(sql::<(Text, Text)>(&format!(
            "COALESCE(state, ''), COALESCE(LEFT(info, 1000), '') FROM information_schema.processlist WHERE id = {}",
            self.session
        )));
        let (state, text): (String, String) = self.mysql.read().await?.run(|db| query.get_result(db)).await?;
        let words = text.lines().filter(|line| !line.starts_with("--")).flat_map(str::split_whitespace);
        Ok((state, Vec::from_iter(words.take(6)).join(" ")))
    }
}
