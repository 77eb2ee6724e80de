//! Finds out whether MySQL can be reached and accepts our writes, and if not, why.

use std::{io::ErrorKind, time::Duration};

use diesel::{dsl::sql, sql_types::Bool};
use diesel_async::{AsyncMysqlConnection, SimpleAsyncConnection};
use mysql_async::{Conn, DriverError, IoError, Opts};
use tokio::time::timeout;

use super::prelude::*;

const GREETING_TIMEOUT: Duration = Duration::from_secs(3);
/// MySQL's error codes for "too many connections" and "shutdown in progress", both of which may pass.
const PASSING_ERRORS: [u16; 2] = [1040, 1053];

/// Whether the binary log is in statement format. It reads the global value, which is what the next connection gets.
const LOGS_STATEMENTS: &str = "@@global.log_bin AND @@global.binlog_format = 'STATEMENT'";
/// A write that changes no row, but that MySQL refuses whenever it would refuse a real one.
const EMPTY_WRITE: &str = "UPDATE orders SET status = status WHERE FALSE";

const STATEMENT_LOG: &str = "MySQL has binlog_format=STATEMENT, which refuses our writes: set binlog_format=ROW";
/// Words to look for in MySQL's error, each with the advice for the operator.
const REFUSALS: [(&str, &str); 2] = [
    ("read only", "MySQL is read-only: point database_url at the primary, or turn read_only off"),
    ("command denied", "MySQL denies the user a write: grant SELECT, INSERT, UPDATE and DELETE on the database"),
];

/// Why a first connection has failed.
pub enum Unreached {
    /// The server is down, frozen or full, which may pass.
    Away(anyhow::Error),
    /// The server has answered, but our settings are wrong, so waiting will not help.
    Refused(anyhow::Error),
}

/// Connects once and disconnects, to find out whether the server can be reached with these options.
pub async fn greet(options: &Opts) -> Result<(), Unreached> {
    use mysql_async::Error::{Driver, Io, Server};

    let greeting = timeout(GREETING_TIMEOUT, async { Conn::new(options.clone()).await?.disconnect().await });
    let late = |_| Unreached::Away(anyhow::anyhow!("no answer within {GREETING_TIMEOUT:?}"));
    greeting.await.map_err(late)?.map_err(|error| {
        let is_away = match &error {
            // TLS reports a bad certificate as invalid data.
            Io(IoError::Io(error)) => error.kind() != ErrorKind::InvalidData,
            Server(error) => PASSING_ERRORS.contains(&error.code),
            other => matches!(other, Driver(DriverError::ConnectionClosed)),
        };
        let error = anyhow::anyhow!("{error}");
        if is_away { Unreached::Away(error) } else { Unreached::Refused(error) }
    })
}

pub async fn is_read_only(db: &mut AsyncMysqlConnection) -> QueryResult<bool> {
    // Newer releases of MariaDB give `read_only` as a word rather than a number.
    diesel::select(sql::<Bool>("CAST(@@global.read_only AS CHAR) NOT IN ('0', 'OFF')")).get_result(db).await
}

impl Mysql {
    /// If MySQL answers but would refuse our writes, tells why and what to do about it. `None` if it accepts them.
    pub async fn find_obstacle(&self) -> Result<Option<&'static str>> {
        let mut session = self.read().await?;
        if session.run(|db| diesel::select(sql::<Bool>(LOGS_STATEMENTS)).get_result(db)).await? {
            return Ok(Some(STATEMENT_LOG));
        }
        let Err(error) = session.run(|db| db.batch_execute(EMPTY_WRITE)).await else { return Ok(None) };
        let message = error.to_string().to_lowercase().replace('-', " ");
        REFUSALS.iter().find(|(text, _)| message.contains(text)).map(|(_, obstacle)| Some(*obstacle)).ok_or(error)
    }
}
