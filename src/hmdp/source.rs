//! Reads an hmdp database, by the names of its columns and as of one instant.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use mysql_async::{Conn, Opts, QueryResult, TextProtocol, prelude::Queryable};
use tokio::time::timeout;

use crate::mysql::session;

const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// What a column holds, and the types that can hold it.
type Kind = (&'static str, &'static [&'static str]);
/// A price with decimals would be in yuan, and not in fen.
const WHOLE: Kind = ("a whole number", &["tinyint", "smallint", "mediumint", "int", "bigint"]);
const NUMBER: Kind = ("a number", &["tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "float", "double"]);
const TEXT: Kind = ("text", &["char", "varchar", "tinytext", "text", "mediumtext", "longtext"]);
const TIME: Kind = ("a time", &["datetime", "timestamp"]);

const LAYOUT: &[(&str, Kind, &[&str])] = &[
    ("tb_shop_type", WHOLE, &["id", "sort"]),
    ("tb_shop_type", TEXT, &["name", "icon"]),
    ("tb_shop", WHOLE, &["id", "type_id", "score"]),
    ("tb_shop", TEXT, &["name", "images", "area", "address", "open_hours"]),
    ("tb_shop", NUMBER, &["x", "y", "avg_price"]),
    ("tb_voucher", WHOLE, &["id", "shop_id", "pay_value", "actual_value", "type", "status"]),
    ("tb_voucher", TEXT, &["title", "sub_title", "rules"]),
    ("tb_seckill_voucher", WHOLE, &["voucher_id", "stock"]),
    ("tb_seckill_voucher", TIME, &["begin_time", "end_time"]),
    ("tb_voucher_order", WHOLE, &["voucher_id"]),
];

pub const SHOP_TYPES: &str = "SELECT id, name, icon, sort FROM tb_shop_type ORDER BY id";
pub const SHOPS: &str = "SELECT id, name, type_id, images, area, address, x, y, avg_price, score, open_hours,
    (SELECT MAX(own.id) FROM tb_shop_type AS own WHERE own.id = type_id) AS found_type
    FROM tb_shop ORDER BY id";
pub const VOUCHERS: &str =
    "SELECT v.id AS id, v.shop_id AS shop_id, v.title AS title, v.sub_title AS sub_title, v.rules AS rules,
    v.pay_value AS pay_value, v.actual_value AS actual_value, v.type AS type, v.status AS status,
    s.voucher_id AS found_sale, s.stock AS stock, s.begin_time AS begin_time, s.end_time AS end_time,
    (SELECT MAX(own.id) FROM tb_shop AS own WHERE own.id = v.shop_id) AS found_shop
    FROM tb_voucher AS v LEFT JOIN tb_seckill_voucher AS s ON s.voucher_id = v.id ORDER BY v.id";
pub const SALES_WITHOUT_VOUCHER: &str = "SELECT s.voucher_id AS id FROM tb_seckill_voucher AS s
    WHERE NOT EXISTS (SELECT 1 FROM tb_voucher AS v WHERE v.id = s.voucher_id) ORDER BY 1";

pub struct Source {
    connection: Conn,
    /// Without the user and the password.
    pub address: String,
    pub has_users: bool,
}

pub struct Rows<'a>(QueryResult<'a, 'static, TextProtocol>);

pub struct Row(mysql_async::Row);

async fn in_time<T>(step: impl Future<Output = mysql_async::Result<T>>) -> Result<T> {
    // The driver's error would say the same again in each of its causes.
    let outcome = timeout(LONGEST_SILENCE, step).await.map(|it| it.map_err(|error| anyhow::anyhow!("{error}")));
    outcome.unwrap_or_else(|_| bail!("no answer within {LONGEST_SILENCE:?}")).context("cannot read the source")
}

impl Source {
    /// The session keeps the server's time zone, in which hmdp reads its times too.
    pub async fn open(options: Opts) -> Result<Self> {
        let address =
            format!("{}:{}/{}", options.ip_or_hostname(), options.tcp_port(), options.db_name().unwrap_or_default());
        let mut connection = in_time(Conn::new(options)).await?;
        in_time(connection.query_drop(session::WHOLE_ANSWERS)).await?;
        let columns = "SELECT CONCAT(table_name), LOWER(column_name), LOWER(data_type) FROM information_schema.columns
                       WHERE table_schema = DATABASE() AND table_name LIKE 'tb%'";
        let columns: Vec<(String, String, String)> = in_time(connection.query(columns)).await?;
        check_layout(&columns).context("the source is not laid out as hmdp is")?;
        for statement in [
            "SET NAMES utf8mb4",
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
            "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
        ] {
            in_time(connection.query_drop(statement)).await?;
        }
        Ok(Self { connection, address, has_users: columns.iter().any(|(table, ..)| table == "tb_user") })
    }

    pub async fn count(&mut self, table: &str) -> Result<u64> {
        Ok(in_time(self.connection.query_first(format!("SELECT COUNT(*) FROM {table}"))).await?.unwrap_or(0))
    }

    /// They come as they are read, and so take no memory.
    pub async fn rows(&mut self, query: &'static str) -> Result<Rows<'_>> {
        in_time(self.connection.query_iter(query)).await.map(Rows)
    }
}

fn check_layout(columns: &[(String, String, String)]) -> Result<()> {
    for (table, (holds, types), names) in LAYOUT {
        let own = || columns.iter().filter(|(own, ..)| own == table);
        ensure!(own().next().is_some(), "it has no table {table}, with the column {}", names[0]);
        for name in *names {
            let (.., found) =
                own().find(|(_, own, _)| own == name).with_context(|| format!("{table} has no column {name}"))?;
            ensure!(types.contains(&&**found), "the column {name} of {table} is {found}, and must be {holds}");
        }
    }
    Ok(())
}

impl Rows<'_> {
    pub async fn next(&mut self) -> Result<Option<Row>> {
        Ok(in_time(self.0.next()).await?.map(Row))
    }
}

impl Row {
    /// `None` for NULL.
    pub fn text(&self, column: &str) -> Option<String> {
        let place = self.0.columns_ref().iter().position(|own| own.name_str().eq_ignore_ascii_case(column))?;
        Some(String::from_utf8_lossy(&self.0.get_opt::<Vec<u8>, _>(place)?.ok()?).into())
    }
}
