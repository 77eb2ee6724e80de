//! A filter of vouchers as SQL, about a table that is called `item`.

use super::conditions::{all_of, is_within, name_holds};
use crate::{
    domain::{
        catalogue::voucher_list::{VoucherFilter, VoucherOrder},
        clock::Time,
        rights::Shops,
        sale::State,
    },
    mysql::literals::{list, time},
};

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
}

impl Conditions {
    pub fn of(filter: &VoucherFilter, now: Time) -> Self {
        let VoucherFilter { shop, shop_type, near, has_sale, current, states, title, listed, order, .. } = filter;
        let needs_sale = *has_sale == Some(true)
            || current.is_some()
            || states.is_some()
            || matches!(order, VoucherOrder::BeginsAt | VoucherOrder::EndsAt);
        let (table, id, columns) = match needs_sale {
            true => ("sales", "voucher_id", "voucher_id, shop_id, listed, begins_at, ends_at, standing"),
            false => ("vouchers", "id", "id, shop_id, listed"),
        };
        let joins = [
            (shop_type.is_some() || near.is_some()).then(|| " JOIN shops ON shops.id = item.shop_id".into()),
            title.as_ref().map(|_| format!(" JOIN vouchers AS named ON named.id = item.{id}")),
        ];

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
        let exhausted = match &filter.exhausted[..] {
            [] => "FALSE".into(),
            sales => format!("voucher_id IN ({})", list(sales)),
        };
        let is_empty = format!("({exhausted} OR IF(standing = 'IN_WAVES', ({between_waves}), FALSE))");
        let is_in = |state: &State| match state {
            State::Upcoming => format!("begins_at > {now} AND {is_current}"),
            State::Ended => has_ended.clone(),
            State::Paused => format!("{is_running} AND standing = 'PAUSED'"),
            State::SoldOut => format!(
                "{is_running} AND standing IN ('OPEN', 'IN_WAVES', 'SOLD_OUT') AND (standing = 'SOLD_OUT' OR {is_empty})"
            ),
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
            shop.map(|shop| format!("item.shop_id = {shop}")),
            shop_type.map(|shop_type| format!("type_id = {shop_type}")),
            near.map(is_within),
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
        Self { table, id, columns, joins: joins.into_iter().flatten().collect(), all, of_state, start }
    }
}
