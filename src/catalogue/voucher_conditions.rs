//! Turns a `VoucherFilter` into pieces of SQL, from which `voucher_search` builds its queries.

use super::{
    conditions::{all_of, distance, is_within, name_holds},
    sale_states::SaleStates,
};
use crate::{
    domain::{
        catalogue::voucher_list::{VoucherFilter, VoucherOrder},
        clock::Time,
        rights::Shops,
        sale::State,
    },
    mysql::literals::{list, time},
};

/// One part of a filter, as SQL. The conditions call their main table `item`.
#[derive(Clone)]
pub struct Conditions {
    /// The main table. It is `sales` if every match must have a sale, since the indexes of `sales` hold all that is
    /// asked. Otherwise it is `vouchers`.
    pub table: &'static str,
    /// The column of `table` that holds the voucher's id.
    pub id: &'static str,
    /// All the columns of `table` that the conditions read.
    pub columns: &'static str,
    pub joins: String,
    /// The whole WHERE clause.
    pub all: String,
    /// The part of `all` that is about the state of the sale.
    pub of_state: Option<String>,
    /// A condition that skips to where the matches begin, in the index that gives the sort order.
    pub start: Option<String>,
    /// The SQL for a voucher's distance from the filter's place. It gives NULL if the filter has no place.
    pub millimeters: String,
    /// Whether this part finds the vouchers that several shops take.
    pub is_of_chains: bool,
    /// Whether each match is joined to its next row of `sale_waves`.
    pub is_of_waves: bool,
}

impl Conditions {
    /// Splits the filter into parts that can each use one index. No voucher matches two parts.
    ///
    /// Vouchers that several shops take are a part of their own, so that the others keep their plain join to one shop.
    /// When sorting by next units, so are the sales whose next units come with a wave.
    pub fn of(filter: &VoucherFilter, now: Time) -> Vec<Self> {
        let (whole, sales) = (Self::anywhere(filter, now), SaleStates { table: "item", now, exhausted: &[] });
        let parts = match filter.order {
            VoucherOrder::NextUnitsAt => vec![whole.clone().beginning_next(&sales), whole.with_wave_next(&sales)],
            _ => vec![whole],
        };
        match filter {
            VoucherFilter { shop: None, shop_type: None, near: None, .. } => parts,
            _ => parts.into_iter().flat_map(|it| [it.clone().at_own_shop(filter), it.at_any_branch(filter)]).collect(),
        }
    }

    /// The conditions for all of the filter except its shop, shop type and place.
    fn anywhere(filter: &VoucherFilter, now: Time) -> Self {
        let VoucherFilter { ids, has_sale, current, states, coming_soon, title, listed, order, exhausted, .. } = filter;
        let needs_sale = *has_sale == Some(true)
            || current.is_some()
            || states.is_some()
            || *coming_soon == Some(true)
            || matches!(order, VoucherOrder::BeginsAt | VoucherOrder::EndsAt | VoucherOrder::NextUnitsAt);
        let (table, id, columns) = match needs_sale {
            true => ("sales", "voucher_id", "voucher_id, shop_id, listed, begins_at, ends_at, standing"),
            false => ("vouchers", "id", "id, shop_id, listed"),
        };
        let sales = SaleStates { table: if needs_sale { "item" } else { "sales" }, now, exhausted };
        let is_in_any = |states: &Vec<State>| {
            states.iter().fold("FALSE".into(), |any, it| format!("{any} OR ({})", sales.is_in(*it)))
        };
        let of_state = [
            current.map(|current| if current { sales.is_current() } else { sales.is_in(State::Ended) }),
            states.as_ref().map(is_in_any),
            coming_soon.filter(|_| needs_sale).map(|wanted| format!("({}) = {wanted}", sales.is_coming_soon())),
        ];
        let of_state = of_state.iter().any(Option::is_some).then(|| all_of(of_state));
        let has_no_sale_that =
            |holds| format!("NOT EXISTS (SELECT 1 FROM sales WHERE voucher_id = item.id AND ({holds}))");
        let all = all_of([
            match &filter.unlisted_of {
                Shops::All => None,
                Shops::Only(shops) => Some(format!("item.listed OR item.shop_id IN ({})", list(shops))),
            },
            ids.as_ref().map(|ids| format!("item.{id} IN ({})", list(ids))),
            listed.map(|listed| format!("item.listed = {listed}")),
            title.as_ref().map(|title| name_holds("named", title)),
            (*has_sale == Some(false))
                .then(|| if needs_sale { "FALSE".into() } else { has_no_sale_that("TRUE".into()) }),
            (*coming_soon == Some(false) && !needs_sale).then(|| has_no_sale_that(sales.is_coming_soon())),
            (*coming_soon == Some(true)).then(|| sales.is_current()),
            of_state.clone(),
        ]);
        let wants_only = |wanted: fn(&State) -> bool| states.as_ref().is_some_and(|states| states.iter().all(wanted));
        let is_current = *current == Some(true) || *coming_soon == Some(true) || wants_only(|it| *it != State::Ended);
        let start = match order {
            VoucherOrder::BeginsAt if wants_only(|it| *it == State::Upcoming) => {
                Some(format!("begins_at > {}", time(now)))
            }
            VoucherOrder::EndsAt if is_current => Some(format!("ends_at > {}", time(now))),
            _ => None,
        };
        let joins =
            title.as_ref().map(|_| format!(" JOIN vouchers AS named ON named.id = item.{id}")).unwrap_or_default();
        let millimeters = "CAST(NULL AS SIGNED)".into();
        Self { table, id, columns, joins, all, of_state, start, millimeters, is_of_chains: false, is_of_waves: false }
    }

