//! Brings the tables up to date.

use anyhow::{Context, anyhow, ensure};
use diesel::{
    dsl::sql,
    migration::MigrationSource,
    sql_types::{BigInt, Bool, Nullable, Text},
};
use diesel_async::{AsyncMigrationHarness, RunQueryDsl};
use diesel_migrations::{EmbeddedMigrations, MigrationHarness, embed_migrations};

use super::Mysql;
use crate::domain::error::Result;

const MIGRATIONS: EmbeddedMigrations = embed_migrations!();
/// Named after the database, since lock names are shared by the whole server. It ends with the connection.
const TAKE_LOCK: &str = "CAST(GET_LOCK(CONCAT('flashgate-migrate-', CRC32(DATABASE())), 120) AS SIGNED)";
const HAS_VERSIONS: &str = "EXISTS(SELECT 1 FROM information_schema.tables \
    WHERE table_schema = DATABASE() AND table_name = '__diesel_schema_migrations')";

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

    /// Needs no more than SELECT while nothing is pending.
    pub async fn ensure_migrated(&self, may_migrate: bool) -> anyhow::Result<()> {
        let applied = self.applied_versions().await.context("cannot read the database's migrations")?;
        if known_versions()?.iter().any(|version| !applied.contains(version)) {
            ensure!(may_migrate, "the database needs migrating: run `flashgate migrate`");
            self.migrate().await?;
        }
        Ok(())
    }

    /// diesel's own way to ask begins with CREATE TABLE.
    async fn applied_versions(&self) -> Result<Vec<String>> {
        let mut session = self.read().await?;
        if !session.run(|db| diesel::select(sql::<Bool>(HAS_VERSIONS)).get_result::<bool>(db)).await? {
            return Ok(Vec::new());
        }
        session.run(|db| diesel::select(sql::<Text>("version FROM __diesel_schema_migrations")).load(db)).await
    }
}

fn known_versions() -> anyhow::Result<Vec<String>> {
    let all = MigrationSource::<diesel::mysql::Mysql>::migrations(&MIGRATIONS).map_err(|error| anyhow!(error))?;
    Ok(all.iter().map(|migration| migration.name().version().to_string()).collect())
}
