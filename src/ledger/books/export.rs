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
    /// Streams the matching orders oldest first, and then the rejected ones. It uses a connection outside the pools,
    /// takes no lock, and has no time limit.
    pub async fn export(&self, filter: &OrderFilter) -> Result<impl Stream<Item = Result<Order>> + use<>> {
        let conditions = Conditions::of(filter, self.clock.now(), &mut self.mysql.read().await?).await?;
        let mut db = self.mysql.unpooled().await?;
        Ok(try_stream! {
            begin_snapshot(&mut db).await?;
            let query = orders::table.filter(sql::<Bool>(&conditions.all())).order(orders::id);
            let mut rows = Box::pin(query.load_stream::<OrderRow>(&mut db).await.map_err(failed)?);
            while let Some(row) = rows.try_next().await.map_err(failed)? {
                yield Order::try_from(row)?;
            }
            drop(rows);
            if let Some(of_rejected) = &conditions.of_rejected {
                let query = rejected_orders::table.filter(sql::<Bool>(of_rejected)).order(rejected_orders::id);
                let mut rows = Box::pin(query.load_stream::<RejectedRow>(&mut db).await.map_err(failed)?);
                while let Some(row) = rows.try_next().await.map_err(failed)? {
                    yield Order::try_from(row)?;
                }
            }
        })
    }
}
