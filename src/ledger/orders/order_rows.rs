//! The rows of `orders` and `rejected_orders`.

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
            ..admitted((row.id, row.voucher_id, row.buyer_id, row.number))?.pending()
        })
    }
}

#[derive(Clone, Insertable)]
#[diesel(table_name = orders, treat_none_as_default_value = false)]
pub struct NewOrderRow {
    id: i64,
    voucher_id: i64,
    buyer_id: Vec<u8>,
    status: &'static str,
    created_at: NaiveDateTime,
    confirmed_at: NaiveDateTime,
    updated_at: NaiveDateTime,
    pay_by: Option<NaiveDateTime>,
    code: Option<String>,
    shop_id: i64,
    amount: String,
    currency: String,
    offer_version: i32,
    number: u8,
}

impl NewOrderRow {
    /// `None` unless the order is confirmed.
    pub fn of(order: &Order) -> Option<Self> {
        let Deal { shop, price, offer_version } = order.deal.as_ref()?;
        Some(Self {
            shop_id: shop.0,
            amount: price.amount.to_string(),
            currency: price.currency.clone(),
            offer_version: *offer_version,
            number: order.number,
            id: order.id.0,
            voucher_id: order.voucher.0,
            buyer_id: order.buyer.as_str().into(),
            status: order.status.into(),
            created_at: order.created_at.naive_utc(),
            confirmed_at: order.updated_at.naive_utc(),
            updated_at: order.updated_at.naive_utc(),
            pay_by: order.pay_by.map(|time| time.naive_utc()),
            code: order.code.as_ref().map(|code| code.as_str().into()),
        })
    }
}

/// Saves all that a transition can change, in one statement. The rows must be locked.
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
           redeemed_at = {}, redemption_key = {}, redeemed_by = {}, redeemed_shop_id = {} WHERE id IN ({ids})",
        own(&|order| Some(bytes(<&str>::from(order.status)))),
        own(&|order| Some(time(order.updated_at))),
        own(&|order| Some(bytes(order.code.as_ref()?.as_str()))),
        own(&|order| Some(time(order.payment.as_ref()?.at))),
        own(&|order| Some(bytes(&order.payment.as_ref()?.reference))),
        own(&|order| Some(time(order.scan.as_ref()?.at))),
        own(&|order| Some(bytes(&order.scan.as_ref()?.key))),
        own(&|order| Some(bytes(order.scan.as_ref()?.by.as_ref()?.as_str()))),
        own(&|order| Some(order.scan.as_ref()?.shop.to_string())),
    );
    // MySQL's own words would quote the code.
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
    /// `None` unless the order is rejected.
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
