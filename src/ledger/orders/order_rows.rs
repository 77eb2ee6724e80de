//! Converts between orders and the rows of `orders` and `rejected_orders`, and writes those rows.

use chrono::NaiveDateTime;
use diesel_async::SimpleAsyncConnection;

use crate::{
    domain::{
        catalogue::offer::Deal,
        ids::{BuyerId, OrderId, ShopId, VoucherId},
        money::Money,
        order::{Admitted, Order, Receipt, Scan, code::Code},
    },
    mysql::{
        literals::{bytes, list, time},
        prelude::*,
    },
};

/// The columns of `ORDER_KEY`, which identify an order: its id, voucher, buyer and number.
pub type KeyRow = (i64, i64, Vec<u8>, u8);
pub const ORDER_KEY: (orders::id, orders::voucher_id, orders::buyer_id, orders::number) =
    (orders::id, orders::voucher_id, orders::buyer_id, orders::number);

pub fn admitted((id, voucher, buyer, number): KeyRow) -> Result<Admitted> {
    let buyer = BuyerId::stored(&buyer);
    let buyer = buyer.ok_or_else(|| Error::internal(format_args!("order {id} has an unreadable buyer")))?;
    Ok(Admitted { id: OrderId(id), voucher: VoucherId(voucher), buyer, number })
}

pub fn read_all<R: TryInto<Order, Error = Error>>(rows: Vec<R>) -> Result<Vec<Order>> {
    rows.into_iter().map(TryInto::try_into).collect()
}

#[derive(Queryable)]
pub struct OrderRow {
    id: i64,
    voucher_id: i64,
    buyer_id: Vec<u8>,
    status: String,
    created_at: NaiveDateTime,
    confirmed_at: NaiveDateTime,
    updated_at: NaiveDateTime,
    pay_by: Option<NaiveDateTime>,
    code: Option<String>,
    paid_at: Option<NaiveDateTime>,
    payment_reference: Option<Vec<u8>>,
    redeemed_at: Option<NaiveDateTime>,
    redemption_key: Option<Vec<u8>>,
    redeemed_by: Option<Vec<u8>>,
    shop_id: i64,
    amount: String,
    currency: String,
    offer_version: i32,
    number: u8,
    redeemed_shop_id: Option<i64>,
    refunded_amount: String,
    extended_until: Option<NaiveDateTime>,
}

impl TryFrom<OrderRow> for Order {
    type Error = Error;

    fn try_from(row: OrderRow) -> Result<Self> {
        let receipt = |at: Option<NaiveDateTime>, reference: Option<Vec<u8>>| {
            Some(Receipt { at: at?.and_utc(), reference: String::from_utf8_lossy(&reference?).into() })
        };
        Ok(Self {
            status: row
                .status
                .parse()
                .map_err(|_| Error::internal(format_args!("order {} has an unknown status", row.id)))?,
            deal: Some(Deal {
                shop: ShopId(row.shop_id),
                price: Money::stored(&row.amount, row.currency)?,
                offer_version: row.offer_version,
            }),
            created_at: row.created_at.and_utc(),
            updated_at: row.updated_at.and_utc(),
            confirmed_at: Some(row.confirmed_at.and_utc()),
            pay_by: row.pay_by.map(|time| time.and_utc()),
            code: row.code.and_then(Code::stored),
            payment: receipt(row.paid_at, row.payment_reference),
            scan: receipt(row.redeemed_at, row.redemption_key).zip(row.redeemed_shop_id).map(|(receipt, shop)| Scan {
                at: receipt.at,
                shop: ShopId(shop),
                key: receipt.reference,
                by: row.redeemed_by.and_then(|by| BuyerId::stored(&by)),
            }),
            refunded: row.refunded_amount.parse().map_err(Error::internal)?,
            extended_until: row.extended_until.map(|time| time.and_utc()),
            ..admitted((row.id, row.voucher_id, row.buyer_id, row.number))?.pending()
        })
    }
}

