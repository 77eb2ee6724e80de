//! Connections to MySQL or MariaDB, and its tables.

pub mod literals;
pub mod marks;
mod migrate;
mod migration_progress;
mod options;
mod pool;
mod probe;
pub mod schema;
mod scratch;
pub mod session;
mod upgrade;

use std::{collections::HashMap, hash::Hash};

pub use self::{
    migrate::Standing,
    options::options,
    pool::{Mysql, Purpose, retrying},
    probe::{Unreached, greet},
};
use crate::domain::{batcher::Batcher, error::Result};

/// Gathers lookups by key into one query each, so that a list costs no query for each row and a
/// crowd takes few connections.
pub fn lookup<K, V, F>(mysql: &Mysql, of: &'static str, query: fn(Mysql, Vec<K>) -> F) -> Batcher<K, V>
where
    K: Clone + Send + Sync + 'static,
    V: Send + 'static,
    F: Future<Output = Result<Vec<V>>> + Send + 'static,
{
    // The lookup is retried, so that one connection that was just cut does not fail a whole batch of readers.
    Batcher::new(500, 2, (mysql.clone(), of, query), |(mysql, of, query), keys| async move {
        count_lookup(of);
        retrying(|| query(mysql.clone(), keys.clone())).await
    })
}

pub fn count_lookup(of: &'static str) {
    metrics::counter!("flashgate_mysql_lookups_total", "of" => of).increment(1);
}

/// What was found for each key, in the order of the keys.
pub fn in_order<K: Eq + Hash, V: Clone>(keys: &[K], found: impl IntoIterator<Item = (K, V)>) -> Vec<Option<V>> {
    let found: HashMap<K, V> = found.into_iter().collect();
    keys.iter().map(|key| found.get(key).cloned()).collect()
}

/// The imports that every query needs. `RunQueryDsl` is diesel-async's, which shadows diesel's synchronous one.
pub mod prelude {
    pub use diesel::prelude::*;
    pub use diesel_async::RunQueryDsl;

    pub use super::{Mysql, Purpose, in_order, lookup, pool::Session, retrying, schema::*};
    pub use crate::domain::error::{Error, Result};
}
