//! Takes a site's MySQL back in time while its servers run, as a failover to a replica that was behind does.

use mysql_async::{Conn, prelude::Queryable};

use super::*;

impl Site {
    /// Copies every table as of one instant, in place of an earlier copy.
    pub async fn copy_mysql(&self) {
        let copy = format!("{}_copy", self.prefix);
        self.execute(&format!("CREATE DATABASE IF NOT EXISTS {copy}")).await;
        self.copy_tables_between(&self.prefix, &copy).await;
    }

    /// Puts the copy back, at one instant.
    pub async fn rewind_mysql(&self) {
        self.copy_tables_between(&format!("{}_copy", self.prefix), &self.prefix).await;
    }

    async fn copy_tables_between(&self, from: &str, to: &str) {
        let (mut locks, mut steps, mut connection) = (Vec::new(), Vec::new(), self.connect().await);
        for table in self.sql::<String>("SHOW TABLES").await {
            let (from, to, columns) =
                (format!("{from}.{table}"), format!("{to}.{table}"), self.writable_columns(&table).await);
            run(&mut connection, &format!("CREATE TABLE IF NOT EXISTS {to} LIKE {from}")).await;
            locks.push(format!("{from} WRITE, {to} WRITE"));
            steps.extend([
                format!("DELETE FROM {to}"),
                format!("INSERT INTO {to} ({columns}) SELECT {columns} FROM {from}"),
            ]);
        }
        run(&mut connection, "SET foreign_key_checks = 0").await;
        // It can be the victim of a deadlock with the servers' transactions.
        let lock = format!("LOCK TABLES {}", locks.join(", "));
        until("the tables are locked", async || connection.query_drop(&lock).await.is_ok()).await;
        for step in steps {
            run(&mut connection, &step).await;
        }
        run(&mut connection, "UNLOCK TABLES").await;
    }
}

async fn run(connection: &mut Conn, statement: &str) {
    connection.query_drop(statement).await.unwrap_or_else(|error| panic!("{statement}: {error}"));
}
