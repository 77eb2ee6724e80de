//! Brings the tables up to date.

use anyhow::{Context, bail, ensure};
use diesel::{
    dsl::sql,
    sql_types::{BigInt, Bool, Nullable, Text},
};
use diesel_async::{AsyncMysqlConnection, RunQueryDsl, SimpleAsyncConnection};
use rust_embed::Embed;

use super::{
    Mysql,
    migration_progress::{LONGEST_WAIT_FOR_TABLE, Progress},
    session, upgrade,
};
use crate::domain::error::Result;

#[derive(Embed)]
#[folder = "migrations"]
struct Files;

struct Migration {
    /// The name of the migration's folder.
    name: String,
    /// The digits that its name begins with.
    version: String,
    sql: String,
}

/// Takes the lock that lets one process migrate at a time. Its name includes the database, since the whole server
/// shares lock names. The lock ends with the connection.
const TAKE_LOCK: &str = "CAST(GET_LOCK(CONCAT('flashgate-migrate-', CRC32(DATABASE())), 5) AS SIGNED)";
/// Creates the table of applied migrations, in the form that diesel's own tools use.
const CREATE_VERSIONS: &str = "CREATE TABLE IF NOT EXISTS __diesel_schema_migrations (
    version VARCHAR(50) PRIMARY KEY NOT NULL, run_on TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP) ENGINE = InnoDB";
/// Selects the tables that name no row format, if the server's default is not DYNAMIC. Such a table takes the default
/// whenever it is rebuilt, and our keys are too long for the older formats.
const OF_OLD_ROW_FORMAT: &str = "CONCAT(table_name) FROM information_schema.tables WHERE table_schema = DATABASE()
    AND LOWER(create_options) NOT LIKE '%row_format=%' AND LOWER(@@innodb_default_row_format) <> 'dynamic'";
const HAS_VERSIONS: &str = "EXISTS(SELECT 1 FROM information_schema.tables \
    WHERE table_schema = DATABASE() AND table_name = '__diesel_schema_migrations')";
const COLUMNS: &str =
    "LOWER(CONCAT(table_name, '.', column_name)) FROM information_schema.columns WHERE table_schema = DATABASE()";

