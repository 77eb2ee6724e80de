//! The pools of connections to MySQL. Every statement on them has a timeout, and no transaction is ever left open.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use backon::{ExponentialBuilder, Retryable};
use deadpool::Status;
use deadpool::managed::{self, Metrics, Object, Pool, PoolError, QueueMode, RecycleError, RecycleResult};
use diesel::{QueryResult, result::DatabaseErrorKind};
use diesel_async::{AsyncMysqlConnection, SimpleAsyncConnection};
use metrics::gauge;
use mysql_async::Opts;
use strum::{EnumIter, IntoEnumIterator, IntoStaticStr};
use tokio::time::Instant;

use super::{probe::is_read_only, session};
use crate::domain::error::{Error, Result, within};

const STATEMENT_TIMEOUT: Duration = Duration::from_secs(5);
const CHECKOUT_TIMEOUT: Duration = Duration::from_secs(3);
/// A connection that has been idle for this long is pinged before use. A ping at each checkout would double the round
/// trips. The price is one UNAVAILABLE if a connection dies sooner.
const PING_AFTER: Duration = Duration::from_millis(250);
/// A connection that has been idle for this long is replaced. MySQL closes an idle writing connection after 2 seconds
/// (`session::SHORT_SILENCE`), so this must be shorter.
const DISCARD_AFTER: Duration = Duration::from_millis(1500);

/// What a connection is used for. Each purpose has its own pool (a bulkhead), so that slow searches, for example,
/// cannot use up the connections that a pause needs.
#[derive(Clone, Copy, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Purpose {
    /// A request's lookups.
    Read,
    /// A request's transactions.
    Write,
    /// Lists that may read a whole table. Few run at once, which leaves MySQL time for the rest.
    Search,
    /// The writer, the loader and the other loops.
    Background,
    /// Stopping a sale.
    Stop,
    /// Sending and pruning events.
    Events,
    /// Finding out whether MySQL works.
    Probe,
}

impl Purpose {
    fn connections(self, pool_size: usize) -> usize {
        match self {
            Self::Read | Self::Write | Self::Background => pool_size,
            Self::Search | Self::Stop | Self::Events => pool_size.div_ceil(4),
            Self::Probe => 2,
        }
    }
}

/// A handle to the pools, which is cheap to clone.
#[derive(Clone)]
pub struct Mysql {
    pools: Arc<[Pool<Connector>]>,
    /// The pool that this handle uses. With `None`, `read` uses the `Read` pool and `begin` the `Write` pool.
    purpose: Option<Purpose>,
}

impl Mysql {
    /// Creates the pools. It opens no connection yet.
    pub fn new(opts: &Opts, pool_size: usize) -> anyhow::Result<Self> {
        let demotions = Arc::<AtomicU64>::default();
        let pool = |purpose: Purpose| {
            let writes = !matches!(purpose, Purpose::Read | Purpose::Search);
            let connector = Connector { opts: opts.clone(), writes, demotions: demotions.clone() };
            Pool::builder(connector).max_size(purpose.connections(pool_size)).queue_mode(QueueMode::Lifo).build()
        };
        Ok(Self { pools: Purpose::iter().map(pool).collect::<Result<_, _>>()?, purpose: None })
    }

    /// A handle that takes all its connections from the pool for `purpose`.
    pub fn reserved_for(&self, purpose: Purpose) -> Self {
        Self { pools: self.pools.clone(), purpose: Some(purpose) }
    }

    fn pool(&self, otherwise: Purpose) -> &Pool<Connector> {
        &self.pools[self.purpose.unwrap_or(otherwise) as usize]
    }

    pub fn record_pool_metrics(&self) {
        for (purpose, pool) in Purpose::iter().zip(self.pools.iter()) {
            let (name, status) = (<&str>::from(purpose), pool.status());
            let busy = status.size.saturating_sub(status.available);
            gauge!("flashgate_mysql_connections", "pool" => name, "state" => "busy").set(busy as f64);
            gauge!("flashgate_mysql_connections", "pool" => name, "state" => "idle").set(status.available as f64);
            gauge!("flashgate_mysql_waiters", "pool" => name).set(status.waiting as f64);
        }
    }

    /// A connection without a transaction. Each statement on it commits by itself.
    pub async fn read(&self) -> Result<Session> {
        Session::from(self.pool(Purpose::Read)).await
    }

    pub async fn begin(&self) -> Result<Session> {
        let mut session = Session::from(self.pool(Purpose::Write)).await?;
        session.in_transaction = true;
        session.run(|db| db.batch_execute("BEGIN")).await?;
        Ok(session)
    }

