//! Reads pages of orders, from `orders` and `rejected_orders` together.
//!
//! Each query names its index. Left to itself, MySQL picks the index that gives the sort order, and may read all of it
//! to find a few matches. There are two ways to fill a page. A **walk** reads the newest orders by id and keeps the
//! matches, which is quick if they are common. Otherwise all the matches are found by another index, and sorted.

use diesel::{dsl::sql, sql_types::Bool};

use super::{
    order_conditions::{Conditions, Source, by_status, indexed, of_some, of_these},
    order_rows::{OrderRow, RejectedRow, read_all},
};
use crate::{
    domain::{
        clock::{Time, from_micros},
        ids::OrderId,
        order::{Order, OrderFilter},
        page::{Page, PageRequest, Position},
    },
    ledger::Ledger,
    mysql::{
        literals::{list, time},
        prelude::*,
    },
};

/// How many of the newest orders a first walk reads. If they fill the page, no further search is needed.
const SHORT_WALK: i64 = 1000;
/// The most orders of the wanted statuses that are sorted. With more, it costs less to walk on until the page is full.
const MOST_SORTED: i64 = 30_000;
/// How many rows can be read in the time that a page may take. A period with more orders than this counts as busy.
const FEW: i64 = 8000;
/// The most index ranges, for each status, that a page is merged from. With more vouchers than this, several share a
/// range and are sorted.
const MOST_PARTS: usize = 100;

impl Ledger {
    pub async fn list_orders(&self, filter: &OrderFilter, page: PageRequest) -> Result<Page<Order>> {
        let mut session = self.mysql.read().await?;
        let parts = Conditions::of(filter, self.clock.now(), &mut session).await?;
        let mut search = Search::new(filter, &parts, page, session);
        let mut found = Vec::new();
        if !parts.statuses.is_empty() {
            found = search.own().await?;
            found.extend(search.gather(&parts.at_branches, "TRUE").await?);
        }
        if let Some(of_rejected) = &parts.of_rejected {
            let query = rejected_orders::table.filter(sql::<Bool>(&format!("{of_rejected} AND {}", search.after)));
            let query = query.order(sql::<Bool>(search.order)).limit(page.limit());
            found.extend(read_all(search.session.run(|db| query.load::<RejectedRow>(db)).await?)?);
        }

        let by_change = filter.updated_since.is_some();
        let rank = |order: &Order| if by_change { order.updated_at.timestamp_micros() } else { 0 };
        let mut items: Vec<_> =
            found.into_iter().map(|order| (Position { rank: rank(&order), id: order.id.0 }, order)).collect();
        items.sort_by(|(a, _), (b, _)| if by_change { a.cmp(b) } else { b.cmp(a) });
        Ok(page.fill(items))
    }
}

/// The search for one page of orders.
struct Search<'a> {
    session: Session,
    filter: &'a OrderFilter,
    parts: &'a Conditions,
    of_vouchers: &'a str,
    of_statuses: &'a str,
    /// The sources through which a walk reads the wanted vouchers' orders.
    by_id: Vec<Source>,
    /// The SQL condition that an order comes after the page's cursor.
    after: String,
    /// What follows ORDER BY.
    order: &'static str,
    page: PageRequest,
}

impl<'a> Search<'a> {
    fn new(filter: &'a OrderFilter, parts: &'a Conditions, page: PageRequest, session: Session) -> Self {
        let after = page.after.map_or("TRUE".into(), |Position { rank, id }| match filter.updated_since {
            Some(_) => format!("updated_at >= {0} AND (updated_at > {0} OR id > {id})", time(from_micros(rank))),
            None => format!("id < {id}"),
        });
        let order = if filter.updated_since.is_some() { "updated_at, id" } else { "id DESC" };
        let [of_vouchers, of_statuses] =
            [&parts.of_vouchers, &parts.of_statuses].map(|it| it.as_deref().unwrap_or("TRUE"));
        let by_id = parts.by_id.clone().unwrap_or_else(|| vec![of_some(&parts.vouchers)]);
        Self { session, filter, parts, of_vouchers, of_statuses, by_id, after, order, page }
    }

    /// Finds a page of the wanted vouchers' orders, by the index that suits the filter. It may return more than a page.
    async fn own(&mut self) -> Result<Vec<Order>> {
        let (parts, by_status) = (self.parts, by_status(self.parts.of_vouchers.is_some()));
        let tables = match self.filter {
            OrderFilter { payment_reference: Some(_), .. } => {
                return self.gather(&parts.by_reference, &parts.of_own()).await;
            }
            OrderFilter { buyer: Some(_), .. } => indexed("one_order_per_number"),
            OrderFilter { updated_since: Some(_), .. }
                if parts.of_statuses.is_none() && parts.of_vouchers.is_none() =>
            {
                indexed("orders_by_change")
            }
            OrderFilter { updated_since: Some(_), .. } => return self.by_change(by_status).await,
            OrderFilter { period: Some(period), .. } => return self.in_period(period.end, by_status).await,
            _ if parts.of_statuses.is_none() => return self.read_by_id().await,
            _ => return self.of_statuses(by_status).await,
        };
        self.read_from(tables).await
    }

