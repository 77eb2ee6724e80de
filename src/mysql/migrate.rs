//! Brings the tables up to date.

use anyhow::{Context, anyhow, bail, ensure};
use diesel::{
    dsl::sql,
    migration::MigrationSource,
    sql_types::{BigInt, Bool, Nullable, Text},
};
use diesel_async::{AsyncMigrationHarness, AsyncMysqlConnection, RunQueryDsl};
use diesel_migrations::{EmbeddedMigrations, MigrationHarness, embed_migrations};

use super::{Mysql, upgrade};
use crate::domain::error::Result;

const MIGRATIONS: EmbeddedMigrations = embed_migrations!();
/// Named after the database, since lock names are shared by the whole server. It ends with the connection.
const TAKE_LOCK: &str = "CAST(GET_LOCK(CONCAT('flashgate-migrate-', CRC32(DATABASE())), 120) AS SIGNED)";
const HAS_VERSIONS: &str = "EXISTS(SELECT 1 FROM information_schema.tables \
    WHERE table_schema = DATABASE() AND table_name = '__diesel_schema_migrations')";
const COLUMNS: &str =
    "LOWER(CONCAT(table_name, '.', column_name)) FROM information_schema.columns WHERE table_schema = DATABASE()";

/// Each table, with columns that it has always had, and that a stranger's of that name would lack.
const MARKS: &[(&str, &[&str])] = &[
    ("creation_keys", &["idempotency_key", "input_digest"]),
    ("draw_seeds", &["voucher_id", "seed"]),
    ("entries", &["voucher_id", "line_rank"]),
    ("erasures", &["alias", "buyer_id", "asked_at"]),
    ("events", &["asked_at", "due_at", "claim"]),
    ("id_counters", &["name", "last_id"]),
    ("imported_items", &["kind", "source", "label"]),
    ("line_gaps", &["line_rank", "entry_id"]),
    ("orders", &["voucher_id", "payment_reference", "redemption_key"]),
    ("outdated_entries", &["kind", "subject"]),
    ("outdated_items", &["kind", "subject"]),
    ("past_offers", &["voucher_id", "through"]),
    ("rejected_orders", &["voucher_id", "buyer_id", "reason"]),
    ("sales", &["voucher_id", "checksum", "was_open"]),
    ("scanners", &["scanned_by", "voucher_id"]),
    ("setbacks", &["noticed_at", "missing_from"]),
    ("shop_types", &["name", "icon", "position"]),
    ("shops", &["open_hours", "average_price", "average_currency"]),
    ("undone_scans", &["order_id", "redemption_key"]),
    ("unreadable_messages", &["digest", "message"]),
    ("uptime", &["stamped_at", "serving_since"]),
    ("voucher_changes", &["voucher_id", "changed_by", "fields"]),
    ("voucher_shops", &["shop_id", "voucher_id", "is_current"]),
    ("vouchers", &["shop_id", "subtitle", "currency", "listed"]),
    ("webhooks", &["since", "seen_at", "kinds"]),
];

#[derive(PartialEq)]
pub enum Standing {
    Empty,
    /// Processes of an earlier release may be using it.
    Behind,
    Current,
}

impl Mysql {
    /// Applies pending migrations, one process at a time, and tells how many.
    pub async fn migrate(&self) -> anyhow::Result<usize> {
        let mut connection = self.unpooled().await?;
        let locked: Option<i64> =
            diesel::select(sql::<Nullable<BigInt>>(TAKE_LOCK)).get_result(&mut connection).await?;
        ensure!(locked == Some(1), "another process has been migrating this database for two minutes");
        // Migrations can be run again, so they take a table that exists for their own.
        refuse_strangers(&diesel::select(sql::<Text>(COLUMNS)).load(&mut connection).await?)?;
        apply_pending(connection).await.context("cannot migrate the database")
    }

    /// Needs no more than SELECT. It refuses what a later release has migrated.
    pub async fn standing(&self) -> anyhow::Result<Standing> {
        let applied = self.applied_versions().await.context("cannot read the database's migrations")?;
        let known = known_versions()?;
        if let Some(unknown) = applied.iter().find(|version| !known.contains(version)) {
            bail!(
                "the database has the migration {unknown:?}, which this release does not know: run the release that made it"
            );
        }
        Ok(match applied.len() {
            0 => Standing::Empty,
            count if count < known.len() => Standing::Behind,
            _ => Standing::Current,
        })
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

async fn apply_pending(connection: AsyncMysqlConnection) -> anyhow::Result<usize> {
    let mut harness = AsyncMigrationHarness::new(connection);
    let failed = |error| anyhow!("{error}");
    let versions: Vec<_> = harness
        .pending_migrations(MIGRATIONS)
        .map_err(failed)?
        .iter()
        .map(|it| it.name().version().to_string())
        .collect();
    for version in &versions {
        if version == upgrade::VERSION {
            let mut connection = harness.into_inner();
            upgrade::run(&mut connection).await?;
            harness = AsyncMigrationHarness::new(connection);
        }
        harness.run_next_migration(MIGRATIONS).map_err(failed)?;
    }
    Ok(versions.len())
}

fn refuse_strangers(columns: &[String]) -> anyhow::Result<()> {
    let exists = |table: &str| columns.iter().any(|column| column.starts_with(&format!("{table}.")));
    let is_ours = |table: &str, marks: &[&str]| marks.iter().all(|mark| columns.contains(&format!("{table}.{mark}")));
    let strangers = MARKS.iter().filter(|(table, marks)| exists(table) && !is_ours(table, marks));
    let names = Vec::from_iter(strangers.map(|(table, _)| format!("`{table}`"))).join(", ");
    ensure!(
        names.is_empty(),
        "another program's tables have names that Flashgate needs: {names}. Nothing was changed. \
         Point database_url at a database of its own"
    );
    Ok(())
}

fn known_versions() -> anyhow::Result<Vec<String>> {
    let all = MigrationSource::<diesel::mysql::Mysql>::migrations(&MIGRATIONS).map_err(|error| anyhow!(error))?;
    Ok(all.iter().map(|migration| migration.name().version().to_string()).collect())
}
