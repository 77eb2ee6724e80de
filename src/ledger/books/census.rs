//! The census: it counts the ledger's rows afresh, so that the audit can compare them with the sales' own counts.

use std::{collections::BTreeMap, time::Duration};

use diesel::{
    dsl::{count_star, sql},
    sql_types::BigInt,
};
use diesel_async::{AsyncMysqlConnection, SimpleAsyncConnection};
use strum::IntoEnumIterator;

use super::line_census;
use crate::{
    domain::{
        clock::Time,
        error::within,
        ids::{OrderId, VoucherId},
        order::{Order, Status},
        queue::Unreadable,
        sale::{Sale, Tally, pruning::Pruning, setback::Setback},
    },
    ledger::{
        Ledger,
        orders::{
            order_rows::{RejectedRow, read_all},
            stages,
        },
        sales::sale_rows::{self, SaleRow},
        setbacks,
    },
    mysql::prelude::*,
};

/// How long a census may take. It reads every order, so it needs far longer than any request may take.
const CENSUS_TIMEOUT: Duration = Duration::from_secs(3600);

/// The SQL that counts `OrderCount::expired_early`.
const EXPIRED_EARLY: &str = "COUNT(IF(status = 'EXPIRED'
    AND updated_at >= (SELECT serving_since FROM uptime WHERE outage_from IS NOT NULL)
    AND updated_at < (SELECT serving_since + INTERVAL grace_seconds SECOND FROM uptime), 1, NULL))";

pub struct Census {
    pub sales: Vec<Sale>,
    pub orders: BTreeMap<VoucherId, OrderCount>,
    /// What is wrong with the lines, as a sentence for each finding.
    pub line_findings: Vec<(VoucherId, String)>,
    pub rejected: Newest<Order>,
    /// The queue messages that could not be read.
    pub set_aside: Newest<Unreadable>,
    /// Every recorded setback, newest first.
    pub setbacks: Vec<Setback>,
}

/// One voucher's orders, counted from their rows.
#[derive(Clone, Default)]
pub struct OrderCount {
    pub tally: Tally,
    /// Among buyers with several orders: the most orders that one has, and the most units that one holds. Both are 0 if
    /// no buyer has several.
    pub most_per_buyer: (i64, i64),
    /// How many of the orders have given their unit back.
    pub released: i64,
    /// The newest order that did not come from a line.
    pub newest: Option<OrderId>,
    /// How many orders expired during the grace after the latest outage, when none should.
    pub expired_early: i64,
    /// Item `n` counts the orders made when `n` waves had come. Item 0 is left at 0, and a sale without waves has no
    /// items.
    pub by_stage: Vec<i64>,
}

impl OrderCount {
    pub fn sold(&self) -> i64 {
        self.tally.count - self.released
    }
}

/// The newest items of a list, and the length of the whole list.
pub struct Newest<T> {
    pub total: i64,
    pub items: Vec<T>,
}

impl Ledger {
    /// Reads every order as of one instant, without a lock. The lists hold the `most_listed` newest.
    pub async fn census(&self, most_listed: i64) -> Result<Census> {
        within(CENSUS_TIMEOUT, "MySQL", take(&mut self.mysql.unpooled().await?, most_listed)).await
    }
}

/// Begins a read-only transaction in which all reads see the database as of one instant.
pub async fn begin_snapshot(db: &mut AsyncMysqlConnection) -> Result<()> {
    db.batch_execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ").await.map_err(failed)?;
    db.batch_execute("START TRANSACTION READ ONLY").await.map_err(failed)
}

