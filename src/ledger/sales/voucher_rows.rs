//! Converts between a `Voucher` and its row of `vouchers`.

use std::sync::Arc;

use chrono::NaiveDateTime;
use serde::{Serialize, de::DeserializeOwned};

use super::sale_rows::SaleRow;
use crate::{
    domain::{
        catalogue::{
            offer::{Offer, Validity},
            text::fold,
            voucher::{Voucher, VoucherDetails},
        },
        ids::{ShopId, VoucherId},
        money::Money,
        sale::Sale,
    },
    mysql::prelude::*,
};

#[derive(Queryable, Insertable, AsChangeset)]
#[diesel(table_name = vouchers, treat_none_as_default_value = false, treat_none_as_null = true)]
pub struct VoucherRow {
    id: i64,
    shop_id: i64,
    title: String,
    subtitle: Option<String>,
    rules: Option<String>,
    price: String,
    value: String,
    currency: String,
    listed: bool,
    usable_from: Option<NaiveDateTime>,
    usable_until: Option<NaiveDateTime>,
    usable_days: Option<i32>,
    /// The title after `fold`, which is what a search by title compares.
    search_name: Vec<u8>,
    also_at: Option<String>,
    blocked: bool,
    extensions: Option<String>,
    images: Option<String>,
}

type Joined = (VoucherRow, Option<SaleRow>);

pub fn read_all(rows: Vec<Joined>) -> Result<Vec<Arc<Voucher>>> {
    rows.into_iter().map(|(row, sale)| row.read(sale.map(Sale::try_from).transpose()?).map(Arc::new)).collect()
}

/// A list is stored as JSON, and as NULL if it is empty.
fn write_list(items: &[impl Serialize]) -> Option<String> {
    (!items.is_empty()).then(|| serde_json::json!(items).to_string())
}

fn read_list<T: DeserializeOwned>(json: Option<String>) -> Result<Vec<T>> {
    json.as_deref().map_or(Ok(Vec::new()), serde_json::from_str).map_err(Error::internal)
}

impl VoucherRow {
    pub fn read(self, sale: Option<Sale>) -> Result<Voucher> {
        let [from, until] = [self.usable_from, self.usable_until].map(|time| time.map(|time| time.and_utc()));
        let offer = Offer {
            title: self.title,
            subtitle: self.subtitle,
            rules: self.rules,
            price: Money::stored(&self.price, self.currency.clone())?,
            value: Money::stored(&self.value, self.currency)?,
            validity: Validity { from, until, days: self.usable_days },
        };
        let (also_at, images, extensions) =
            (read_list(self.also_at)?, read_list(self.images)?, read_list(self.extensions)?);
        let details = VoucherDetails { shop: ShopId(self.shop_id), also_at, images, offer, listed: self.listed };
        Ok(Voucher { id: VoucherId(self.id), details, blocked: self.blocked, extensions, sale })
    }
}

impl From<&Voucher> for VoucherRow {
    fn from(voucher: &Voucher) -> Self {
        let Offer { title, subtitle, rules, price, value, validity } = voucher.details.offer.clone();
        Self {
            id: voucher.id.0,
            shop_id: voucher.details.shop.0,
            also_at: write_list(&voucher.details.also_at),
            images: write_list(&voucher.details.images),
            search_name: fold(&title).into(),
            title,
            subtitle,
            rules,
            price: price.amount.to_string(),
            value: value.amount.to_string(),
            currency: value.currency,
            listed: voucher.details.listed,
            blocked: voucher.blocked,
            extensions: write_list(&voucher.extensions),
            usable_from: validity.from.map(|time| time.naive_utc()),
            usable_until: validity.until.map(|time| time.naive_utc()),
            usable_days: validity.days,
        }
    }
}
