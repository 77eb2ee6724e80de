//! Streams all the orders of a filter, as of one instant.

use async_stream::try_stream;
use diesel::{dsl::sql, sql_types::Bool};
use futures_util::{Stream, TryStreamExt};

use super::census::{begin_snapshot, failed};
use crate::{
    domain::order::{Order, OrderFilter},
    ledger::{
        Ledger,
        orders::{
            order_conditions::Conditions,
            order_rows::{OrderRow, RejectedRow},
        },
    },
    mysql::prelude::*,
};

impl Ledger {
    /// Oldest first, and then the rejected ones. It has a connection of its own, takes no lock, and has no time limit.
    pub async fn export(&self, filter: &OrderFilter) -> Result<impl Stream<Item = Result<Order>> + use<>> {
        let Conditions { common, of_statuses, wants_rejected, .. } =
            Conditions::of(filter, &mut self.mysql.read().await?).await?;
        let mut db = self.mysql.unpooled().await?;
        Ok(try_stream! {
            begin_snapshot(&mut db).await?;
            let query = orders::table.filter(sql::<Bool>(&format!("{common} AND {of_statuses}"))).order(orders::id);
            let mut rows = Box::pin(query.load_stream::<OrderRow>(&mut db).await.map_err(failed)?);
            while let Some(row) = rows.try_next().await.map_err(failed)? {
                yield Order::try_from(row)?;
            }
            drop(rows);
            if wants_rejected {
                let query = rejected_orders::table.filter(sql::<Bool>(&common)).order(rejected_orders::id);
                let mut rows = Box::pin(query.load_stream::<RejectedRow>(&mut db).await.map_err(failed)?);
                while let Some(row) = rows.try_next().await.map_err(failed)? {
                    yield Order::try_from(row)?;
                }
            }
        })
    }
}