    /// Narrows the conditions to the sales whose next units come when they begin.
    fn beginning_next(self, sales: &SaleStates) -> Self {
        let all = all_of([
            Some(self.all),
            Some(sales.is_in(State::Upcoming)),
            Some(format!("NOT ({})", sales.has_next_wave())),
        ]);
        Self { all, of_state: None, start: Some(format!("begins_at > {}", time(sales.now))), ..self }
    }

    /// Narrows the conditions to the sales whose next units come with a wave.
    fn with_wave_next(self, sales: &SaleStates) -> Self {
        let all = all_of([Some(self.all), Some(sales.is_current()), Some(sales.is_next_wave())]);
        let joins = format!(" JOIN sale_waves AS wave ON wave.sale_id = item.voucher_id{}", self.joins);
        Self { all, joins, of_state: None, start: Some(sales.is_next_wave()), is_of_waves: true, ..self }
    }

    /// Narrows the conditions to the vouchers that only one shop takes, and adds the filter's shop, shop type and
    /// place.
    fn at_own_shop(mut self, VoucherFilter { shop, shop_type, near, .. }: &VoucherFilter) -> Self {
        let mut own = "item.shop_id";
        if shop_type.is_some() || near.is_some() {
            self.joins.insert_str(0, " JOIN shops ON shops.id = item.shop_id");
            own = "shops.id";
        }
        // This is a scalar subquery, since MySQL evaluates those after the other conditions.
        let is_no_chain = format!(
            "(SELECT 1 FROM voucher_shops WHERE voucher_shops.voucher_id = item.{} AND shop_id = {own} AND is_current) IS NULL",
            self.id
        );
        let all = all_of([
            Some(self.all),
            shop.map(|shop| format!("item.shop_id = {shop}")),
            shop_type.map(|shop_type| format!("type_id = {shop_type}")),
            near.map(is_within),
            Some(is_no_chain),
        ]);
        Self { all, millimeters: near.map_or(self.millimeters, |near| distance(near.centre)), ..self }
    }

    /// Narrows the conditions to the vouchers that several shops take. The filter's shop, shop type and place may each
    /// be met by a different one of those shops.
    fn at_any_branch(mut self, VoucherFilter { shop, shop_type, near, .. }: &VoucherFilter) -> Self {
        let fields = [
            shop.map(|shop| ("taken", "0".into(), format!("shop_id = {shop}"))),
            shop_type.map(|shop_type| ("typed", "0".into(), format!("type_id = {shop_type}"))),
            near.map(|near| ("near", distance(near.centre), is_within(near))),
        ];
        for (name, distance, condition) in fields.into_iter().flatten() {
            self.joins += &format!(
                " JOIN (SELECT voucher_id AS chain_id, MIN({distance}) AS nearest FROM voucher_shops JOIN shops ON id = shop_id
                        WHERE is_current AND {condition} GROUP BY voucher_id) AS {name} ON {name}.chain_id = item.{}",
                self.id
            );
        }
        Self { millimeters: near.map_or(self.millimeters, |_| "near.nearest".into()), is_of_chains: true, ..self }
    }
}
