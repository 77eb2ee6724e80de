//! Connections to MySQL on which every statement ends in time, and no transaction is left open.

use std::{path::Path, time::Duration};

use anyhow::Context;
use backon::{ExponentialBuilder, Retryable};
use deadpool::managed::{self, Metrics, Object, Pool, PoolError, QueueMode, RecycleError, RecycleResult};
use diesel::{QueryResult, result::DatabaseErrorKind};
use diesel_async::{AsyncMysqlConnection, SimpleAsyncConnection};
use metrics::gauge;
use mysql_async::{Opts, OptsBuilder};
use tokio::time::Instant;

use crate::domain::error::{Error, Result, within};

const STATEMENT_TIMEOUT: Duration = Duration::from_secs(5);
const CHECKOUT_TIMEOUT: Duration = Duration::from_secs(3);
/// A ping at each checkout would double the round trips. A link that dies sooner costs one UNAVAILABLE.
const PING_AFTER: Duration = Duration::from_millis(250);
/// Shorter than the server's patience with an idle writing connection.
const DISCARD_AFTER: Duration = Duration::from_secs(4);

/// READ COMMITTED takes no gap locks, and reads what was committed while we waited for a row lock.
const SETUP: &str = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED; \
    SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', innodb_lock_wait_timeout = 3";
/// Without it, a link that dies inside a transaction keeps a sale's row locked for hours.
/// MariaDB can limit the timeout to transactions, and only MariaDB reads the comment.
const WRITER_SETUP: &str =
    "SET SESSION wait_timeout = 5 /*M! , wait_timeout = DEFAULT, idle_transaction_timeout = 5 */";

/// Reads and writes have a pool each, so that a crowd of readers cannot starve the writer.
#[derive(Clone)]
pub struct Mysql {
    reads: Pool<Connector>,
    writes: Pool<Connector>,
}

impl Mysql {
    pub async fn connect(url: &str, ca_file: Option<&Path>, pool_size: usize) -> anyhow::Result<Self> {
        let opts = Opts::from_url(url).context("database_url is not a MySQL URL")?;
        anyhow::ensure!(opts.db_name().is_some(), "database_url names no database");
        let address = format!("{}:{}", opts.ip_or_hostname(), opts.tcp_port());
        let tls = match ca_file {
            Some(path) => {
                let pem = std::fs::read(path).context("cannot read database_ca_file")?;
                let tls = opts.ssl_opts().cloned().unwrap_or_default();
                Some(tls.with_root_certs(vec![pem.into()]).with_disable_built_in_roots(true))
            }
            None => opts.ssl_opts().cloned(),
        };
        // diesel keeps its own statements, and they must not be closed behind its back.
        let opts = OptsBuilder::from_opts(opts).ssl_opts(tls).stmt_cache_size(0).client_found_rows(true);
        let opts = Opts::from(opts.prefer_socket(false).tcp_keepalive(Some(Duration::from_secs(10))));
        let pool = |writes| {
            Pool::builder(Connector { opts: opts.clone(), writes })
                .max_size(pool_size)
                .queue_mode(QueueMode::Lifo)
                .build()
        };
        let mysql = Self { reads: pool(false)?, writes: pool(true)? };
        mysql.ping().await.with_context(|| format!("cannot reach MySQL at {address}"))?;
        Ok(mysql)
    }

    pub async fn ping(&self) -> Result<()> {
        self.read().await?.run(|db| db.batch_execute("DO 0")).await
    }

    pub fn record_pool_metrics(&self) {
        for (name, status) in [("read", self.reads.status()), ("write", self.writes.status())] {
            let busy = status.size.saturating_sub(status.available);
            gauge!("flashgate_mysql_connections", "pool" => name, "state" => "busy").set(busy as f64);
            gauge!("flashgate_mysql_connections", "pool" => name, "state" => "idle").set(status.available as f64);
            gauge!("flashgate_mysql_waiters", "pool" => name).set(status.waiting as f64);
        }
    }

    pub async fn read(&self) -> Result<Session> {
        Session::from(&self.reads).await
    }

    pub async fn begin(&self) -> Result<Session> {
        let mut session = Session::from(&self.writes).await?;
        session.in_transaction = true;
        session.run(|db| db.batch_execute("BEGIN")).await?;
        Ok(session)
    }

    /// A connection outside the pools, with no limit on its statements.
    pub async fn unpooled(&self) -> Result<AsyncMysqlConnection> {
        within(CHECKOUT_TIMEOUT, "MySQL", self.reads.manager().open()).await
    }
}

