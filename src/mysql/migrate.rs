//! Brings the tables up to date.

use anyhow::{Context, anyhow, ensure};
use diesel::{
    dsl::sql,
    sql_types::{BigInt, Nullable},
};
use diesel_async::{AsyncMigrationHarness, RunQueryDsl};
use diesel_migrations::{EmbeddedMigrations, MigrationHarness, embed_migrations};

use super::Mysql;

const MIGRATIONS: EmbeddedMigrations = embed_migrations!();
/// Named after the database, since lock names are shared by the whole server. It ends with the connection.
const TAKE_LOCK: &str = "CAST(GET_LOCK(CONCAT('flashgate-migrate-', CRC32(DATABASE())), 120) AS SIGNED)";

impl Mysql {
    /// Applies pending migrations, one process at a time, and tells how many.
    pub async fn migrate(&self) -> anyhow::Result<usize> {
        let mut connection = self.unpooled().await?;
        let locked: Option<i64> =
            diesel::select(sql::<Nullable<BigInt>>(TAKE_LOCK)).get_result(&mut connection).await?;
        ensure!(locked == Some(1), "another process has been migrating this database for two minutes");
        let applied = AsyncMigrationHarness::new(connection).run_pending_migrations(MIGRATIONS).map(|all| all.len());
        applied.map_err(|error| anyhow!(error)).context("cannot migrate the database")
    }

    pub async fn require_migrated(&self) -> anyhow::Result<()> {
        let pending = AsyncMigrationHarness::new(self.unpooled().await?).has_pending_migration(MIGRATIONS);
        let pending = pending.map_err(|error| anyhow!(error)).context("cannot read the database's migrations")?;
        ensure!(!pending, "the database needs migrating: run `flashgate migrate`");
        Ok(())
    }
}
