//! A filter of vouchers as SQL, about a table that is called `item`.

use super::conditions::{all_of, distance, is_within, name_holds};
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
}

impl Conditions {
    /// No voucher meets two. A filter that asks about shops has one for chains, so that the others keep their plain join.
    pub fn of(filter: &VoucherFilter, now: Time) -> Vec<Self> {
        let anywhere = Self::anywhere(filter, now);
        match filter {
            VoucherFilter { shop: None, shop_type: None, near: None, .. } => vec![anywhere],
            _ => vec![anywhere.clone().at_own_shop(filter), anywhere.at_any_branch(filter)],
        }
    }

    fn anywhere(filter: &VoucherFilter, now: Time) -> Self {
        let VoucherFilter { has_sale, current, states, title, listed, order, .. } = filter;
        let needs_sale = *has_sale == Some(true)
            || current.is_some()
            || states.is_some()
            || matches!(order, VoucherOrder::BeginsAt | VoucherOrder::EndsAt);
        let (table, id, columns) = match needs_sale {
            true => ("sales", "voucher_id", "voucher_id, shop_id, listed, begins_at, ends_at, standing"),
            false => ("vouchers", "id", "id, shop_id, listed"),
        };
        let between_waves = format!(
            "SELECT COALESCE(SUM(units) >= MIN(stock + released - recorded), FALSE) FROM sales AS own,
                 JSON_TABLE(own.waves, '$[*]' COLUMNS (comes BIGINT PATH '$.at', units INT PATH '$.units')) AS wave
             WHERE own.voucher_id = item.voucher_id AND comes > {}",
            now.timestamp_micros()
        );
        let now = time(now);
        let is_current = format!("ends_at > {now} AND standing IN ('OPEN', 'IN_WAVES', 'SOLD_OUT', 'PAUSED')");
        let has_ended = format!("ends_at <= {now} OR standing = 'ENDED'");
        let is_running = format!("begins_at <= {now} AND ends_at > {now}");
        let (exhausted, may_be_empty) = match &filter.exhausted[..] {
            [] => ("FALSE".into(), "'IN_WAVES', 'SOLD_OUT'"),
            sales => (format!("voucher_id IN ({})", list(sales)), "'OPEN', 'IN_WAVES', 'SOLD_OUT'"),
        };
        let is_empty = format!("({exhausted} OR IF(standing = 'IN_WAVES', ({between_waves}), FALSE))");
        let is_in = |state: &State| match state {
            State::Upcoming => format!("begins_at > {now} AND {is_current}"),
            State::Ended => has_ended.clone(),
            State::Paused => format!("{is_running} AND standing = 'PAUSED'"),
            State::SoldOut => {
                format!("{is_running} AND standing IN ({may_be_empty}) AND (standing = 'SOLD_OUT' OR {is_empty})")
            }
            State::Open => format!("{is_running} AND standing IN ('OPEN', 'IN_WAVES') AND NOT {is_empty}"),
        };
        let of_state = [
            current.map(|current| if current { is_current.clone() } else { has_ended.clone() }),
            states
                .as_ref()
                .map(|states| states.iter().fold("FALSE".into(), |any, it| format!("{any} OR ({})", is_in(it)))),
        ];
        let of_state = of_state.iter().any(Option::is_some).then(|| all_of(of_state));
        let all = all_of([
            match &filter.unlisted_of {
                Shops::All => None,
                Shops::Only(shops) => Some(format!("item.listed OR item.shop_id IN ({})", list(shops))),
            },
            listed.map(|listed| format!("item.listed = {listed}")),
            title.as_ref().map(|title| name_holds("named", title)),
            (*has_sale == Some(false)).then(|| match needs_sale {
                true => "FALSE".into(),
                false => "NOT EXISTS (SELECT 1 FROM sales WHERE voucher_id = item.id)".into(),
            }),
            of_state.clone(),
        ]);
        let wants_only = |wanted: fn(&State) -> bool| states.as_ref().is_some_and(|states| states.iter().all(wanted));
        let start = match order {
            VoucherOrder::BeginsAt if wants_only(|it| *it == State::Upcoming) => Some(format!("begins_at > {now}")),
            VoucherOrder::EndsAt if *current == Some(true) || wants_only(|it| *it != State::Ended) => {
                Some(format!("ends_at > {now}"))
            }
            _ => None,
        };
        let joins =
            title.as_ref().map(|_| format!(" JOIN vouchers AS named ON named.id = item.{id}")).unwrap_or_default();
        let millimeters = "CAST(NULL AS SIGNED)".into();
        Self { table, id, columns, joins, all, of_state, start, millimeters, is_of_chains: false }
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
