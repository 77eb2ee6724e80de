//! The step of the upgrade from stored formats 1 and 2 that SQL cannot do: it folds names for searching, and moves the
//! vouchers' idempotency keys to `creation_keys`. No other code knows those formats.
//!
//! It runs on the tables as they are at its own migration, and so cannot use `schema`. It spells out the old and the
//! new digest of a voucher's input, so that a new field in today's types cannot change them. It is safe to run again.

use anyhow::Result;
use chrono::NaiveDateTime;
use diesel::{
    dsl::sql,
    sql_types::{BigInt, Binary, Bool, Datetime, Integer, Nullable, Text},
};
use diesel_async::{AsyncMysqlConnection, RunQueryDsl, SimpleAsyncConnection};
use rust_decimal::Decimal;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::domain::catalogue::text::fold;

/// The version of the migration that this step runs with.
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

/// A voucher that has an idempotency key, with its sale.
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

/// Removes the null members from a JSON object.
fn given(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|members| members.retain(|_, member| !member.is_null()));
    object
}

/// Both digests are of the input that would create the voucher as it is stored, assuming that it has no draw.
impl Keyed {
    fn validity(&self) -> Value {
        let [from, until] = [self.usable_from, self.usable_until].map(|time| time.map(|time| time.and_utc()));
        json!({ "from": from, "until": until, "days": self.usable_days })
    }

    fn audience(&self) -> Option<Value> {
        let until = self.audience_until.map(|time| time.and_utc().timestamp_micros());
        self.audience_role.as_ref().map(|role| given(json!({ "role": role.trim(), "until": until })))
    }

    fn digest_of_format_2(&self) -> Result<Vec<u8>> {
        let micros = |time: Option<NaiveDateTime>| time.unwrap_or_default().and_utc().timestamp_micros();
        let terms =
            self.stock.map(|stock| (stock, [self.begins_at, self.ends_at].map(micros), self.payment_window_seconds));
        let money = |amount: &str| anyhow::Ok(format!("{} {}", amount.parse::<Decimal>()?.normalize(), self.currency));
        let amounts = [money(&self.price)?, money(&self.value)?];
        let mut parts = vec![json!(self.shop_id), json!(self.title), json!(self.subtitle), json!(self.rules)];
        parts.extend([json!(amounts), json!(self.listed), json!(terms)]);
        if self.line.is_some() || self.audience_role.is_some() {
            parts.push(json!([null, self.line.is_some(), self.audience()]));
        }
        if given(self.validity()) != json!({}) {
            parts.push(self.validity());
        }
        Ok(Sha256::digest(json!(parts).to_string()).to_vec())
    }

    fn digest_of_format_3(&self) -> Result<Vec<u8>> {
        let money =
            |amount: &str| anyhow::Ok(json!({ "amount": amount.parse::<Decimal>()?, "currency": self.currency }));
        let details = given(json!({
            "shop": self.shop_id, "title": self.title, "subtitle": self.subtitle, "rules": self.rules, "listed": self.listed,
            "price": money(&self.price)?, "value": money(&self.value)?, "validity": given(self.validity()),
        }));
        let [begins_at, ends_at] = [self.begins_at, self.ends_at].map(|time| time.unwrap_or_default().and_utc());
        let sale = self.stock.map(|stock| {
            given(json!({
                "stock": stock, "begins_at": begins_at, "ends_at": ends_at, "waiting_list": self.line.is_some(),
                "payment_window_seconds": self.payment_window_seconds, "audience": self.audience(),
            }))
        });
        let mut input = given(json!({ "details": details, "sale": sale }));
        input.sort_all_objects();
        Ok(Sha256::digest(input.to_string()).to_vec())
    }
}

/// Copies the vouchers' idempotency keys to `creation_keys`. The original input is not stored, so its new digest can be
/// worked out only if the stored voucher still gives the old digest. Any other key is copied without a digest.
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
            let shows_its_input = voucher.digest_of_format_2()? == voucher.input_digest;
            let digest = shows_its_input.then(|| voucher.digest_of_format_3()).transpose()?;
            let copy = diesel::sql_query(
                "REPLACE INTO creation_keys (kind, shop_id, idempotency_key, input_digest, id)
                 SELECT 'vouchers', shop_id, idempotency_key, ?, id FROM vouchers WHERE id = ?",
            );
            copy.bind::<Nullable<Binary>, _>(digest).bind::<BigInt, _>(voucher.id).execute(db).await?;
        }
        db.batch_execute("COMMIT").await?;
    }
}
