//! The essence of an input: a canonical text whose digest is stored with an idempotency key. The digest tells a true
//! repeat from different input under the same key.
//!
//! A key outlives the release that stored it. So a field is in the text only where it differs from its default, and
//! input that does not use a new field keeps its digest. The `always` lists name the fields that past releases have
//! included whatever their value. Those lists must never change.

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    shop::{ShopDetails, ShopTypeDetails},
    voucher::NewVoucher,
};

/// The input as JSON, with only the fields that differ from their default or are named in `always`.
fn differing<T: Default + Serialize>(input: &T, always: &[&str]) -> Value {
    let (mut fields, defaults) = (json!(input), json!(T::default()));
    if let Value::Object(fields) = &mut fields {
        fields.retain(|name, value| always.contains(&&**name) || defaults[name] != *value);
    }
    fields
}

fn without_nulls(value: Value) -> Value {
    let Value::Object(members) = value else { return value };
    members.into_iter().filter(|(_, it)| !it.is_null()).map(|(name, it)| (name, without_nulls(it))).collect()
}

impl ShopTypeDetails {
    pub fn essence(&self) -> String {
        differing(self, &["name", "icon", "position"]).to_string()
    }
}

impl ShopDetails {
    pub fn essence(&self) -> String {
        let always =
            ["name", "address", "shop_type", "area", "location", "images", "open_hours", "average_price", "rating"];
        differing(self, &always).to_string()
    }
}

impl NewVoucher {
    pub fn essence(&self) -> String {
        let details = differing(&self.details, &["shop", "title", "price", "value", "validity", "listed"]);
        let sale = self.sale.as_ref().map(|sale| differing(sale, &["stock", "begins_at", "ends_at", "waiting_list"]));
        let mut essence = without_nulls(json!({ "details": details, "sale": sale }));
        essence.sort_all_objects();
        essence.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::sale::input::NewSale;

    #[test]
    fn input_that_uses_no_new_field_has_the_text_that_the_releases_stored() {
        let voucher = NewVoucher { details: Default::default(), sale: Some(NewSale::default()), idempotency_key: None };
        let (money, time) = (r#"{"amount":"0","currency":""}"#, r#""1970-01-01T00:00:00Z""#);
        let details =
            format!(r#"{{"listed":false,"price":{money},"shop":0,"title":"","validity":{{}},"value":{money}}}"#);
        let sale = format!(r#"{{"begins_at":{time},"ends_at":{time},"stock":0,"waiting_list":false}}"#);
        assert_eq!(voucher.essence(), format!(r#"{{"details":{details},"sale":{sale}}}"#));
        assert_eq!(ShopTypeDetails::default().essence(), r#"{"icon":null,"name":"","position":0}"#);
    }
}
