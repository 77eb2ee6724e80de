//! What SQL cannot do on the way from formats 1 and 2. Nothing else knows what they wrote.
//!
//! It meets the tables as they are at its migration, and so does without `schema`. It is safe to run again.

use anyhow::Result;
use chrono::NaiveDateTime;
use diesel::{
    dsl::sql,
    sql_types::{BigInt, Binary, Bool, Datetime, Integer, Nullable, Text},
};
use diesel_async::{AsyncMysqlConnection, RunQueryDsl, SimpleAsyncConnection};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::domain::{
    catalogue::{
        offer::{Offer, Validity},
        text::fold,
        voucher::{NewVoucher, VoucherDetails},
    },
    ids::ShopId,
    money::Money,
    sale::{audience::Audience, input::NewSale},
};

/// The migration that records it.
pub const VERSION: &str = "20261229000500";
const ROWS_PER_STEP: usize = 500;

pub async fn run(db: &mut AsyncMysqlConnection) -> Result<()> {
    fold_names(db, "shops", "name").await?;
    fold_names(db, "vouchers", "title").await?;
    copy_voucher_keys(db).await
}

async fn fold_names(db: &mut AsyncMysqlConnection, table: &str, column: &str) -> Result<()> {
    loop {
        let stale = format!("id, {column} FROM {table} WHERE search_is_stale = 1 ORDER BY id LIMIT {ROWS_PER_STEP}");
        let stale: Vec<(i64, String)> = diesel::select(sql::<(BigInt, Text)>(&stale)).load(db).await?;
        if stale.is_empty() {
            return Ok(());
        }
        db.batch_execute("BEGIN").await?;
        for (id, name) in stale {
            let update =
                format!("UPDATE {table} SET search_name = ?, search_source = CAST({column} AS BINARY) WHERE id = {id}");
            diesel::sql_query(update).bind::<Binary, _>(fold(&name).into_bytes()).execute(db).await?;
        }
        db.batch_execute("COMMIT").await?;
    }
}

#[derive(diesel::QueryableByName)]
struct Keyed {
    #[diesel(sql_type = BigInt)]
    id: i64,
    #[diesel(sql_type = BigInt)]
    shop_id: i64,
    #[diesel(sql_type = Binary)]
    input_digest: Vec<u8>,
    #[diesel(sql_type = Text)]
    title: String,
    #[diesel(sql_type = Nullable<Text>)]
    subtitle: Option<String>,
    #[diesel(sql_type = Nullable<Text>)]
    rules: Option<String>,
    #[diesel(sql_type = Text)]
    price: String,
    #[diesel(sql_type = Text)]
    value: String,
    #[diesel(sql_type = Text)]
    currency: String,
    #[diesel(sql_type = Bool)]
    listed: bool,
    #[diesel(sql_type = Nullable<Datetime>)]
    usable_from: Option<NaiveDateTime>,
    #[diesel(sql_type = Nullable<Datetime>)]
    usable_until: Option<NaiveDateTime>,
    #[diesel(sql_type = Nullable<Integer>)]
    usable_days: Option<i32>,
    #[diesel(sql_type = Nullable<Integer>)]
    stock: Option<i32>,
    #[diesel(sql_type = Nullable<Datetime>)]
    begins_at: Option<NaiveDateTime>,
    #[diesel(sql_type = Nullable<Datetime>)]
    ends_at: Option<NaiveDateTime>,
    #[diesel(sql_type = Nullable<Integer>)]
    payment_window_seconds: Option<i32>,
    #[diesel(sql_type = Nullable<Text>)]
    audience_role: Option<String>,
    #[diesel(sql_type = Nullable<Datetime>)]
    audience_until: Option<NaiveDateTime>,
    #[diesel(sql_type = Nullable<Text>)]
    line: Option<String>,
}

impl Keyed {
    /// The input that would make it as it now stands, if it has no draw.
    fn as_input(&self) -> Result<NewVoucher> {
        let utc = |time: Option<NaiveDateTime>| time.map(|time| time.and_utc());
        let money = |amount: &str| anyhow::Ok(Money { amount: amount.parse()?, currency: self.currency.clone() });
        let offer = Offer {
            title: self.title.clone(),
            subtitle: self.subtitle.clone(),
            rules: self.rules.clone(),
            price: money(&self.price)?,
            value: money(&self.value)?,
            validity: Validity { from: utc(self.usable_from), until: utc(self.usable_until), days: self.usable_days },
        };
        let sale = self.stock.map(|stock| NewSale {
            stock,
            begins_at: utc(self.begins_at).unwrap_or_default(),
            ends_at: utc(self.ends_at).unwrap_or_default(),
            payment_window_seconds: self.payment_window_seconds,
            waiting_list: self.line.is_some(),
            audience: self.audience_role.as_deref().map(|role| Audience::new(role, utc(self.audience_until))),
            ..NewSale::default()
        });
        let details = VoucherDetails { shop: ShopId(self.shop_id), also_at: Vec::new(), offer, listed: self.listed };
        Ok(NewVoucher { details, sale, idempotency_key: None })
    }
}

/// Of input without a draw.
fn old_digest(NewVoucher { details, sale, .. }: &NewVoucher) -> Vec<u8> {
    let VoucherDetails { shop, offer: Offer { title, subtitle, rules, price, value, validity }, listed, .. } = details;
    let terms = sale.as_ref().map(|sale| {
        (sale.stock, [sale.begins_at, sale.ends_at].map(|time| time.timestamp_micros()), sale.payment_window_seconds)
    });
    let amounts = [price, value].map(|money| format!("{} {}", money.amount.normalize(), money.currency));
    let mut parts =
        vec![json!(shop), json!(title), json!(subtitle), json!(rules), json!(amounts), json!(listed), json!(terms)];
    let fair = sale.as_ref().filter(|sale| sale.waiting_list || sale.audience.is_some());
    parts.extend(fair.map(|sale| json!([null, sale.waiting_list, sale.audience])));
    parts.extend((*validity != Validity::default()).then(|| json!(validity)));
    Sha256::digest(json!(parts).to_string()).to_vec()
}

/// A digest can be made anew only while the voucher still shows its input. Any other key gets none.
async fn copy_voucher_keys(db: &mut AsyncMysqlConnection) -> Result<()> {
    let mut after = 0;
    loop {
        let page = diesel::sql_query(format!(
            "SELECT vouchers.*, stock, begins_at, ends_at, payment_window_seconds, audience_role, audience_until, line
             FROM vouchers LEFT JOIN sales ON voucher_id = id
             WHERE id > {after} AND idempotency_key IS NOT NULL ORDER BY id LIMIT {ROWS_PER_STEP}"
        ));
        let page: Vec<Keyed> = page.load(db).await?;
        let Some(last) = page.last() else { return Ok(()) };
        after = last.id;
        db.batch_execute("BEGIN").await?;
        for voucher in &page {
            let input = voucher.as_input()?;
            let digest = (old_digest(&input) == voucher.input_digest).then(|| Sha256::digest(input.essence()).to_vec());
            let copy = diesel::sql_query(
                "REPLACE INTO creation_keys (kind, shop_id, idempotency_key, input_digest, id)
                 SELECT 'vouchers', shop_id, idempotency_key, ?, id FROM vouchers WHERE id = ?",
            );
            copy.bind::<Nullable<Binary>, _>(digest).bind::<BigInt, _>(voucher.id).execute(db).await?;
        }
        db.batch_execute("COMMIT").await?;
    }
}
