//! Converts between a `Sale` and its row of `sales`, and locks and writes those rows.

use std::sync::Arc;

use chrono::{NaiveDateTime, serde::ts_microseconds_option};
use diesel_async::SimpleAsyncConnection;
use serde::{Deserialize, Serialize};

use crate::{
    domain::{
        catalogue::offer::Deal,
        clock::Time,
        ids::{ShopId, VoucherId},
        line::{Line, draw::Seed},
        money::Money,
        sale::{Sale, Tally, Terms, audience::Audience, limit::Limit, pruning::Pruning, waves::Waves},
    },
    mysql::{literals::time, prelude::*},
};

/// A row of `sales`. `Sale` and `Terms` in `domain::sale` explain the fields.
#[derive(Queryable, Insertable, AsChangeset)]
#[diesel(table_name = sales, primary_key(voucher_id), treat_none_as_default_value = false, treat_none_as_null = true)]
pub struct SaleRow {
    voucher_id: i64,
    stock: i32,
    released: i64,
    begins_at: NaiveDateTime,
    ends_at: NaiveDateTime,
    paused: bool,
    listed: bool,
    version: i64,
    recorded: i64,
    checksum: i64,
    rejected: i64,
    was_open: bool,
    changed_at: NaiveDateTime,
    retired: bool,
    cut_off: Option<NaiveDateTime>,
    lined: bool,
    line: Option<String>,
    called_off_at: Option<NaiveDateTime>,
    shop_id: i64,
    amount: String,
    currency: String,
    offer_version: i32,
    waves: Option<String>,
    per_buyer: i32,
    retries: i32,
    sold_out_at: Option<NaiveDateTime>,
    details: Option<String>,
    pruning: u8,
}

/// The fields of a sale that no query looks for, stored as JSON in the column `details`. diesel allows a table 32
/// columns, so a new field belongs here unless SQL must read it. A field here needs no migration.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Details {
    payment_window_seconds: Option<i32>,
    audience_role: Option<Arc<str>>,
    #[serde(with = "ts_microseconds_option")]
    audience_until: Option<Time>,
    #[serde(with = "ts_microseconds_option")]
    offered_after: Option<Time>,
    #[serde(with = "ts_microseconds_option")]
    pause_decided_at: Option<Time>,
    #[serde(with = "ts_microseconds_option")]
    made_at: Option<Time>,
}

pub fn write_waves(waves: &Waves) -> Option<String> {
    (!waves.is_empty()).then(|| serde_json::json!(waves).to_string())
}

pub fn read_line(json: &str) -> Result<Box<Line>> {
    serde_json::from_str(json).map_err(Error::internal)
}

pub fn read_all(rows: Vec<SaleRow>) -> Result<Vec<Sale>> {
    rows.into_iter().map(Sale::try_from).collect()
}

impl TryFrom<SaleRow> for Sale {
    type Error = Error;

    fn try_from(row: SaleRow) -> Result<Self> {
        let Details { payment_window_seconds, audience_role, audience_until, offered_after, pause_decided_at, made_at } =
            row.details.as_deref().map_or(Ok(Details::default()), serde_json::from_str).map_err(Error::internal)?;
        let audience = audience_role.map(|role| Audience { role, until: audience_until });
        Ok(Self {
            voucher: VoucherId(row.voucher_id),
            terms: Terms {
                version: row.version,
                stock: row.stock,
                limit: Limit { per_buyer: row.per_buyer, retries: row.retries },
                waves: row
                    .waves
                    .as_deref()
                    .map_or(Ok(Waves::default()), serde_json::from_str)
                    .map_err(Error::internal)?,
                released: row.released,
                begins_at: row.begins_at.and_utc(),
                ends_at: row.ends_at.and_utc(),
                paused: row.paused,
                listed: row.listed,
                audience,
                has_line: row.line.is_some(),
                lined: row.lined,
                called_off_at: row.called_off_at.map(|time| time.and_utc()),
                made_at,
            },
            recorded: Tally { count: row.recorded, checksum: row.checksum as u32 },
            rejected: row.rejected,
            sold_out_at: row.sold_out_at.map(|time| time.and_utc()),
            payment_window_seconds,
            deal: Deal {
                shop: ShopId(row.shop_id),
                price: Money::stored(&row.amount, row.currency)?,
                offer_version: row.offer_version,
            },
            offered_after,
            was_open: row.was_open,
            changed_at: row.changed_at.and_utc(),
            retired: row.retired,
            cut_off: row.cut_off.map(|time| time.and_utc()),
            pause_decided_at,
            pruning: Pruning::from_repr(row.pruning).unwrap_or_default(),
            line: row.line.as_deref().map(read_line).transpose()?,
        })
    }
}

