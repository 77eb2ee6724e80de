//! The rows of `vouchers`.

use std::sync::Arc;

use chrono::NaiveDateTime;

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
    search_name: Vec<u8>,
    also_at: Option<String>,
    blocked: bool,
    extensions: Option<String>,
}

type Joined = (VoucherRow, Option<SaleRow>);

pub fn read_all(rows: Vec<Joined>) -> Result<Vec<Arc<Voucher>>> {
    rows.into_iter().map(|(row, sale)| row.read(sale.map(Sale::try_from).transpose()?).map(Arc::new)).collect()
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
        let also_at = self.also_at.as_deref().map_or(Ok(Vec::new()), serde_json::from_str).map_err(Error::internal)?;
        let details = VoucherDetails { shop: ShopId(self.shop_id), also_at, offer, listed: self.listed };
        let extensions =
            self.extensions.as_deref().map_or(Ok(Vec::new()), serde_json::from_str).map_err(Error::internal)?;
        Ok(Voucher { id: VoucherId(self.id), details, blocked: self.blocked, extensions, sale })
    }
}

impl From<&Voucher> for VoucherRow {
    fn from(voucher: &Voucher) -> Self {
        let Offer { title, subtitle, rules, price, value, validity } = voucher.details.offer.clone();
        Self {
            id: voucher.id.0,
            shop_id: voucher.details.shop.0,
            also_at: Some(&voucher.details.also_at)
                .filter(|it| !it.is_empty())
                .map(|it| serde_json::json!(it).to_string()),
            search_name: fold(&title).into(),
            title,
            subtitle,
            rules,
            price: price.amount.to_string(),
            value: value.amount.to_string(),
            currency: value.currency,
            listed: voucher.details.listed,
            blocked: voucher.blocked,
            extensions: (!voucher.extensions.is_empty()).then(|| serde_json::json!(voucher.extensions).to_string()),
            usable_from: validity.from.map(|time| time.naive_utc()),
            usable_until: validity.until.map(|time| time.naive_utc()),
            usable_days: validity.days,
        }
    }
}
