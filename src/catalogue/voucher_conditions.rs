//! A filter of vouchers as SQL, about a table that is called `item`.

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

#[derive(Clone)]
pub struct Conditions {
    /// `sales` if every match has one, since its keys hold all that is asked. Otherwise `vouchers`.
    pub table: &'static str,
    pub id: &'static str,
    /// All that the conditions need of it.
    pub columns: &'static str,
    pub joins: String,
    pub all: String,
    /// Those about the state of its sale.
    pub of_state: Option<String>,
    /// Where the matches begin in the order's own key.
    pub start: Option<String>,
    /// From the filter's place.
    pub millimeters: String,
    pub is_of_chains: bool,
    /// Whether each match is joined to its next row of `sale_waves`.
    pub is_of_waves: bool,
}

impl Conditions {
    /// Splits the filter into parts that can each follow one key, and of which no voucher meets two. Chains are a part, so
    /// that other vouchers keep their plain join to a shop. So are the sales that are sorted by a wave.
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

    /// For the sales whose next units come when they begin.
    fn beginning_next(self, sales: &SaleStates) -> Self {
        let all = all_of([
            Some(self.all),
            Some(sales.is_in(State::Upcoming)),
            Some(format!("NOT ({})", sales.has_next_wave())),
        ]);
        Self { all, of_state: None, start: Some(format!("begins_at > {}", time(sales.now))), ..self }
    }

    /// For those whose next units come with a wave.
    fn with_wave_next(self, sales: &SaleStates) -> Self {
        let all = all_of([Some(self.all), Some(sales.is_current()), Some(sales.is_next_wave())]);
        let joins = format!(" JOIN sale_waves AS wave ON wave.sale_id = item.voucher_id{}", self.joins);
        Self { all, joins, of_state: None, start: Some(sales.is_next_wave()), is_of_waves: true, ..self }
    }

    /// For the vouchers that one shop takes.
    fn at_own_shop(mut self, VoucherFilter { shop, shop_type, near, .. }: &VoucherFilter) -> Self {
        let mut own = "item.shop_id";
        if shop_type.is_some() || near.is_some() {
            self.joins.insert_str(0, " JOIN shops ON shops.id = item.shop_id");
            own = "shops.id";
        }
        // In this form, MySQL asks it last.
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

    /// For those that several take. Any of them may meet each field of the filter.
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