async fn take(db: &mut AsyncMysqlConnection, most_listed: i64) -> Result<Census> {
    use rejected_orders as rejected;
    use unreadable_messages as unreadable;

    begin_snapshot(db).await?;
    let sales: Vec<SaleRow> = sales::table.order(sales::voucher_id).load(db).await.map_err(failed)?;
    let rejections = rejected::table.order(rejected::updated_at.desc()).limit(most_listed);
    let messages = unreadable::table.order(unreadable::created_at.desc()).limit(most_listed);
    let messages = messages.select((unreadable::message, unreadable::reason)).load(db).await.map_err(failed)?;
    let (mut sales, mut line_findings) = (sale_rows::read_all(sales)?, Vec::new());
    let mut orders: BTreeMap<_, _> = count_orders(db).await.map_err(failed)?.collect();
    // A sale that is being deleted has lost some of its orders, so its counts cannot be checked.
    for sale in sales.extract_if(.., |sale| sale.pruning == Pruning::Deleting) {
        orders.remove(&sale.voucher);
    }
    for (voucher, line) in sales.iter().filter_map(|sale| Some((sale.voucher, sale.line.as_ref()?))) {
        let (findings, newest) = line_census::check(db, voucher, line).await?;
        line_findings.extend(findings.into_iter().map(|finding| (voucher, finding)));
        orders.entry(voucher).and_modify(|orders| orders.newest = newest);
    }
    for sale in sales.iter().filter(|sale| !sale.terms.waves.is_empty()) {
        let by_stage = stages::count_after(db, sale, Time::MIN_UTC).await.map_err(failed)?;
        orders.entry(sale.voucher).and_modify(|orders| orders.by_stage = by_stage);
    }
    Ok(Census {
        sales,
        orders,
        line_findings,
        setbacks: setbacks::read_all(db).await.map_err(failed)?,
        rejected: Newest {
            total: rejected::table.count().get_result(db).await.map_err(failed)?,
            items: read_all(rejections.load::<RejectedRow>(db).await.map_err(failed)?)?,
        },
        set_aside: Newest {
            total: unreadable::table.count().get_result(db).await.map_err(failed)?,
            items: messages.into_iter().map(|(message, reason)| Unreadable { message, reason }).collect(),
        },
    })
}

async fn count_orders(
    db: &mut AsyncMysqlConnection,
) -> QueryResult<impl Iterator<Item = (VoucherId, OrderCount)> + use<>> {
    let released = Status::iter().filter(|status| status.has_released_its_unit());
    let released = released.map(|status| format!("'{}'", <&str>::from(status))).collect::<Vec<_>>().join(", ");
    let query = orders::table.group_by(orders::voucher_id).select((
        orders::voucher_id,
        count_star(),
        sql::<BigInt>("CAST(MOD(SUM(id & 4294967295), 4294967296) AS SIGNED)"),
        sql::<BigInt>(&format!("CAST(SUM(status IN ({released})) AS SIGNED)")),
        sql::<BigInt>("MAX(id)"),
        sql::<BigInt>(EXPIRED_EARLY),
    ));
    let rows: Vec<(i64, i64, i64, i64, i64, i64)> = query.load(db).await?;
    let most = format!(
        "voucher_id, MAX(made), MAX(held) FROM (
             SELECT voucher_id, COUNT(*) AS made, COUNT(IF(status IN ({released}), NULL, 1)) AS held
             FROM orders GROUP BY buyer_id, voucher_id HAVING made > 1
         ) AS buyers GROUP BY voucher_id"
    );
    let most: Vec<(i64, i64, i64)> = diesel::select(sql::<(BigInt, BigInt, BigInt)>(&most)).load(db).await?;
    let most = BTreeMap::from_iter(most.into_iter().map(|(voucher, made, held)| (voucher, (made, held))));
    Ok(rows.into_iter().map(move |(voucher, count, checksum, released, newest, expired_early)| {
        (
            VoucherId(voucher),
            OrderCount {
                tally: Tally { count, checksum: checksum as u32 },
                most_per_buyer: most.get(&voucher).copied().unwrap_or_default(),
                released,
                newest: Some(OrderId(newest)),
                expired_early,
                by_stage: Vec::new(),
            },
        )
    }))
}

pub fn failed(error: diesel::result::Error) -> Error {
    Error::unavailable("MySQL", error)
}
