//! Makes the names and titles that the first release has written searchable.

use diesel::sql_types::{BigInt, Binary, Text};

use super::Catalogue;
use crate::{domain::text::fold, mysql::prelude::*};

const MOST_AT_ONCE: i64 = 500;

#[derive(QueryableByName)]
struct Stale {
    #[diesel(sql_type = BigInt)]
    id: i64,
    #[diesel(sql_type = Text)]
    name: String,
}

impl Catalogue {
    /// Does some of them, and tells whether there were any.
    pub async fn fold_stale_names(&self) -> Result<bool> {
        Ok(self.fold_stale("shops", "name").await? | self.fold_stale("vouchers", "title").await?)
    }

    async fn fold_stale(&self, table: &str, column: &str) -> Result<bool> {
        let query = format!(
            "SELECT id, {column} AS name FROM {table} WHERE search_is_stale = 1 ORDER BY id LIMIT {MOST_AT_ONCE}"
        );
        let stale: Vec<Stale> = self.mysql.read().await?.run(|db| diesel::sql_query(query).load(db)).await?;
        if stale.is_empty() {
            return Ok(false);
        }
        // What is renamed meanwhile is stale again, so the read needed no lock.
        let mut session = self.mysql.begin().await?;
        for Stale { id, name } in stale {
            let update =
                diesel::sql_query(format!("UPDATE {table} SET search_name = ?, search_source = ? WHERE id = ?"));
            let update = update.bind::<Binary, _>(fold(&name).into_bytes()).bind::<Binary, _>(name.into_bytes());
            session.run(|db| update.bind::<BigInt, _>(id).execute(db)).await?;
        }
        session.commit().await.map(|()| true)
    }
}
