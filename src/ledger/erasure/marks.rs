//! Lets the eraser notice that Redis has come back with older data, and repeat there the erasures that it has missed.

use diesel::{dsl::sql, sql_types::Bool};

use crate::{
    domain::{ids::BuyerId, order::Admitted},
    ledger::{
        Ledger, ROWS_PER_READ,
        orders::order_rows::{KeyRow, ORDER_KEY, admitted},
    },
    mysql::{literals::bytes, marks, prelude::*},
};

/// The name under which `mysql::marks` keeps the erasure mark.
const MARK: &str = "erasures";

impl Ledger {
    /// The last mark that Redis was given after an erasure, or 0.
    pub async fn erasure_mark(&self) -> Result<i64> {
        marks::read(&mut self.mysql.read().await?, MARK).await
    }

    pub async fn keep_erasure_mark(&self, mark: i64) -> Result<()> {
        marks::advance(&mut self.mysql.read().await?, MARK, mark).await
    }

    /// Reads the next batch of orders that have an alias, sorted by buyer, voucher and number. It is empty at the end.
    pub async fn aliased_orders_after(&self, last: Option<&Admitted>) -> Result<Vec<Admitted>> {
        let after = last.map_or("TRUE".into(), |Admitted { buyer, voucher, number, .. }| {
            format!(
                "buyer_id >= {0} AND (buyer_id, voucher_id, number) > ({0}, {voucher}, {number})",
                bytes(buyer.as_str())
            )
        });
        // This also matches a buyer whose real id begins like an alias, which does no harm.
        let is_alias = format!("buyer_id LIKE '{}%'", BuyerId::ALIAS_PREFIX);
        let query = orders::table.filter(sql::<Bool>(&format!("{is_alias} AND {after}"))).select(ORDER_KEY);
        let query = query.order((orders::buyer_id, orders::voucher_id, orders::number)).limit(ROWS_PER_READ);
        self.mysql.read().await?.run(|db| query.load::<KeyRow>(db)).await?.into_iter().map(admitted).collect()
    }
}
