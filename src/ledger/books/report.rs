//! What happened to each voucher's orders in a period.

use std::ops::Range;

use diesel::sql_types::{BigInt, Text};

use crate::{
    domain::{
        clock::Time,
        ids::{ShopId, VoucherId},
        money::Money,
        order::books::ReportRow,
        page::{Page, PageRequest, Position},
    },
    ledger::{
        Ledger,
        orders::{holdings::Holdings, order_conditions::by_status},
    },
    mysql::{
        literals::{during, list},
        prelude::*,
    },
};

#[derive(QueryableByName)]
struct Row {
    #[diesel(sql_type = BigInt)]
    voucher_id: i64,
    /// 0 for none.
    #[diesel(sql_type = BigInt)]
    branch: i64,
    #[diesel(sql_type = BigInt)]
    confirmed: i64,
    #[diesel(sql_type = BigInt)]
    paid: i64,
    #[diesel(sql_type = BigInt)]
    refunded: i64,
    #[diesel(sql_type = BigInt)]
    redeemed: i64,
    #[diesel(sql_type = Text)]
    amount: String,
    #[diesel(sql_type = Text)]
    currency: String,
}

impl Ledger {
    /// The vouchers to whose orders anything happened, newest first. Of another's voucher, a shop has only its own scans.
    pub async fn report(
        &self,
        period: Range<Time>,
        shop: Option<ShopId>,
        by_redeeming_shop: bool,
        page: PageRequest,
    ) -> Result<Page<ReportRow>> {
        let mut session = self.mysql.reserved_for(Purpose::Search).read().await?;
        let (mut own, mut scanned) = ("TRUE".to_owned(), None);
        if let Some(shop) = shop {
            let holdings = Holdings::of(&mut session, &[shop]).await?;
            own = format!("voucher_id IN ({})", list(&holdings.own));
            scanned = (!holdings.taken.is_empty()).then(|| (list(&holdings.taken), shop));
        }
        let Position { rank, id } = page.after.unwrap_or(Position::by_id(i64::MAX));
        // `place` is the column with a scan's shop.
        let count = |kind: &str, sign: &str, tables: &str, place: Option<&str>, condition: String| {
            let wanted = match (&scanned, place) {
                (Some((taken, shop)), Some(place)) => {
                    format!("({own} OR voucher_id IN ({taken}) AND {place} = {shop})")
                }
                _ => own.clone(),
            };
            format!(
                "SELECT voucher_id, {} AS branch, '{kind}' AS kind, {sign}COUNT(*) AS n FROM {tables}
                 WHERE voucher_id <= {id} AND {wanted} AND {condition} GROUP BY voucher_id, branch",
                place.filter(|_| by_redeeming_shop).unwrap_or("0")
            )
        };
        // Nothing follows a refund, and an order is REDEEMED only from its scan on.
        let became = |status| format!("status = '{status}' AND {}", during("updated_at", &period));
        // A scan stays in its own period, and its undo counts against the one in which that was made.
        let undone = |sign, column| {
            let condition = format!("undone_at IS NOT NULL AND {}", during(column, &period));
            let tables = "undone_scans STRAIGHT_JOIN orders ON id = order_id";
            count("redeemed", sign, tables, Some("undone_scans.shop_id"), condition)
        };
        let counts = [
            count("confirmed", "", "orders", None, during("confirmed_at", &period)),
            count("paid", "", "orders", None, during("paid_at", &period)),
            count("refunded", "", &by_status(shop.is_some()), None, became("REFUNDED")),
            count("redeemed", "", &by_status(shop.is_some()), Some("redeemed_shop_id"), became("REDEEMED")),
            undone("", "undone_scans.redeemed_at"),
            undone("-", "undone_at"),
        ];
        let sum = |kind| format!("CAST(SUM(IF(kind = '{kind}', n, 0)) AS SIGNED) AS {kind}");
        let counted = format!(
            "SELECT voucher_id, branch, {} FROM ({}) AS counts WHERE voucher_id < {id} OR branch > {rank}
             GROUP BY voucher_id, branch ORDER BY voucher_id DESC, branch LIMIT {}",
            ["confirmed", "paid", "refunded", "redeemed"].map(sum).join(", "),
            counts.join(" UNION ALL "),
            page.limit()
        );
        // One order tells the price. A sum over them all would read their rows, where a count reads only a key.
        let query = format!(
            "SELECT counted.*, CAST(amount AS CHAR) AS amount, currency FROM ({counted}) AS counted STRAIGHT_JOIN orders
             ON orders.id = (SELECT own.id FROM orders AS own FORCE INDEX (orders_by_voucher) WHERE own.voucher_id = counted.voucher_id LIMIT 1)
             ORDER BY counted.voucher_id DESC, branch"
        );
        let rows = session.run(|db| diesel::sql_query(query).load::<Row>(db)).await?.into_iter();
        let read = |Row { voucher_id, branch, confirmed, paid, refunded, redeemed, amount, currency }| {
            let (voucher, redeemed_in) = (VoucherId(voucher_id), (branch > 0).then_some(ShopId(branch)));
            let price = Money::stored(&amount, currency)?;
            let row = ReportRow { voucher, redeemed_in, price, confirmed, paid, refunded, redeemed };
            Ok((Position { rank: branch, id: voucher_id }, row))
        };
        Ok(page.fill(rows.map(read).collect::<Result<_>>()?))
    }
}
