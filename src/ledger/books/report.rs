//! The report: how many of each voucher's orders were confirmed, paid, used and refunded in a period.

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
        orders::{
            holdings::Holdings,
            journal::{IS_DATED_UNDO, IS_REFUND, refunded_since},
            order_conditions::{by_status, in_journal},
        },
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
    /// The shop whose scans this row counts, in a report by redeeming shop. It is 0 in every other row.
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
    /// The sum of the refunds.
    #[diesel(sql_type = Text)]
    returned: String,
    /// The price of one order.
    #[diesel(sql_type = Text)]
    amount: String,
    #[diesel(sql_type = Text)]
    currency: String,
}

impl Ledger {
    /// A page of the vouchers whose orders had anything happen in the period, newest first. With `shop`, it covers that
    /// shop's vouchers, and of other shops' vouchers only the scans that were made at that shop.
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
        // Builds the subquery for one figure. If the figure counts scans, `place` is the column with a scan's shop.
        let count = |figure: &str, sum: &str, tables: &str, place: Option<&str>, condition: String| {
            let wanted = match (&scanned, place) {
                (Some((taken, shop)), Some(place)) => {
                    format!("({own} OR voucher_id IN ({taken}) AND {place} = {shop})")
                }
                _ => own.clone(),
            };
            format!(
                "SELECT voucher_id, {} AS branch, '{figure}' AS figure, {sum} AS n FROM {tables}
                 WHERE voucher_id <= {id} AND {wanted} AND {condition} GROUP BY voucher_id, branch",
                place.filter(|_| by_redeeming_shop).unwrap_or("0")
            )
        };
        // `updated_at` tells when an order got its status: nothing changes a REFUNDED order, and only a refund changes
        // one that stays REDEEMED. The orders with such a refund are `moved`, and are counted by `redeemed_at`.
        let became = |status| format!("status = '{status}' AND {}", during("updated_at", &period));
        let (moved, by_status) = (refunded_since(period.start), by_status(shop.is_some()));
        let scans =
            |tables: &str, condition| count("redeemed", "COUNT(*)", tables, Some("redeemed_shop_id"), condition);
        // An undone scan still counts 1 in the period of the scan, and -1 in the period of the undo.
        let facts = "order_journal STRAIGHT_JOIN orders ON id = order_id";
        let undone = |sum, column| {
            count(
                "redeemed",
                sum,
                facts,
                Some("scanned_in"),
                format!("{IS_DATED_UNDO} AND {}", during(column, &period)),
            )
        };
        let refunds = format!("{IS_REFUND} AND {}", during("happened_at", &period));
        let counts = [
            count("confirmed", "COUNT(*)", "orders", None, during("confirmed_at", &period)),
            count("paid", "COUNT(*)", "orders", None, during("paid_at", &period)),
            count("refunded", "COUNT(*)", &by_status, None, became("REFUNDED")),
            count("returned", "SUM(order_journal.amount)", facts, None, refunds),
            scans(&by_status, format!("{} AND id NOT IN ({moved})", became("REDEEMED"))),
            scans(&in_journal(&moved).tables, during("redeemed_at", &period)),
            undone("COUNT(*)", "scanned_at"),
            undone("-COUNT(*)", "happened_at"),
        ];
        let sum = |figure| format!("CAST(SUM(IF(figure = '{figure}', n, 0)) AS SIGNED) AS {figure}");
        let counted = format!(
            "SELECT voucher_id, branch, {}, CAST(SUM(IF(figure = 'returned', n, 0)) AS CHAR) AS returned
             FROM ({}) AS counts WHERE voucher_id < {id} OR branch > {rank}
             GROUP BY voucher_id, branch ORDER BY voucher_id DESC, branch LIMIT {}",
            ["confirmed", "paid", "refunded", "redeemed"].map(sum).join(", "),
            counts.join(" UNION ALL "),
            page.limit()
        );
        // All of a voucher's orders have one price, so any of them tells it. A sum would read every row, and not just
        // an index.
        let query = format!(
            "SELECT counted.*, CAST(amount AS CHAR) AS amount, currency FROM ({counted}) AS counted STRAIGHT_JOIN orders
             ON orders.id = (SELECT own.id FROM orders AS own FORCE INDEX (orders_by_voucher) WHERE own.voucher_id = counted.voucher_id LIMIT 1)
             ORDER BY counted.voucher_id DESC, branch"
        );
        let rows = session.run(|db| diesel::sql_query(query).load::<Row>(db)).await?.into_iter();
        let read = |Row { voucher_id, branch, confirmed, paid, refunded, redeemed, returned, amount, currency }| {
            let (voucher, redeemed_in) = (VoucherId(voucher_id), (branch > 0).then_some(ShopId(branch)));
            let price = Money::stored(&amount, currency)?;
            let returned = price.with_amount(returned.parse().map_err(Error::internal)?);
            let row = ReportRow { voucher, redeemed_in, price, confirmed, paid, refunded, redeemed, returned };
            Ok((Position { rank: branch, id: voucher_id }, row))
        };
        Ok(page.fill(rows.map(read).collect::<Result<_>>()?))
    }
}
