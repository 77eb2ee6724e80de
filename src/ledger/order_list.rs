//! Pages of orders, from `orders` and `rejected_orders` together.

use super::{
    Ledger,
    order_rows::{OrderRow, RejectedRow, read_all},
};
use crate::{
    domain::{
        clock::{from_micros, storable},
        order::{Order, OrderFilter, Status},
        page::{Page, PageRequest, Position},
    },
    mysql::prelude::*,
};

/// The part of the query that both tables share. Their columns have the same names but not the same types.
macro_rules! page_of {
    ($table:ident, $filter:expr, $page:expr) => {{
        let mut query = $table::table.limit($page.limit()).into_boxed();
        if let Some(voucher) = $filter.voucher {
            query = query.filter($table::voucher_id.eq(voucher.0));
        }
        if let Some(buyer) = &$filter.buyer {
            query = query.filter($table::buyer_id.eq(buyer.as_bytes()));
        }
        match $filter.updated_since {
            Some(since) => {
                query = query.filter($table::updated_at.ge(storable(since).naive_utc()));
                if let Some(after) = $page.after {
                    let time = storable(from_micros(after.rank)).naive_utc();
                    query = query.filter(
                        $table::updated_at.ge(time).and($table::updated_at.gt(time).or($table::id.gt(after.id))),
                    );
                }
                query.order(($table::updated_at, $table::id))
            }
            None => {
                query.filter($table::id.lt($page.after.map_or(i64::MAX, |after| after.id))).order($table::id.desc())
            }
        }
    }};
}

impl Ledger {
    pub async fn list_orders(&self, filter: &OrderFilter, page: PageRequest) -> Result<Page<Order>> {
        let mut session = self.mysql.read().await?;
        let mut query = page_of!(orders, filter, page);
        if let Some(statuses) = &filter.statuses {
            let names: std::collections::BTreeSet<&str> = statuses.iter().map(Into::into).collect();
            query = query.filter(orders::status.eq_any(names));
        }
        if let Some(reference) = &filter.payment_reference {
            query = query.filter(orders::payment_reference.eq(reference.as_bytes()));
        }
        let mut found = read_all(session.run(|db| query.load::<OrderRow>(db)).await?)?;

        let wants_rejected = filter.statuses.as_ref().is_some_and(|statuses| statuses.contains(&Status::Rejected));
        if wants_rejected && filter.payment_reference.is_none() {
            let query = page_of!(rejected_orders, filter, page);
            found.extend(read_all(session.run(|db| query.load::<RejectedRow>(db)).await?)?);
        }

        let by_change = filter.updated_since.is_some();
        let rank = |order: &Order| if by_change { order.updated_at.timestamp_micros() } else { 0 };
        let mut items: Vec<_> =
            found.into_iter().map(|order| (Position { rank: rank(&order), id: order.id.0 }, order)).collect();
        items.sort_by(|(a, _), (b, _)| if by_change { a.cmp(b) } else { b.cmp(a) });
        Ok(page.fill(items))
    }
}