impl From<&Sale> for SaleRow {
    fn from(sale: &Sale) -> Self {
        let Terms { audience, lined, called_off_at, .. } = &sale.terms;
        let details = Details {
            payment_window_seconds: sale.payment_window_seconds,
            audience_role: audience.as_ref().map(|audience| audience.role.clone()),
            audience_until: audience.as_ref().and_then(|audience| audience.until),
            offered_after: sale.offered_after,
            pause_decided_at: sale.pause_decided_at,
            made_at: sale.terms.made_at,
        };
        Self {
            details: (details != Details::default()).then(|| serde_json::json!(details).to_string()),
            voucher_id: sale.voucher.0,
            stock: sale.terms.stock,
            per_buyer: sale.terms.limit.per_buyer,
            retries: sale.terms.limit.retries,
            waves: write_waves(&sale.terms.waves),
            released: sale.terms.released,
            begins_at: sale.terms.begins_at.naive_utc(),
            ends_at: sale.terms.ends_at.naive_utc(),
            paused: sale.terms.paused,
            listed: sale.terms.listed,
            version: sale.terms.version,
            recorded: sale.recorded.count,
            checksum: sale.recorded.checksum.into(),
            rejected: sale.rejected,
            sold_out_at: sale.sold_out_at.map(|time| time.naive_utc()),
            shop_id: sale.deal.shop.0,
            amount: sale.deal.price.amount.to_string(),
            currency: sale.deal.price.currency.clone(),
            offer_version: sale.deal.offer_version,
            was_open: sale.was_open,
            changed_at: sale.changed_at.naive_utc(),
            retired: sale.retired,
            cut_off: sale.cut_off.map(|time| time.naive_utc()),
            called_off_at: called_off_at.map(|time| time.naive_utc()),
            lined: *lined,
            pruning: sale.pruning as u8,
            line: sale.line.as_ref().map(|line| serde_json::json!(line).to_string()),
        }
    }
}

/// Locks and reads the sales. It locks in id order, so that two transactions cannot deadlock.
pub async fn lock(session: &mut Session, ids: impl IntoIterator<Item = VoucherId>) -> Result<Vec<Sale>> {
    let ids: Vec<_> = ids.into_iter().map(|id| id.0).collect();
    let rows: Vec<SaleRow> = match ids[..] {
        // diesel caches the prepared statement for `=`, but not for `IN`.
        [id] => session.run(|db| sales::table.find(id).for_update().load(db)).await?,
        _ => {
            session
                .run(|db| {
                    sales::table.filter(sales::voucher_id.eq_any(ids)).order(sales::voucher_id).for_update().load(db)
                })
                .await?
        }
    };
    read_all(rows)
}

/// Locks and reads those of the sales that no other transaction has locked (SKIP LOCKED), and so never waits.
pub async fn lock_free(session: &mut Session, ids: impl IntoIterator<Item = VoucherId>) -> Result<Vec<Sale>> {
    let ids: Vec<_> = ids.into_iter().map(|id| id.0).collect();
    let rows: Vec<SaleRow> = match ids[..] {
        // diesel caches the prepared statement for `=`, but not for `IN`.
        [id] => session.run(|db| sales::table.find(id).for_update().skip_locked().load(db)).await?,
        _ => {
            let query = sales::table.filter(sales::voucher_id.eq_any(ids));
            session.run(|db| query.for_update().skip_locked().load(db)).await?
        }
    };
    read_all(rows)
}

pub async fn insert(session: &mut Session, sale: &Sale, seed: Option<Seed>) -> Result<()> {
    session.run(|db| diesel::insert_into(sales::table).values(SaleRow::from(sale)).execute(db)).await?;
    if let Some(Seed(seed)) = seed {
        let row = (draw_seeds::voucher_id.eq(sale.voucher.0), draw_seeds::seed.eq(&seed[..]));
        session.run(|db| diesel::insert_into(draw_seeds::table).values(row).execute(db)).await?;
    }
    Ok(())
}

pub async fn delete(session: &mut Session, sale: VoucherId) -> Result<()> {
    session.run(|db| diesel::delete(draw_seeds::table.find(sale.0)).execute(db)).await?;
    session.run(|db| diesel::delete(sales::table.find(sale.0)).execute(db)).await.map(drop)
}

/// Overwrites the sale's row, which must be locked.
pub async fn save(session: &mut Session, sale: &Sale) -> Result<()> {
    let update = diesel::update(sales::table.find(sale.voucher.0)).set(SaleRow::from(sale));
    session.run(|db| update.execute(db)).await.map(drop)
}

/// Saves only what new orders change in these sales, in one statement. The rows must be locked.
pub async fn save_counts(session: &mut Session, sales: &[&Sale]) -> Result<()> {
    if sales.is_empty() {
        return Ok(());
    }
    let each = |value: fn(&Sale) -> String| Vec::from_iter(sales.iter().map(|sale| value(sale))).join(", ");
    let ids = each(|sale| sale.voucher.to_string());
    let own = |value| format!("ELT(FIELD(voucher_id, {ids}), {})", each(value));
    let update = format!(
        "UPDATE sales SET recorded = {}, checksum = {}, rejected = {}, sold_out_at = {} WHERE voucher_id IN ({ids})",
        own(|sale| sale.recorded.count.to_string()),
        own(|sale| sale.recorded.checksum.to_string()),
        own(|sale| sale.rejected.to_string()),
        own(|sale| sale.sold_out_at.map_or("NULL".into(), time)),
    );
    session.run(|db| db.batch_execute(&update)).await
}

/// Puts units back on sale. It raises the version, so that the reconciler notices if the gate is never told.
pub async fn release(session: &mut Session, sale: VoucherId, units: i64) -> Result<()> {
    let changes = (sales::released.eq(sales::released + units), sales::version.eq(sales::version + 1));
    session.run(|db| diesel::update(sales::table.find(sale.0)).set(changes).execute(db)).await.map(drop)
}

/// Marks the sale as changed, so that the background loops look at it although the rest of its row is the same.
pub async fn touch(session: &mut Session, sale: VoucherId) -> Result<()> {
    let update = format!("UPDATE sales SET touched_at = UTC_TIMESTAMP(6) WHERE voucher_id = {sale}");
    session.run(|db| db.batch_execute(&update)).await
}
