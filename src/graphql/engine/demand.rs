//! What a request asks of the server, read from its fields before it runs.

use async_graphql::Value;

/// A wider circle can hold most of the shops.
const NARROW_RADIUS_METERS: i64 = 20_000;

#[derive(Default)]
pub struct Demand {
    pub purchases: usize,
    /// Changes to a sale or a voucher, which may be stops.
    pub controls: usize,
    pub other_roots: usize,
    /// Lists that may read every shop, or every voucher.
    pub shop_searches: u64,
    pub voucher_searches: u64,
    /// Fields that may count every order, or every event.
    pub counts: u64,
}

impl Demand {
    /// Notes any field, which the answer may hold so many times for the same rows.
    pub fn add_count(&mut self, field: &str, repeats: u64) {
        if matches!(field, "orderCounts" | "timeline" | "salesReport" | "webhooks") {
            self.counts = self.counts.saturating_add(repeats);
        }
    }

    /// Notes a root field, whose `filter` is null if it has none.
    pub fn add(&mut self, field: &str, filter: &Value) {
        let is_given = |name| member(filter, name).is_some();
        match field {
            "seckill" | "joinLine" => self.purchases += 1,
            "updateSale" | "updateVoucher" | "cancelSale" => self.controls += 1,
            "__typename" => {}
            _ => self.other_roots += 1,
        }
        match field {
            "shops" => {
                let radius = member(filter, "near").and_then(|near| member(near, "withinMeters"));
                let is_wide =
                    matches!(radius, Some(Value::Number(meters)) if meters.as_i64() > Some(NARROW_RADIUS_METERS));
                self.shop_searches += u64::from(is_wide || (is_given("name") && !is_given("near")));
            }
            "vouchers" => {
                self.voucher_searches += u64::from(
                    !is_given("shopId") && ["hasSale", "current", "title", "listed"].into_iter().any(is_given),
                )
            }
            _ => {}
        }
    }
}

fn member<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let Value::Object(members) = object else { return None };
    members.get(name).filter(|value| **value != Value::Null)
}