/// Repeats a transaction that met a deadlock, a lock timeout or a lost answer. It must be idempotent.
pub async fn retrying<T, F: Future<Output = Result<T>>>(transaction: impl FnMut() -> F) -> Result<T> {
    let deadline = Instant::now() + STATEMENT_TIMEOUT;
    let pauses = ExponentialBuilder::new().with_min_delay(Duration::from_millis(10)).with_jitter();
    transaction.retry(pauses).when(|error| error.is_unavailable() && Instant::now() < deadline).await
}

/// A pooled connection. One that is dropped inside a statement or a transaction is closed, which
/// frees its locks at once.
pub struct Session {
    pooled: Option<Object<Connector>>,
    in_statement: bool,
    in_transaction: bool,
}

impl Session {
    async fn from(pool: &Pool<Connector>) -> Result<Self> {
        let pooled = within(CHECKOUT_TIMEOUT, "MySQL", async {
            Box::pin(pool.get()).await.map_err(|error| match error {
                PoolError::Backend(error) => error,
                other => unavailable(other),
            })
        });
        Ok(Self { pooled: Some(pooled.await?), in_statement: false, in_transaction: false })
    }

    pub async fn run<'a, T, F>(&'a mut self, statement: impl FnOnce(&'a mut AsyncMysqlConnection) -> F) -> Result<T>
    where
        F: Future<Output = QueryResult<T>>,
    {
        self.run_unique(statement).await?.map_err(unavailable)
    }

    /// Gives a unique key's objection to the caller. It undoes the statement, not the transaction.
    pub async fn run_unique<'a, T, F>(
        &'a mut self,
        statement: impl FnOnce(&'a mut AsyncMysqlConnection) -> F,
    ) -> Result<Result<T, String>>
    where
        F: Future<Output = QueryResult<T>>,
    {
        use diesel::result::Error::DatabaseError;

        let pooled = self.pooled.as_mut().ok_or_else(|| Error::internal("the session is closed"))?;
        self.in_statement = true;
        pooled.last_used = Instant::now();
        let statement = statement(&mut pooled.connection);
        let outcome = match within(STATEMENT_TIMEOUT, "MySQL", async { Ok(statement.await) }).await? {
            Ok(value) => Ok(value),
            Err(DatabaseError(DatabaseErrorKind::UniqueViolation, details)) => Err(details.message().to_owned()),
            // SQLSTATE classes 22 and 42 are bad data and bad SQL, which no retry will mend.
            Err(DatabaseError(_, details))
                if details.sqlstate().is_none_or(|it| !matches!(&it.to_string()[..2], "22" | "42")) =>
            {
                return Err(unavailable(details.message()));
            }
            Err(other) => return Err(Error::internal(other)),
        };
        self.in_statement = false;
        Ok(outcome)
    }

    pub async fn commit(self) -> Result<()> {
        self.finish("COMMIT").await
    }

    pub async fn rollback(self) -> Result<()> {
        self.finish("ROLLBACK").await
    }

    async fn finish(mut self, statement: &'static str) -> Result<()> {
        self.run(|db| db.batch_execute(statement)).await?;
        self.in_transaction = false;
        Ok(())
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.in_statement || self.in_transaction {
            drop(self.pooled.take().map(Object::take));
        }
    }
}

struct Connector {
    opts: Opts,
    writes: bool,
}

struct Pooled {
    connection: AsyncMysqlConnection,
    last_used: Instant,
}

impl Connector {
    async fn open(&self) -> Result<AsyncMysqlConnection> {
        let raw = mysql_async::Conn::new(self.opts.clone()).await.map_err(unavailable)?;
        let mut connection = AsyncMysqlConnection::try_from(raw).await.map_err(unavailable)?;
        for statement in SETUP.split("; ").chain(self.writes.then_some(WRITER_SETUP)) {
            connection.batch_execute(statement).await.map_err(unavailable)?;
        }
        Ok(connection)
    }
}

impl managed::Manager for Connector {
    type Type = Pooled;
    type Error = Error;

    async fn create(&self) -> Result<Pooled> {
        Ok(Pooled { connection: Box::pin(self.open()).await?, last_used: Instant::now() })
    }

    async fn recycle(&self, pooled: &mut Pooled, _: &Metrics) -> RecycleResult<Error> {
        match pooled.last_used.elapsed() {
            idle if idle < PING_AFTER => Ok(()),
            idle if idle < DISCARD_AFTER => {
                let ping = async { pooled.connection.batch_execute("DO 0").await.map_err(unavailable) };
                Ok(within(CHECKOUT_TIMEOUT / 3, "MySQL", ping).await?)
            }
            _ => Err(RecycleError::message("idle for too long")),
        }
    }
}

fn unavailable(cause: impl std::fmt::Display) -> Error {
    Error::unavailable("MySQL", cause)
}
