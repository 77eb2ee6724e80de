//! The `Records` port.

use std::time::Duration;

use async_trait::async_trait;
use diesel::{
    dsl::{count_star, sql},
    sql_types::BigInt,
};
use diesel_async::{AsyncMysqlConnection, SimpleAsyncConnection};
use strum::IntoEnumIterator;

use super::{
    Mysql,
    order_rows::{RejectedRow, read_all},
    prelude::*,
    sales::SaleRow,
};
use crate::domain::{
    error::within,
    ids::VoucherId,
    order::Status,
    ports::{Census, Newest, OrderCount, Records, Unreadable},
    sale::{Sale, Tally},
};

/// It reads every order, which no request may do.
const TIMEOUT: Duration = Duration::from_secs(3600);

#[async_trait]
impl Records for Mysql {
    async fn census(&self, most_listed: i64) -> Result<Census> {
        within(TIMEOUT, "MySQL", take(&mut self.unpooled().await?, most_listed)).await
    }
}

async fn take(db: &mut AsyncMysqlConnection, most_listed: i64) -> Result<Census> {
    use rejected_orders as rejected;
    use unreadable_messages as unreadable;

    db.batch_execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ").await.map_err(failed)?;
    db.batch_execute("START TRANSACTION READ ONLY").await.map_err(failed)?;
    let sales: Vec<SaleRow> = sales::table.order(sales::voucher_id).load(db).await.map_err(failed)?;
    let rejections = rejected::table.order(rejected::updated_at.desc()).limit(most_listed);
    let messages = unreadable::table.order(unreadable::created_at.desc()).limit(most_listed);
    let messages = messages.select((unreadable::message, unreadable::reason)).load(db).await.map_err(failed)?;
    Ok(Census {
        sales: sales.into_iter().map(Sale::from).collect(),
        orders: count_orders(db).await.map_err(failed)?.collect(),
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
        sql::<BigInt>("COUNT(DISTINCT buyer_id)"),
        sql::<BigInt>(&format!("CAST(SUM(status IN ({released})) AS SIGNED)")),
    ));
    let rows: Vec<(i64, i64, i64, i64, i64)> = query.load(db).await?;
    Ok(rows.into_iter().map(|(voucher, count, checksum, buyers, released)| {
        (VoucherId(voucher), OrderCount { tally: Tally { count, checksum: checksum as u32 }, buyers, released })
    }))
}

fn failed(error: diesel::result::Error) -> Error {
    Error::unavailable("MySQL", error)
}
