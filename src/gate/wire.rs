//! The formats of orders and queue messages in Redis. lua/lib/sale.lua and lua/gate/admit.lua write the same formats.

use serde::Deserialize;

use crate::domain::{
    ids::{BuyerId, OrderId, VoucherId},
    order::Admitted,
    queue::{Batch, Unreadable},
};

pub const ID_DIGITS: usize = 16;

pub fn id_to_hex(id: OrderId) -> String {
    format!("{:016x}", id.0)
}

pub fn id_from_hex(hex: &str) -> Option<OrderId> {
    let canonical = hex.len() == ID_DIGITS && hex.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
    i64::from_str_radix(hex, 16).ok().filter(|_| canonical).map(OrderId)
}

/// An order's field in its sale's hash: `:ann` for Ann's order number 0, and `#1:ann` for her number 1.
pub fn order_field(buyer: &BuyerId, number: u8) -> String {
    if number == 0 { [":", buyer.as_str()].concat() } else { format!("#{number}:{}", buyer.as_str()) }
}

/// Parses an order key. It accepts only the spelling that `order_key` in Lua writes, since settling rebuilds the key
/// and must get the very same bytes.
fn read_order_key(order_key: &[u8]) -> Option<Admitted> {
    let mut parts = str::from_utf8(order_key).ok()?.splitn(3, ':');
    let id = id_from_hex(parts.next()?)?;
    let place = parts.next()?;
    let (voucher, number) = match place.split_once('#') {
        Some((voucher, number)) => (voucher, number.parse().ok().filter(|_| !number.starts_with(['0', '+']))?),
        None => (place, 0),
    };
    let voucher = VoucherId::parse(voucher);
    let buyer = BuyerId::new(parts.next()?)?;
    (voucher.0 > 0).then_some(Admitted { id, voucher, buyer, number })
}

pub fn add_order_key(batch: &mut Batch, order_key: &[u8]) {
    match read_order_key(order_key) {
        Some(order) => batch.orders.push(order),
        None => set_aside(batch, order_key, "not an order of the form id:voucher:buyer"),
    }
}

pub fn set_aside(batch: &mut Batch, message: &[u8], reason: impl ToString) {
    batch.unreadable.push(Unreadable { message: message.to_vec(), reason: reason.to_string() });
}

/// A queue message. It carries the winners of one call to admit.lua.
#[derive(Deserialize)]
struct Message {
    version: u32,
    orders: Vec<String>,
    #[serde(default)]
    awaited: bool,
}

/// Adds a queue message's orders to `batch`. Whatever cannot be read goes into `batch.unreadable`.
pub fn add_message(batch: &mut Batch, message: &[u8]) {
    batch.messages += 1;
    match serde_json::from_slice(message) {
        Ok(Message { version: 1, orders, awaited }) => {
            batch.is_awaited |= awaited;
            orders.iter().for_each(|order_key| add_order_key(batch, order_key.as_bytes()))
        }
        Ok(Message { version, .. }) => set_aside(batch, message, format!("unknown message version {version}")),
        Err(error) => set_aside(batch, message, format!("not a message: {error}")),
    }
}

#[cfg(test)]
mod tests;
