//! The session variables that every connection sets. It would otherwise inherit them from a server that may be set up
//! for other programs.

/// Settings for reading. No answer is cut short or refused for its size or its time, and a statement outside a
/// transaction commits by itself. Errors are in English, since we tell them apart by their text. Only MariaDB runs the
/// `M!` comment in the SQL, and only MySQL the `!80000` one.
pub const WHOLE_ANSWERS: &str = "SET SESSION sql_select_limit = 18446744073709551615, max_join_size = 18446744073709551615, \
    autocommit = 1, sql_big_selects = 1, sql_auto_is_null = 0, wait_timeout = 3600, lc_messages = 'en_US' \
    /*M! , max_statement_time = 0, idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0, \
    idle_write_transaction_timeout = 0 */ /*!80000 , max_execution_time = 0 */";

/// Settings for writing. COMMIT starts no new transaction, safe-update mode is off, every key is checked, bad values
/// are errors, waits for locks are short, and times are in UTC.
const PLAIN_WRITES: &str = "SET SESSION completion_type = 'NO_CHAIN', sql_safe_updates = 0, \
    unique_checks = 1, foreign_key_checks = 1, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', \
    innodb_lock_wait_timeout = 3, lock_wait_timeout = 5, time_zone = '+00:00'";

/// READ COMMITTED takes no gap locks, and lets a transaction read what was committed while it waited for a row lock.
const READ_COMMITTED: &str = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED";

/// Has the server close a connection that is idle for 2 seconds, which is well below a winner's wait. Otherwise a
/// connection that dies inside a transaction would keep a sale's row locked for an hour. On MariaDB the timeout applies
/// only inside transactions.
const SHORT_SILENCE: &str = "SET SESSION wait_timeout = 2 /*M! , wait_timeout = 3600, idle_transaction_timeout = 2 */";

/// Raises the idle timeout to two minutes, for a command that waits for something else between its statements.
pub const LONG_SILENCE: &str = "SET SESSION wait_timeout = 120 /*M! , idle_transaction_timeout = 120 */";

/// The statements that a new connection begins with, in one round trip.
pub fn setup(writes: bool) -> String {
    Vec::from_iter([WHOLE_ANSWERS, PLAIN_WRITES, READ_COMMITTED].into_iter().chain(writes.then_some(SHORT_SILENCE)))
        .join("; ")
}