/// Inserts those of the orders that are confirmed. If one violates a unique key, none is inserted, and the inner error
/// names the key.
///
/// The values are written into the SQL text. Each number of rows would need its own prepared statement, and preparing
/// one costs both sides more than the text does.
pub async fn insert_confirmed(session: &mut Session, new: &[Order]) -> Result<Result<(), String>> {
    let rows = Vec::from_iter(new.iter().filter_map(|order| {
        let (Order { id, voucher, number, .. }, Deal { shop, price, offer_version }) = (order, order.deal.as_ref()?);
        let (buyer, status, currency) =
            (bytes(order.buyer.as_str()), <&str>::from(order.status), bytes(&price.currency));
        let (created_at, confirmed_at, amount) = (time(order.created_at), time(order.updated_at), price.amount);
        let (pay_by, code) = (order.pay_by.map(time), order.code.as_ref().map(|code| bytes(code.as_str())));
        let [pay_by, code] = [&pay_by, &code].map(|value| value.as_deref().unwrap_or("NULL"));
        Some(format!(
            "({id},{voucher},{buyer},{number},'{status}',{created_at},{confirmed_at},{confirmed_at},{pay_by},{code},\
             {shop},{amount},{currency},{offer_version})"
        ))
    }));
    if rows.is_empty() {
        return Ok(Ok(()));
    }
    let insert = format!(
        "INSERT INTO `orders` (id, voucher_id, buyer_id, number, status, created_at, confirmed_at, updated_at, pay_by, code,
           shop_id, amount, currency, offer_version) VALUES {}",
        rows.join(",")
    );
    session.run_unique(|db| db.batch_execute(&insert)).await
}

/// Inserts those of the orders that are rejected.
pub async fn insert_rejected(session: &mut Session, new: &[Order]) -> Result<()> {
    let rows: Vec<_> = new.iter().filter_map(RejectedRow::of).collect();
    if !rows.is_empty() {
        session.run(|db| diesel::insert_into(rejected_orders::table).values(rows).execute(db)).await?;
    }
    Ok(())
}

/// Saves every column that a transition can change, in one statement. The rows must be locked.
pub async fn save_changes(session: &mut Session, orders: &[&Order]) -> Result<()> {
    if orders.is_empty() {
        return Ok(());
    }
    let ids = list(&Vec::from_iter(orders.iter().map(|order| order.id)));
    let own = |value: &dyn Fn(&Order) -> Option<String>| {
        let values = Vec::from_iter(orders.iter().map(|order| value(order).unwrap_or("NULL".into())));
        match values.iter().all(|value| *value == values[0]) {
            true => values[0].clone(),
            false => format!("ELT(FIELD(id, {ids}), {})", values.join(", ")),
        }
    };
    let update = format!(
        "UPDATE orders SET status = {}, updated_at = {}, code = {}, paid_at = {}, payment_reference = {},
           redeemed_at = {}, redemption_key = {}, redeemed_by = {}, redeemed_shop_id = {},
           refunded_amount = {}, extended_until = {} WHERE id IN ({ids})",
        own(&|order| Some(bytes(<&str>::from(order.status)))),
        own(&|order| Some(time(order.updated_at))),
        own(&|order| Some(bytes(order.code.as_ref()?.as_str()))),
        own(&|order| Some(time(order.payment.as_ref()?.at))),
        own(&|order| Some(bytes(&order.payment.as_ref()?.reference))),
        own(&|order| Some(time(order.scan.as_ref()?.at))),
        own(&|order| Some(bytes(&order.scan.as_ref()?.key))),
        own(&|order| Some(bytes(order.scan.as_ref()?.by.as_ref()?.as_str()))),
        own(&|order| Some(order.scan.as_ref()?.shop.to_string())),
        own(&|order| Some(order.refunded.to_string())),
        own(&|order| order.extended_until.map(time)),
    );
    // MySQL's own error message would quote the order's code, which is a secret.
    let saved = session.run_unique(|db| db.batch_execute(&update)).await?;
    saved.map_err(|_| Error::unavailable("MySQL", "a new code or payment reference is taken already"))
}

#[derive(Queryable, Insertable)]
#[diesel(table_name = rejected_orders)]
pub struct RejectedRow {
    id: i64,
    voucher_id: i64,
    buyer_id: Vec<u8>,
    reason: String,
    updated_at: NaiveDateTime,
}

impl RejectedRow {
    /// The row for a rejected order. `None` for any other order.
    pub fn of(order: &Order) -> Option<Self> {
        Some(Self {
            reason: <&str>::from(order.rejection?).into(),
            id: order.id.0,
            voucher_id: order.voucher.0,
            buyer_id: order.buyer.as_str().into(),
            updated_at: order.updated_at.naive_utc(),
        })
    }
}

impl TryFrom<RejectedRow> for Order {
    type Error = Error;

    fn try_from(row: RejectedRow) -> Result<Self> {
        let reason =
            row.reason.parse().map_err(|_| Error::internal(format_args!("order {} has an unknown reason", row.id)))?;
        Ok(admitted((row.id, row.voucher_id, row.buyer_id, 0))?.rejected(reason, row.updated_at.and_utc()))
    }
}