    /// Finds a page for `updatedSince`. The index is sorted by time of change only within each voucher and status, so
    /// the page is merged from several ranges. A client that polls often has few changes ahead, and those are simply
    /// sorted.
    async fn by_change(&mut self, tables: String) -> Result<Vec<Order>> {
        let parts = self.parts;
        let of_statuses = format!("status IN ({})", list(&parts.statuses));
        let ahead = format!("{} AND {of_statuses} AND {} AND {}", self.of_vouchers, parts.common, self.after);
        let mut groups = vec![self.of_vouchers.to_owned()];
        if parts.vouchers.len() > 1 && self.has_more_than(SHORT_WALK, &tables, &ahead).await? {
            groups = parts.vouchers.chunks(parts.vouchers.len().div_ceil(MOST_PARTS)).map(of_these).collect();
        }
        let source = |group, status| Source { tables: tables.clone(), holds: format!("{group} AND status = {status}") };
        let sources = groups.iter().flat_map(|group| parts.statuses.iter().map(move |status| source(group, status)));
        self.gather(&Vec::from_iter(sources), &parts.of_period()).await
    }

    /// Finds a page of orders with certain statuses. It tries a short walk, and then sorts the matches unless they are
    /// many.
    async fn of_statuses(&mut self, by_status: String) -> Result<Vec<Order>> {
        let found = self.walk(OrderId(i64::MAX), SHORT_WALK).await?;
        if found.len() > self.page.first {
            return Ok(found);
        }
        let wanted = format!("{} AND {}", self.of_vouchers, self.of_statuses);
        let is_common = self.has_more_than(MOST_SORTED, &by_status, &wanted).await?;
        if is_common { self.read_by_id().await } else { self.read_from(by_status).await }
    }

    /// Finds a page of a period's orders, which no index has sorted by id. In a busy period they lie close together, so
    /// a walk finds them. A quiet period has few, so they are sorted.
    async fn in_period(&mut self, until: Time, by_status: String) -> Result<Vec<Order>> {
        let (parts, of_vouchers) = (self.parts, self.of_vouchers);
        let mut is_busy = false;
        for Source { tables, holds } in &parts.in_period {
            is_busy = is_busy || self.has_more_than(FEW, tables, holds).await?;
        }
        if is_busy {
            // An order that was made after the period cannot count in it, so the walk starts at the period's end.
            let end = OrderId::first_at(until);
            for length in [SHORT_WALK, FEW] {
                let (found, ahead) = (self.walk(end, length).await?, self.ahead(&self.by_id, end, length + 1));
                if found.len() > self.page.first || !self.has_more_than(length, &ahead, "TRUE").await? {
                    return Ok(found);
                }
            }
            let wanted = format!("{of_vouchers} AND {}", self.of_statuses);
            if parts.of_statuses.is_some() && !self.has_more_than(MOST_SORTED, &by_status, &wanted).await? {
                return self.read_from(by_status).await;
            }
        }
        self.gather(&parts.in_period, of_vouchers).await
    }

    /// The SQL for a derived table of the ids that a walk would read: the `length` highest below `end` and past the
    /// cursor.
    fn ahead(&self, sources: &[Source], end: OrderId, length: i64) -> String {
        let walks = sources.iter().map(|Source { tables, holds }| {
            format!(
                "(SELECT id FROM {tables} WHERE {holds} AND {} AND id < {end} ORDER BY id DESC LIMIT {length})",
                self.after
            )
        });
        let walks = Vec::from_iter(walks).join(" UNION ALL ");
        format!("(SELECT id FROM ({walks}) AS walks ORDER BY id DESC LIMIT {length}) AS ahead")
    }

    /// Walks over `length` orders from `end` downwards, and returns the matches. They are the beginning of the page.
    async fn walk(&mut self, end: OrderId, length: i64) -> Result<Vec<Order>> {
        let ahead = match &self.parts.of_statuses {
            // MySQL must sort whichever index it uses here, and the index by status gives it fewer rows to sort.
            Some(statuses) if self.parts.by_id.is_none() => {
                let holds = format!("{} AND {statuses}", self.of_vouchers);
                self.ahead(&[Source { tables: by_status(true), holds }], end, length)
            }
            _ => self.ahead(&self.by_id, end, length),
        };
        let walked = format!("(SELECT id AS newest FROM {ahead}) AS walked");
        self.read_from(format!("{walked} STRAIGHT_JOIN orders FORCE INDEX (PRIMARY) ON id = newest")).await
    }

    async fn read_by_id(&mut self) -> Result<Vec<Order>> {
        self.gather(&self.by_id.clone(), &self.parts.of_own()).await
    }

    async fn has_more_than(&mut self, count: i64, tables: &str, holds: &str) -> Result<bool> {
        let next = format!("(SELECT id FROM {tables} WHERE {holds} LIMIT {count}, 1) IS NOT NULL");
        self.session.run(|db| diesel::select(sql::<Bool>(&next)).get_result(db)).await
    }

    async fn read_from(&mut self, tables: String) -> Result<Vec<Order>> {
        self.gather(&[Source { tables, holds: "TRUE".into() }], &self.parts.of_own()).await
    }

    /// Reads up to a page from each source, of the orders that meet `condition` and the rest of the filter.
    async fn gather(&mut self, sources: &[Source], condition: &str) -> Result<Vec<Order>> {
        if sources.is_empty() {
            return Ok(Vec::new());
        }
        let Self { parts: Conditions { common, .. }, of_statuses, after, order, page, .. } = &self;
        let pages = sources.iter().map(|Source { tables, holds }| {
            format!(
                "(SELECT id FROM {tables} WHERE {holds} AND {condition} AND {common} AND {of_statuses} AND {after}
                  ORDER BY {order} LIMIT {})",
                page.limit()
            )
        });
        let ids = format!("id IN (SELECT id FROM ({}) AS page)", Vec::from_iter(pages).join(" UNION ALL "));
        read_all(self.session.run(|db| orders::table.filter(sql::<Bool>(&ids)).load::<OrderRow>(db)).await?)
    }
}
