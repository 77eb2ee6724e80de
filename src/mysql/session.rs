//! What every session sets, since it inherits its variables from a server that may be set up for other programs.

/// No answer is cut short or refused for its size or its time, a statement outside a transaction commits by itself, and
/// errors are in English, which is how we tell them apart. Only MariaDB reads the first comment, and only MySQL the
/// second.
pub const WHOLE_ANSWERS: &str = "SET SESSION sql_select_limit = 18446744073709551615, max_join_size = 18446744073709551615, \
    autocommit = 1, sql_big_selects = 1, sql_auto_is_null = 0, wait_timeout = 3600, lc_messages = 'en_US' \
    /*M! , max_statement_time = 0, idle_transaction_timeout = 0, idle_readonly_transaction_timeout = 0, \
    idle_write_transaction_timeout = 0 */ /*!80000 , max_execution_time = 0 */";

/// COMMIT only commits, no write is refused for its form, and every key is checked.
const PLAIN_WRITES: &str = "SET SESSION completion_type = 'NO_CHAIN', sql_safe_updates = 0, \
    unique_checks = 1, foreign_key_checks = 1, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', \
    innodb_lock_wait_timeout = 3, lock_wait_timeout = 5, time_zone = '+00:00'";

/// It takes no gap locks, and reads what was committed while we waited for a row lock.
const READ_COMMITTED: &str = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED";

/// Without it, a link that dies inside a transaction keeps a sale's row locked for an hour. It is well below a winner's
/// wait. MariaDB can limit the timeout to transactions.
const SHORT_SILENCE: &str = "SET SESSION wait_timeout = 2 /*M! , wait_timeout = 3600, idle_transaction_timeout = 2 */";

/// For a command that waits for something else between its statements.
pub const LONG_SILENCE: &str = "SET SESSION wait_timeout = 120 /*M! , idle_transaction_timeout = 120 */";

/// The statements that a new connection begins with, in one round trip.
pub fn setup(writes: bool) -> String {
    Vec::from_iter([WHOLE_ANSWERS, PLAIN_WRITES, READ_COMMITTED].into_iter().chain(writes.then_some(SHORT_SILENCE)))
        .join("; ")
}
