//! Reads pages of vouchers.
//!
//! If most vouchers match, the quickest way to fill a page is to walk the index that gives the sort order. If few
//! match, it is quicker to find them all and sort them. MySQL guesses badly which is the case. So a search first tries
//! short walks, and sorts all the matches only if those do not fill the page.

use std::collections::HashMap;

use diesel::sql_types::{BigInt, Nullable};

use super::{
    Catalogue, branches,
    conditions::{all_of, is_within},
    voucher_conditions::Conditions,
    vouchers::read_by_id,
};
use crate::{
    domain::{
        catalogue::{
            place::Circle,
            voucher_list::{Listed, VoucherFilter, VoucherOrder},
        },
        clock::from_micros,
        ids::VoucherId,
        page::{MOST_COUNTED, Page, PageRequest, Position},
    },
    mysql::{literals::time, prelude::*},
};

/// How many rows the first and the second walk read.
const WALKS_ROWS: [u64; 2] = [250, 4000];
/// With more sales than this in the wanted states, a further walk reads only sales in those states. States come in long
/// runs, such as all the sales that have ended, and skipping a run then costs less than sorting the matches.
const TOO_MANY_TO_SORT: u64 = 12_000;
/// The circles that a search by distance tries in turn, in meters beyond the last voucher of the page before.
const RINGS_METERS: [f64; 7] = [250.0, 1e3, 4e3, 16e3, 64e3, 256e3, 1024e3];

#[derive(QueryableByName)]
struct Row {
    /// The value that the page is sorted by: a time, a distance, or the negated id.
    #[diesel(sql_type = BigInt)]
    place: i64,
    #[diesel(sql_type = BigInt)]
    id: i64,
    #[diesel(sql_type = Nullable<BigInt>)]
    millimeters: Option<i64>,
}

/// The queries to try in turn, until one fills the page. Each finds a beginning of the page, and the last finds all of
/// it.
///
/// No row past `last_place` is wanted, since other parts of the filter have filled the page up to there. `vouchers` is
/// about how many vouchers there are.
fn queries(
    filter: &VoucherFilter,
    conditions: Conditions,
    page: PageRequest,
    last_place: Option<i64>,
    vouchers: u64,
) -> Vec<String> {
    let Conditions { table, id, columns, joins, all, of_state, start, millimeters, is_of_chains, is_of_waves } =
        conditions;
    // A size of 0 turns the short tries off. A chain's shops must all be read to find the nearest, so nothing is saved
    // there, and a filter with ids is quick anyway.
    let vouchers = if is_of_chains || filter.ids.is_some() { 0 } else { vouchers };
    let follows = |rank: &str, last: String, after: Position| {
        format!("{rank} > {last} OR {rank} = {last} AND item.{id} > {}", after.id)
    };
    let along = |key| format!("{table} AS item FORCE INDEX ({key})");
    let by_time = |column: &str, source: String, id: &str| {
        let after = page.after.map(|after| follows(column, time(from_micros(after.rank)), after));
        let range = all_of([after, last_place.map(|last| format!("{column} <= {}", time(from_micros(last))))]);
        (
            format!("TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {column})"),
            Some(range),
            Some((source, format!("{column}, {id}"))),
        )
    };
    let (place, after, walk) = match filter.order {
        VoucherOrder::Newest => {
            let after = page.after.map(|after| format!("item.{id} < {}", after.id));
            (format!("-item.{id}"), after, Some((along("PRIMARY"), format!("{id} DESC"))))
        }
        VoucherOrder::NextUnitsAt if is_of_waves => {
            let source = "sale_waves FORCE INDEX (waves_by_time) STRAIGHT_JOIN sales AS item ON voucher_id = sale_id";
            by_time("comes_at", source.into(), "sale_id")
        }
        VoucherOrder::BeginsAt | VoucherOrder::NextUnitsAt => by_time("begins_at", along("sales_by_beginning"), id),
        VoucherOrder::EndsAt => by_time("ends_at", along("sales_by_end"), id),
        VoucherOrder::Distance => {
            (millimeters.clone(), page.after.map(|after| follows(&millimeters, after.rank.to_string(), after)), None)
        }
    };
    // `place` is an expression and not a column, so that MySQL cannot choose to walk a whole index to sort by it.
    let select = |items: &str, joins: &str, reach: Option<String>| {
        format!(
            "SELECT {place} AS place, item.{id} AS id, {millimeters} AS millimeters FROM {items} AS item{joins}
             WHERE {} ORDER BY 1, 2 LIMIT {}",
            all_of([Some(all.clone()), after.clone(), reach]),
            page.limit()
        )
    };

    let mut queries = Vec::new();
    if let Some((source, order)) = walk {
        let walk = |rows, only: Option<String>| {
            let from = all_of([start.clone(), after.clone(), only]);
            let items = format!("(SELECT {columns} FROM {source} WHERE {from} ORDER BY {order} LIMIT {rows})");
            select(&items, &joins.replace("JOIN", "STRAIGHT_JOIN"), None)
        };
        queries.extend(WALKS_ROWS.into_iter().filter(|rows| *rows < vouchers).map(|rows| walk(rows, None)));
        queries.extend(of_state.filter(|_| TOO_MANY_TO_SORT < vouchers).map(|of_state| {
            let are_many =
                format!("(SELECT 1 FROM sales AS item WHERE {of_state} LIMIT {TOO_MANY_TO_SORT}, 1) IS NOT NULL");
            walk(WALKS_ROWS[1] / 2, Some(format!("{are_many} AND {of_state}")))
        }));
    } else if let Some(near) = filter.near.filter(|_| WALKS_ROWS[0] < vouchers) {
        let passed = page.after.map_or(0.0, |after| after.rank.max(0) as f64 / 1000.0);
        let rings = RINGS_METERS.iter().map(|width| passed + width).take_while(|radius| *radius < near.radius_meters);
        queries.extend(
            rings.map(|radius_meters| select(table, &joins, Some(is_within(Circle { radius_meters, ..near })))),
        );
    }
    queries.push(select(table, &joins, None));
    queries
}