    /// Begins a transaction that may be idle for two minutes, for a command that waits for something else between
    /// statements.
    pub async fn begin_patiently(&self) -> Result<Session> {
        let mut session = self.begin().await?;
        session.run(|db| db.batch_execute(session::LONG_SILENCE)).await.map(|()| session)
    }

    /// Opens a connection outside the pools, whose statements have no timeout.
    pub async fn unpooled(&self) -> Result<AsyncMysqlConnection> {
        within(CHECKOUT_TIMEOUT, "MySQL", self.pool(Purpose::Read).manager().open()).await
    }
}

/// Runs a transaction again if it met a deadlock, a lock timeout or a lost answer. The transaction must be idempotent.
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
        let pooled = pooled.await.map_err(|error| match pool.status() {
            Status { size, max_size, .. } if size == max_size => {
                Error::unavailable("The server", "its connections to MySQL are all busy")
            }
            _ => error,
        })?;
        Ok(Self { pooled: Some(pooled), in_statement: false, in_transaction: false })
    }

    pub async fn run<'a, T, F>(&'a mut self, statement: impl FnOnce(&'a mut AsyncMysqlConnection) -> F) -> Result<T>
    where
        F: Future<Output = QueryResult<T>>,
    {
        self.run_unique(statement).await?.map_err(unavailable)
    }

    /// Like `run`, but a violated unique key is returned as the inner error, which names the key. MySQL has then undone
    /// the statement, and the transaction can go on.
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
        let Pooled { connection, demotions, .. } = &mut **pooled;
        let statement = statement(connection);
        let outcome = match within(STATEMENT_TIMEOUT, "MySQL", async { Ok(statement.await) }).await? {
            Ok(value) => Ok(value),
            Err(DatabaseError(DatabaseErrorKind::UniqueViolation, details)) => {
                // Only the key's name is kept. MySQL also quotes the duplicate values, which can be a buyer's id or a
                // code.
                let key = details.message().rsplit_once(" for key ").map_or("", |(_, key)| key);
                Err(format!("a duplicate for key {key}"))
            }
            // SQLSTATE classes 22 and 42 are bad data and bad SQL, which no retry will mend.
            Err(DatabaseError(_, details))
                if details.sqlstate().is_none_or(|it| !matches!(&it.to_string()[..2], "22" | "42")) =>
            {
                if details.message().to_lowercase().replace('-', " ").contains("read only") {
                    demotions.fetch_add(1, Relaxed);
                }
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

/// Opens and checks the connections of one pool.
struct Connector {
    opts: Opts,
    /// Whether the pool's connections get the short idle timeout of `session::SHORT_SILENCE`.
    writes: bool,
    /// How often a write has found the server read-only, as after a failover. The address may lead to a new primary by
    /// then, so every older connection is closed. Those that only read would otherwise stay with the old server for
    /// good.
    demotions: Arc<AtomicU64>,
}

struct Pooled {
    connection: AsyncMysqlConnection,
    last_used: Instant,
    demotions: Arc<AtomicU64>,
    /// The value of `demotions` when the connection was opened. Once `demotions` is higher, the connection is not
    /// reused.
    demotions_at_opening: u64,
}

impl Connector {
    async fn open(&self) -> Result<AsyncMysqlConnection> {
        let raw = mysql_async::Conn::new(self.opts.clone()).await.map_err(unavailable)?;
        let mut connection = AsyncMysqlConnection::try_from(raw).await.map_err(unavailable)?;
        connection.batch_execute(&session::setup(self.writes)).await.map_err(unavailable)?;
        Ok(connection)
    }
}

impl managed::Manager for Connector {
    type Type = Pooled;
    type Error = Error;

    async fn create(&self) -> Result<Pooled> {
        let (demotions, mut demotions_at_opening) = (self.demotions.clone(), self.demotions.load(Relaxed));
        let mut connection = Box::pin(self.open()).await?;
        // Until the address has moved, a new connection still leads to the old primary. The 0 has it closed after one
        // use.
        if demotions_at_opening > 0 && is_read_only(&mut connection).await.map_err(unavailable)? {
            demotions_at_opening = 0;
        }
        Ok(Pooled { connection, last_used: Instant::now(), demotions, demotions_at_opening })
    }

    async fn recycle(&self, pooled: &mut Pooled, _: &Metrics) -> RecycleResult<Error> {
        match pooled.last_used.elapsed() {
            _ if pooled.demotions_at_opening < self.demotions.load(Relaxed) => Err(RecycleError::message("demoted")),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_four_advised_processes_fit_in_a_default_mysql() {
        let mut defaults = include_str!("../config/defaults.toml").lines();
        let size = defaults.find_map(|line| line.strip_prefix("database_pool_size = ")).unwrap().parse().unwrap();
        assert!(4 * Purpose::iter().map(|purpose| purpose.connections(size)).sum::<usize>() < 151);
    }
}
