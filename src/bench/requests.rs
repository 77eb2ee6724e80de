//! The GraphQL requests that a crowd sends, and what it reads from their answers.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::json;

/// The outcome of a read that found its shop or voucher.
pub const FOUND: &str = "FOUND";
pub const ABSENT: &str = "ABSENT";

pub fn buy(voucher: &str, waits: bool) -> Bytes {
    buy_several(voucher, 1, waits)
}

pub fn buy_several(voucher: &str, quantity: u8, waits: bool) -> Bytes {
    let query = "mutation($id: ID!, $quantity: Int, $waits: Boolean) {
        seckill(voucherId: $id, quantity: $quantity, awaitConfirmation: $waits) { outcome order { id } }
    }";
    json!({ "query": query, "variables": { "id": voucher, "quantity": quantity, "waits": waits } }).to_string().into()
}

pub fn join_line(voucher: &str) -> Bytes {
    let query = "mutation($id: ID!) { joinLine(voucherId: $id) { outcome } }";
    json!({ "query": query, "variables": { "id": voucher } }).to_string().into()
}

pub fn read_shop(shop: &str) -> Bytes {
    let query = "query($id: ID!) { shop(id: $id) { id name address } }";
    json!({ "query": query, "variables": { "id": shop } }).to_string().into()
}

/// For a shop whose name is the time at which MySQL read it.
pub fn read_dated_shop(shop: u64) -> Bytes {
    let query = "query($id: ID!) { shop(id: $id) { id readAt: name address } }";
    json!({ "query": query, "variables": { "id": shop } }).to_string().into()
}

pub fn read_page(voucher: &str) -> Bytes {
    let query = "query($id: ID!) { serverTime voucher(id: $id) { id title sale { state remaining beginsAt } myOrder { id status } } }";
    json!({ "query": query, "variables": { "id": voucher } }).to_string().into()
}

/// An answer's outcome or error code, with the order or the shop in it. `None` if the body is no GraphQL answer.
pub fn outcome_of(body: &[u8]) -> Option<(String, Option<Identified>)> {
    let Reply { data, errors } = serde_json::from_slice(body).ok()?;
    match data {
        Some(Data { seckill: Some(Seckill { outcome, order }), .. }) => Some((outcome, order)),
        Some(Data { shop: Some(shop), .. }) => Some((FOUND.into(), Some(shop))),
        Some(_) if errors.is_empty() => Some((ABSENT.into(), None)),
        _ => Some((errors.first()?["extensions"]["code"].as_str()?.into(), None)),
    }
}

#[derive(Deserialize)]
struct Reply {
    data: Option<Data>,
    #[serde(default)]
    errors: Vec<serde_json::Value>,
}

#[derive(Deserialize)]
struct Data {
    #[serde(alias = "joinLine")]
    seckill: Option<Seckill>,
    #[serde(alias = "voucher")]
    shop: Option<Identified>,
}

#[derive(Deserialize)]
struct Seckill {
    outcome: String,
    order: Option<Identified>,
}

#[derive(Deserialize)]
pub struct Identified {
    pub id: String,
    #[serde(rename = "readAt")]
    pub read_at: Option<String>,
}