impl Catalogue {
    pub async fn vouchers(&self, filter: &VoucherFilter, page: PageRequest) -> Result<Page<Listed>> {
        let mut session = self.mysql.reserved_for(Purpose::Search).read().await?;
        let mut rows: Vec<Row> = Vec::new();
        for conditions in Conditions::of(filter, self.clock.now()) {
            let mut found = Vec::new();
            let last_place = rows.get(page.first).map(|row| row.place);
            for query in queries(filter, conditions, page, last_place, self.sizes().vouchers) {
                found = session.run(|db| diesel::sql_query(query).load(db)).await?;
                if found.len() > page.first {
                    break;
                }
            }
            rows.append(&mut found);
            rows.sort_by_key(|row| (row.place, row.id));
        }
        let position = |row: &Row| match filter.order {
            VoucherOrder::Newest => Position::by_id(row.id),
            _ => Position { rank: row.place, id: row.id },
        };
        let Page { items, has_next, has_previous } =
            page.fill(rows.iter().map(|row| (position(row), row.millimeters)).collect());
        let vouchers = read_by_id(&mut session, &Vec::from_iter(items.iter().map(|(it, _)| VoucherId(it.id)))).await?;
        let nearest = match filter.near {
            Some(near) => branches::nearest(&mut session, vouchers.iter().flatten(), near.centre).await?,
            None => HashMap::new(),
        };
        let items = items.into_iter().zip(vouchers).filter_map(|((position, millimeters), voucher)| {
            // The voucher may have been unlisted between the search and this read.
            let voucher = voucher.filter(|it| it.details.is_visible(|| filter.unlisted_of.clone()))?;
            let shop = nearest.get(&voucher.id).copied().unwrap_or(voucher.details.shop);
            Some((position, Listed { voucher, nearest: millimeters.map(|millimeters| (shop, millimeters)) }))
        });
        Ok(Page { items: items.collect(), has_next, has_previous })
    }

    pub async fn count_vouchers(&self, filter: &VoucherFilter) -> Result<i64> {
        let mut total = 0;
        for Conditions { table, joins, all, .. } in Conditions::of(filter, self.clock.now()) {
            total += self.count(&format!("{table} AS item{joins}"), &all).await?;
        }
        Ok(total.min(MOST_COUNTED as i64))
    }
}
