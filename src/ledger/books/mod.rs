//! Counts orders, for reports.

pub mod census;
pub mod export;
pub mod line_census;
pub mod progress;

use std::ops::Range;

use diesel::{dsl::sql, sql_types::BigInt};

use super::{Ledger, orders::order_conditions::sold_in};
use crate::{
    domain::{
        clock::Time,
        ids::{OrderId, ShopId, VoucherId},
        order::books::{ReportRow, Timeline},
        page::{Page, PageRequest, Position},
    },
    mysql::{
        literals::{list, time},
        prelude::*,
    },
};

#[derive(QueryableByName)]
struct Row {
    #[diesel(sql_type = BigInt)]
    voucher_id: i64,
    #[diesel(sql_type = BigInt)]
    confirmed: i64,
    #[diesel(sql_type = BigInt)]
    paid: i64,
    #[diesel(sql_type = BigInt)]
    refunded: i64,
    #[diesel(sql_type = BigInt)]
    redeemed: i64,
}

impl Ledger {
    /// The vouchers to whose orders anything happened in the period, newest first.
    pub async fn report(
        &self,
        period: Range<Time>,
        shop: Option<ShopId>,
        page: PageRequest,
    ) -> Result<Page<ReportRow>> {
        let mut session = self.mysql.reserved_for(Purpose::Search).read().await?;
        let mut wanted = format!("voucher_id < {}", page.after.map_or(i64::MAX, |after| after.id));
        if let Some(shop) = shop {
            wanted += &format!(" AND voucher_id IN ({})", list(&sold_in(&mut session, &[shop]).await?));
        }
        let during = |column: &str| format!("{column} >= {} AND {column} < {}", time(period.start), time(period.end));
        // Nothing follows a refund, and an order is REDEEMED only from its scan on.
        let kinds = [
            ("confirmed", during("confirmed_at")),
            ("paid", during("paid_at")),
            ("refunded", format!("status = 'REFUNDED' AND {}", during("updated_at"))),
            ("redeemed", format!("status = 'REDEEMED' AND {}", during("updated_at"))),
        ];
        let counts = kinds.iter().map(|(kind, condition)| {
            format!("SELECT voucher_id, '{kind}' AS kind, COUNT(*) AS n FROM orders WHERE {wanted} AND {condition} GROUP BY voucher_id")
        });
        // A scan stays in its own period, and its undo counts against the one in which that was made.
        let undone = [("redeemed_at", ""), ("undone_at", "-")].map(|(column, sign)| {
            format!(
                "SELECT voucher_id, 'redeemed', {sign}COUNT(*) FROM undone_scans STRAIGHT_JOIN orders ON id = order_id
                 WHERE {wanted} AND undone_at IS NOT NULL AND {} GROUP BY voucher_id",
                during(&format!("undone_scans.{column}"))
            )
        });
        let sums = kinds.iter().map(|(kind, _)| format!("CAST(SUM(IF(kind = '{kind}', n, 0)) AS SIGNED) AS {kind}"));
        let query = format!(
            "SELECT voucher_id, {} FROM ({}) AS counts GROUP BY voucher_id ORDER BY voucher_id DESC LIMIT {}",
            Vec::from_iter(sums).join(", "),
            Vec::from_iter(counts.chain(undone)).join(" UNION ALL "),
            page.limit()
        );
        let rows = session.run(|db| diesel::sql_query(query).load::<Row>(db)).await?.into_iter();
        let read = |Row { voucher_id, confirmed, paid, refunded, redeemed }| {
            (
                Position::by_id(voucher_id),
                ReportRow { voucher: VoucherId(voucher_id), confirmed, paid, refunded, redeemed },
            )
        };
        Ok(page.fill(rows.map(read).collect()))
    }

    /// `None` without orders. An order's time is in its id, so this reads one index alone.
    pub async fn timeline(&self, sale: VoucherId) -> Result<Option<Timeline>> {
        let mut session = self.mysql.reserved_for(Purpose::Search).read().await?;
        let own = orders::table.filter(orders::voucher_id.eq(sale.0));
        let ends = own.select((diesel::dsl::min(orders::id), diesel::dsl::max(orders::id)));
        let (Some(first), Some(last)) = session.run(|db| ends.get_result(db)).await? else { return Ok(None) };
        let mut timeline = Timeline::spanning(OrderId(first).time(), OrderId(last).time());

        let start = (timeline.start - OrderId(0).time()).num_microseconds().unwrap_or(0);
        let step = format!(
            "((id >> 32) * 1000000 + LEAST((id & 4294967295) >> 12, 999999) - {start}) DIV {}",
            timeline.step.num_milliseconds() * 1000
        );
        let step = || sql::<BigInt>(&format!("CAST({step} AS SIGNED)"));
        let query =
            own.filter(orders::id.between(first, last)).group_by(step()).select((step(), sql::<BigInt>("COUNT(*)")));
        for (step, orders) in session.run(|db| query.load::<(i64, i64)>(db)).await? {
            if let Some(count) = timeline.orders.get_mut(step as usize) {
                *count = orders;
            }
        }
        Ok(Some(timeline))
    }
}
