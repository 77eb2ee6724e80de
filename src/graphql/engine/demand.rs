//! What a request asks of the server, read from its fields before it runs.

use async_graphql::{InputType, Value};

use super::names;
use crate::graphql::schema::catalogue::voucher_list::VoucherOrder;

/// The largest `near` radius that does not count as a search. A wider circle can hold most of the shops.
const NARROW_RADIUS_METERS: i64 = 20_000;

/// Counts of what an operation asks for. They decide its lane, its rate limit and the charge for its searches.
#[derive(Default)]
pub struct Demand {
    /// All the fields that the operation selects, at any depth.
    pub fields: u64,
    /// Root fields that are `seckill` or `joinLine`.
    pub purchases: usize,
    /// Root fields that change a shop, a voucher or a sale, and so may stop a sale.
    pub controls: usize,
    /// All other root fields but `__typename`.
    pub other_roots: usize,
    /// Lists that may read every shop.
    pub shop_searches: u64,
    /// Lists that may read every voucher.
    pub voucher_searches: u64,
    /// Filtered or sorted lists of vouchers that can use an index, and so are charged less.
    pub keyed_searches: u64,
}

impl Demand {
    /// Notes a root field, whose `filter` and `order` are null if it has none.
    pub fn add(&mut self, field: &str, filter: &Value, order: &Value) {
        let is_given = |name| member(filter, name).is_some();
        match field {
            names::SECKILL | names::JOIN_LINE => self.purchases += 1,
            names::UPDATE_SHOP | names::UPDATE_SALE | names::UPDATE_VOUCHER | names::CANCEL_SALE => self.controls += 1,
            "__typename" => {}
            _ => self.other_roots += 1,
        }
        match field {
            names::SHOPS => {
                let radius = member(filter, names::NEAR).and_then(|near| member(near, names::WITHIN_METERS));
                let is_wide =
                    matches!(radius, Some(Value::Number(meters)) if meters.as_i64() > Some(NARROW_RADIUS_METERS));
                self.shop_searches += u64::from(is_wide || (is_given(names::NAME) && !is_given(names::NEAR)));
            }
            names::VOUCHERS if is_given(names::SHOP_ID) || is_given(names::IDS) => {}
            names::VOUCHERS if is_given(names::TITLE) => self.voucher_searches += 1,
            names::VOUCHERS => {
                let is_filtered =
                    matches!(filter, Value::Object(members) if members.values().any(|it| *it != Value::Null));
                let is_newest_first = InputType::parse(Some(order.clone()))
                    .ok()
                    .is_none_or(|it: VoucherOrder| it == VoucherOrder::Newest);
                self.keyed_searches += u64::from(is_filtered || !is_newest_first);
            }
            _ => {}
        }
    }
}

fn member<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let Value::Object(members) = object else { return None };
    members.get(name).filter(|value| **value != Value::Null)
}
