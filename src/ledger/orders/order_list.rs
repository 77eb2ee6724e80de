//! Pages of orders, from `orders` and `rejected_orders` together.
//!
//! Each page names its index. Left to itself, MySQL walks the index that gives the order, and hopes for matches.

use diesel::{dsl::sql, sql_types::Bool};

use super::{
    order_conditions::Conditions,
    order_rows::{OrderRow, RejectedRow, read_all},
};
use crate::{
    domain::{
        clock::from_micros,
        order::{Order, OrderFilter},
        page::{Page, PageRequest, Position},
    },
    ledger::Ledger,
    mysql::{literals::time, prelude::*},
};

/// A status that fills a page from this many of the newest orders needs no further search.
const NEWEST_ORDERS: i64 = 2000;
/// Sorting more orders of a status than this costs more than walking on by id until they come.
const MOST_SORTED: i64 = 30_000;

impl Ledger {
    pub async fn list_orders(&self, filter: &OrderFilter, page: PageRequest) -> Result<Page<Order>> {
        let mut session = self.mysql.read().await?;
        let search = Search::new(filter, Conditions::of(filter, &mut session).await?, page);
        let mut found = Vec::new();
        for attempt in search.attempts() {
            let ids = match attempt {
                Attempt::Plain(ids) => ids,
                Attempt::ByRarity { is_common, common, rare } => {
                    let is_common = diesel::select(sql::<Bool>(&is_common));
                    if session.run(|db| is_common.get_result(db)).await? { common } else { rare }
                }
            };
            let query = orders::table.filter(sql::<Bool>(&format!("id IN (SELECT id FROM ({ids}) AS page)")));
            found = read_all(session.run(|db| query.load::<OrderRow>(db)).await?)?;
            if found.len() > page.first {
                break;
            }
        }
        if search.parts.wants_rejected {
            let query = rejected_orders::table.filter(sql::<Bool>(&search.conditions));
            let query = query.order(sql::<Bool>(search.order)).limit(page.limit());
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

/// A query for a page's ids.
enum Attempt {
    Plain(String),
    ByRarity { is_common: String, common: String, rare: String },
}

struct Search<'a> {
    filter: &'a OrderFilter,
    parts: Conditions,
    /// All but the status.
    conditions: String,
    order: &'static str,
    limit: i64,
}

impl<'a> Search<'a> {
    fn new(filter: &'a OrderFilter, parts: Conditions, page: PageRequest) -> Self {
        let after = page.after.map_or("TRUE".into(), |Position { rank, id }| match filter.updated_since {
            Some(_) => format!("updated_at >= {0} AND (updated_at > {0} OR id > {id})", time(from_micros(rank))),
            None => format!("id < {id}"),
        });
        let order = if filter.updated_since.is_some() { "updated_at, id" } else { "id DESC" };
        Self { filter, conditions: format!("{} AND {after}", parts.common), parts, order, limit: page.limit() }
    }

    /// One that does not fill the page leaves it to the next.
    fn attempts(&self) -> Vec<Attempt> {
        let Self { filter, conditions, order, limit, parts } = self;
        let Conditions { of_vouchers, statuses, of_statuses: wanted, .. } = parts;
        let select = |index: &str, status: &str| {
            format!(
                "SELECT id FROM orders FORCE INDEX ({index}) WHERE {conditions} AND {status} ORDER BY {order} LIMIT {limit}"
            )
        };
        let (by_id, by_status) = match of_vouchers {
            Some(_) => ("orders_by_voucher", "orders_by_voucher_and_status"),
            None => ("PRIMARY", "orders_by_status"),
        };
        vec![Attempt::Plain(match filter {
            _ if statuses.is_empty() => return Vec::new(),
            OrderFilter { payment_reference: Some(_), .. } => select("one_payment_per_reference", wanted),
            OrderFilter { buyer: Some(_), .. } => select("one_order_per_number", wanted),
            OrderFilter { updated_since: None, statuses: None, .. } => select(by_id, wanted),
            OrderFilter { updated_since: None, .. } => {
                let newest = format!(
                    "SELECT id, status FROM orders FORCE INDEX ({by_id}) WHERE {conditions} ORDER BY id DESC LIMIT {NEWEST_ORDERS}"
                );
                let of_voucher = of_vouchers.as_deref().unwrap_or("TRUE");
                let is_common = format!(
                    "(SELECT id FROM orders FORCE INDEX ({by_status}) WHERE {of_voucher} AND {wanted} LIMIT {MOST_SORTED}, 1) IS NOT NULL"
                );
                return vec![
                    Attempt::Plain(format!(
                        "SELECT id FROM ({newest}) AS newest WHERE {wanted} ORDER BY id DESC LIMIT {limit}"
                    )),
                    Attempt::ByRarity { is_common, common: select(by_id, wanted), rare: select(by_status, wanted) },
                ];
            }
            OrderFilter { statuses: None, .. } if of_vouchers.is_none() => select("orders_by_change", wanted),
            // The index is in the order of change within each status.
            _ => {
                let pages =
                    statuses.iter().map(|status| format!("({})", select(by_status, &format!("status = {status}"))));
                Vec::from_iter(pages).join(" UNION ALL ")
            }
        })]
    }
}
