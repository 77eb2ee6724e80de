//! The ledger and the catalogue, in MySQL or MariaDB.

mod catalogue;
mod census;
mod ledger;
mod migrate;
mod order_book;
mod order_list;
mod order_rows;
mod outdated;
mod pool;
mod record;
mod sales;
mod schema;
mod scratch;
mod sell;
mod shop_search;
mod shops;
mod vouchers;

use std::{collections::HashMap, hash::Hash};

pub use self::{catalogue::MysqlCatalogue, ledger::MysqlLedger, order_book::MysqlOrderBook, pool::Mysql};
use crate::domain::{batcher::Batcher, error::Result};

/// Gathers lookups by key into one query each, so that a list costs no query for each row and a
/// crowd takes few connections.
fn lookup<K, V, F>(mysql: &Mysql, query: fn(Mysql, Vec<K>) -> F) -> Batcher<K, V>
where
    K: Clone + Send + Sync + 'static,
    V: Send + 'static,
    F: Future<Output = Result<Vec<V>>> + Send + 'static,
{
    // A connection that was cut a moment ago should not fail a whole batch of readers.
    Batcher::new(500, 2, (mysql.clone(), query), |(mysql, query), keys| async move {
        pool::retrying(|| query(mysql.clone(), keys.clone())).await
    })
}

/// What was found for each key, in the order of the keys.
fn in_order<K: Eq + Hash, V: Clone>(keys: &[K], found: impl IntoIterator<Item = (K, V)>) -> Vec<Option<V>> {
    let found: HashMap<K, V> = found.into_iter().collect();
    keys.iter().map(|key| found.get(key).cloned()).collect()
}

/// A query's `RunQueryDsl` must be the asynchronous one.
mod prelude {
    pub use diesel::prelude::*;
    pub use diesel_async::RunQueryDsl;

    pub(super) use super::{pool::Session, schema::*};
    pub use crate::domain::error::{Error, Result};
}
