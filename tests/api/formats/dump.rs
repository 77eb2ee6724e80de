//! A site's data as text that any supported server loads.

use mysql_async::Row;

use super::fixture::PREFIX;
use crate::support::*;

pub async fn mysql(site: &Site) -> String {
    let mut dump = String::from("SET NAMES utf8mb4;\nSET FOREIGN_KEY_CHECKS = 0;\n");
    for table in site.sql::<String>("SHOW TABLES").await {
        let (_, definition): (String, String) = site.sql(&format!("SHOW CREATE TABLE `{table}`")).await.remove(0);
        dump += &format!("\n{definition};\n");
        let columns = site.writable_columns(&table).await;
        for row in site.sql::<Row>(&format!("SELECT {columns} FROM `{table}`")).await {
            let values = Vec::from_iter(row.unwrap().iter().map(|value| value.as_sql(false)));
            dump += &format!("INSERT INTO `{table}` ({columns}) VALUES ({});\n", values.join(", "));
        }
    }
    dump
}

/// Locks are left out: those of a stopped process are gone within seconds.
pub async fn redis(site: &Site) -> Vec<Vec<String>> {
    let (own_prefix, mut keys, mut commands) = (format!("{}:", site.prefix), site.keys("*").await, Vec::new());
    keys.sort();
    for key in keys.iter().filter(|key| !key.contains(":lock:")) {
        let json: String = site.redis(&["EVAL", include_str!("dump_key.lua"), "1", key]).await;
        commands.extend(serde_json::from_str::<Vec<_>>(&json.replace(&own_prefix, PREFIX)).unwrap());
    }
    commands
}
