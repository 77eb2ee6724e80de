//! Reads an hmdp database from one consistent snapshot, after checking that it has the tables and columns that we need.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use mysql_async::{Conn, Opts, QueryResult, TextProtocol, consts::ColumnType, prelude::Queryable};
use tokio::time::timeout;

use crate::mysql::session;

/// How long to wait for each answer of the source.
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// A kind of column: how an error message describes it, and the SQL types that are accepted for it.
type Kind = (&'static str, &'static [&'static str]);
/// Whole numbers only. hmdp's voucher prices are in fen, and a column with decimals would mean that they are in yuan.
const WHOLE: Kind = ("a whole number", &["tinyint", "smallint", "mediumint", "int", "bigint"]);
const NUMBER: Kind = ("a number", &["tinyint", "smallint", "mediumint", "int", "bigint", "decimal", "float", "double"]);
const TEXT: Kind = ("text", &["char", "varchar", "tinytext", "text", "mediumtext", "longtext"]);
const TIME: Kind = ("a time", &["datetime", "timestamp"]);

/// The columns that the source must have, by table and kind.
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

/// The course's own columns that nothing here needs.
const NOT_NEEDED: [&str; 4] = ["create_time", "update_time", "sold", "comments"];

pub const SALE_TIMES: &str =
    "SELECT voucher_id AS id, begin_time, end_time, UNIX_TIMESTAMP(begin_time) AS begin_time_instant,
    UNIX_TIMESTAMP(end_time) AS end_time_instant FROM tb_seckill_voucher ORDER BY 1";
pub const SHOP_TYPES: &str = "SELECT id, name, icon, sort FROM tb_shop_type ORDER BY id";
pub const SHOPS: &str = "SELECT id, name, type_id, images, area, address, x, y, avg_price, score, open_hours,
    (SELECT MAX(own.id) FROM tb_shop_type AS own WHERE own.id = type_id) AS found_type
    FROM tb_shop ORDER BY id";
pub const VOUCHERS: &str =
    "SELECT v.id AS id, v.shop_id AS shop_id, v.title AS title, v.sub_title AS sub_title, v.rules AS rules,
    v.pay_value AS pay_value, v.actual_value AS actual_value, v.type AS type, v.status AS status,
    s.voucher_id AS found_sale, s.stock AS stock, s.begin_time AS begin_time, s.end_time AS end_time,
    UNIX_TIMESTAMP(s.begin_time) AS begin_time_instant, UNIX_TIMESTAMP(s.end_time) AS end_time_instant,
    (SELECT MAX(own.id) FROM tb_shop AS own WHERE own.id = v.shop_id) AS found_shop
    FROM tb_voucher AS v LEFT JOIN tb_seckill_voucher AS s ON s.voucher_id = v.id ORDER BY v.id";
pub const SALES_WITHOUT_VOUCHER: &str = "SELECT s.voucher_id AS id FROM tb_seckill_voucher AS s
    WHERE NOT EXISTS (SELECT 1 FROM tb_voucher AS v WHERE v.id = s.voucher_id) ORDER BY 1";

pub struct Source {
    connection: Conn,
    /// The source as `host:port/database`, without the user and the password.
    pub address: String,
    pub has_users: bool,
    /// The columns that this copy has added to the tables that come over, as `table.column`.
    pub added_columns: Vec<String>,
}

pub struct Rows<'a>(QueryResult<'a, 'static, TextProtocol>);

pub struct Row(mysql_async::Row);

async fn in_time<T>(step: impl Future<Output = mysql_async::Result<T>>) -> Result<T> {
    // Only the message is kept, since the driver's error repeats it in each of its causes.
    let outcome = timeout(LONGEST_SILENCE, step).await.map(|it| it.map_err(|error| anyhow::anyhow!("{error}")));
    outcome.unwrap_or_else(|_| bail!("no answer within {LONGEST_SILENCE:?}")).context("cannot read the source")
}

impl Source {
    /// Connects, checks the layout, and begins the snapshot. The session keeps the server's time zone, so that times
    /// read as they do in any other client.
    pub async fn open(options: Opts) -> Result<Self> {
        let address =
            format!("{}:{}/{}", options.ip_or_hostname(), options.tcp_port(), options.db_name().unwrap_or_default());
        let mut connection = in_time(Conn::new(options)).await?;
        in_time(connection.query_drop(session::WHOLE_ANSWERS)).await?;
        let columns = "SELECT CONCAT(table_name), LOWER(column_name), LOWER(data_type) FROM information_schema.columns
                       WHERE table_schema = DATABASE() AND table_name LIKE 'tb%' ORDER BY 1, 2";
        let columns: Vec<(String, String, String)> = in_time(connection.query(columns)).await?;
        check_layout(&columns).context("the source is not laid out as hmdp is")?;
        for statement in [
            "SET NAMES utf8mb4",
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
            "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
        ] {
            in_time(connection.query_drop(statement)).await?;
        }
        let has_users = columns.iter().any(|(table, ..)| table == "tb_user");
        Ok(Self { connection, address, has_users, added_columns: added_columns(&columns) })
    }

    pub async fn count(&mut self, table: &str) -> Result<u64> {
        Ok(in_time(self.connection.query_first(format!("SELECT COUNT(*) FROM {table}"))).await?.unwrap_or(0))
    }

    /// Streams the rows of a query, so that a large table is never held in memory.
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

fn added_columns(columns: &[(String, String, String)]) -> Vec<String> {
    let is_added = |table: &str, column: &str| {
        let layout = Vec::from_iter(LAYOUT.iter().filter(|(own, ..)| *own == table && table != "tb_voucher_order"));
        !layout.is_empty()
            && !layout.iter().flat_map(|(.., names)| *names).chain(&NOT_NEEDED).any(|name| *name == column)
    };
    let added = columns.iter().filter(|(table, column, _)| is_added(table, column));
    added.map(|(table, column, _)| format!("{table}.{column}")).collect()
}

/// Rewrites the URL from hmdp's application.yaml so that our driver can read it. It drops Java's parameters, which are
/// in camel case and change nothing that is read here. A parameter that asks for TLS stays, so that it is refused with
/// advice and never dropped in silence.
pub fn without_java(url: &str) -> Result<String> {
    let mut url = url::Url::parse(url)?;
    let is_kept = |(name, value): &(String, String)| {
        let asks_for_tls =
            name.to_lowercase().contains("ssl") && !["false", "disabled"].contains(&&*value.to_lowercase());
        asks_for_tls || !name.contains(char::is_uppercase)
    };
    let kept = Vec::from_iter(url.query_pairs().into_owned().filter(is_kept));
    url.query_pairs_mut().clear().extend_pairs(kept);
    // The course's URL has no user, since its settings name `root` on another line.
    if url.username().is_empty() {
        url.set_username("root").ok();
    }
    Ok(url.into())
}

impl Rows<'_> {
    pub async fn next(&mut self) -> Result<Option<Row>> {
        Ok(in_time(self.0.next()).await?.map(Row))
    }
}

impl Row {
    /// The column's value as text. `None` for NULL.
    pub fn text(&self, column: &str) -> Option<String> {
        Some(String::from_utf8_lossy(&self.0.get_opt::<Vec<u8>, _>(self.place(column)?)?.ok()?).into())
    }

    pub fn is_timestamp(&self, column: &str) -> bool {
        self.place(column)
            .is_some_and(|place| self.0.columns_ref()[place].column_type() == ColumnType::MYSQL_TYPE_TIMESTAMP)
    }

    fn place(&self, column: &str) -> Option<usize> {
        self.0.columns_ref().iter().position(|own| own.name_str().eq_ignore_ascii_case(column))
    }
}