/// Each table that Flashgate has or once had, with some columns that it has always had. A table of that name without
/// those columns belongs to another program.
const MARKS: &[(&str, &[&str])] = &[
    ("creation_keys", &["idempotency_key", "input_digest"]),
    ("draw_seeds", &["voucher_id", "seed"]),
    ("entries", &["voucher_id", "line_rank"]),
    ("erasures", &["alias", "buyer_id", "asked_at"]),
    ("events", &["asked_at", "due_at", "claim"]),
    ("id_counters", &["name", "last_id"]),
    ("imported_items", &["kind", "source", "label"]),
    ("line_gaps", &["line_rank", "entry_id"]),
    ("order_journal", &["order_id", "place", "scan_key"]),
    ("orders", &["voucher_id", "payment_reference", "redemption_key"]),
    ("outdated_entries", &["kind", "subject"]),
    ("outdated_items", &["kind", "subject"]),
    ("past_offers", &["voucher_id", "through"]),
    ("rejected_orders", &["voucher_id", "buyer_id", "reason"]),
    ("sale_waves", &["sale_id", "comes_at", "next_from"]),
    ("sales", &["voucher_id", "checksum", "was_open"]),
    ("scanners", &["scanned_by", "voucher_id"]),
    ("setbacks", &["noticed_at", "missing_from"]),
    ("shop_blocks", &["shop_id", "blocked_by"]),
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

/// How far a database has been migrated.
#[derive(PartialEq)]
pub enum Standing {
    Empty,
    /// Some migrations are pending. Processes of an earlier release may be using the database.
    Behind,
    Current,
}

impl Mysql {
    /// Applies pending migrations, one process at a time, and tells how many.
    pub async fn migrate(&self) -> anyhow::Result<usize> {
        let mut db = self.unpooled().await?;
        // With this timeout the server ends the session of a migrator that has frozen, which frees the lock for others.
        let seconds = LONGEST_WAIT_FOR_TABLE.as_secs();
        db.batch_execute(&format!("{}; SET SESSION lock_wait_timeout = {seconds}", session::LONG_SILENCE)).await?;
        while diesel::select(sql::<Nullable<BigInt>>(TAKE_LOCK)).get_result::<Option<i64>>(&mut db).await? != Some(1) {
            tracing::info!("waiting for another process, which is migrating this database");
        }
        // A migration must be safe to run again, so it assumes that an existing table is ours. That is checked first.
        refuse_strangers(&diesel::select(sql::<Text>(COLUMNS)).load(&mut db).await?)?;
        self.apply_pending(&mut db).await.context("cannot migrate the database")
    }

    async fn apply_pending(&self, db: &mut AsyncMysqlConnection) -> anyhow::Result<usize> {
        let (applied, mut pending) = (self.applied_versions().await?, all_migrations());
        pending.retain(|migration| !applied.contains(&migration.version));
        if pending.is_empty() {
            return Ok(0);
        }
        let progress = Progress::of(self, db).await?;
        db.batch_execute(CREATE_VERSIONS).await?;
        let tables: Vec<String> = diesel::select(sql::<Text>(OF_OLD_ROW_FORMAT)).load(db).await?;
        for table in tables.iter().filter(|table| MARKS.iter().any(|(own, _)| own == table)) {
            let rebuild = async { Ok(db.batch_execute(&format!("ALTER TABLE {table} ROW_FORMAT = DYNAMIC")).await?) };
            progress.show(&format!("the row format of {table}"), rebuild).await?;
        }
        for (number, migration) in (1..).zip(&pending) {
            progress.show(&format!("{} ({number} of {})", migration.name, pending.len()), migration.apply(db)).await?;
        }
        Ok(pending.len())
    }

    /// Tells how far the database has been migrated, and fails if a later release has migrated it. It needs only
    /// SELECT.
    pub async fn standing(&self) -> anyhow::Result<Standing> {
        let applied = self.applied_versions().await.context("cannot read the database's migrations")?;
        let known = Vec::from_iter(all_migrations().into_iter().map(|migration| migration.version));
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

    async fn applied_versions(&self) -> Result<Vec<String>> {
        let mut session = self.read().await?;
        if !session.run(|db| diesel::select(sql::<Bool>(HAS_VERSIONS)).get_result::<bool>(db)).await? {
            return Ok(Vec::new());
        }
        session.run(|db| diesel::select(sql::<Text>("version FROM __diesel_schema_migrations")).load(db)).await
    }
}

impl Migration {
    async fn apply(&self, db: &mut AsyncMysqlConnection) -> anyhow::Result<()> {
        if self.version == upgrade::VERSION {
            upgrade::run(db).await?;
        }
        // The row format is added here, since a released migration is never edited, and a session cannot set the
        // default.
        let sql = self.sql.replace("ENGINE = InnoDB", "ENGINE = InnoDB ROW_FORMAT = DYNAMIC");
        let record = format!("INSERT INTO __diesel_schema_migrations (version) VALUES ('{}')", self.version);
        for statements in ["BEGIN", &sql, &record, "COMMIT"] {
            db.batch_execute(statements).await?;
        }
        Ok(())
    }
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

/// The migrations that are embedded in the binary, oldest first.
fn all_migrations() -> Vec<Migration> {
    let mut all = Vec::from_iter(Files::iter().filter_map(|path| {
        let name = path.strip_suffix("/up.sql")?.to_owned();
        let (version, sql) = (name.split('_').next()?.replace('-', ""), Files::get(&path)?.data);
        Some(Migration { name, version, sql: String::from_utf8_lossy(&sql).into() })
    }));
    all.sort_by(|one, other| one.version.cmp(&other.version));
    all
}
