//! One caller of the GraphQL API.

use std::collections::BTreeMap;

use futures_util::{StreamExt, stream};

use super::{Server, Value, in_seconds, json, merged, text};

pub const BUY: &str = "mutation($id: ID!, $wait: Boolean = false) { seckill(voucherId: $id, awaitConfirmation: $wait) { outcome order { id status } } }";
pub const BUY_SEVERAL: &str = "mutation($id: ID!, $quantity: Int, $after: ID, $wait: Boolean) {
    seckill(voucherId: $id, quantity: $quantity, after: $after, awaitConfirmation: $wait) { outcome order { id } orders { id status } }
}";
pub const ERRORS: &str = "userErrors { code reason field message }";
pub const ORDER: &str =
    "{ id status code buyerId createdAt updatedAt payBy paidAt paymentReference redeemedAt rejectionReason }";
pub const SALE: &str = "{ state paused stock remaining pending sold beginsAt endsAt paymentWindowSeconds }";

#[derive(Clone)]
pub struct Client {
    pub http: reqwest::Client,
    pub url: String,
    pub token: Option<String>,
}

impl Client {
    pub fn post(&self, body: &Value) -> reqwest::RequestBuilder {
        let request = self.http.post(&self.url).json(body);
        match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }

    /// The whole answer, errors included.
    pub async fn raw(&self, query: &str, variables: Value) -> Value {
        self.post(&json!({ "query": query, "variables": variables })).send().await.unwrap().json().await.unwrap()
    }

    /// The value of the one root field, which must not fail.
    pub async fn ask(&self, query: &str, variables: Value) -> Value {
        let reply = self.raw(query, variables).await;
        assert!(reply["errors"].is_null(), "{query} failed: {reply}");
        reply["data"].as_object().unwrap().values().next().unwrap().clone()
    }

    pub async fn buy(&self, voucher: &str) -> Value {
        self.ask(BUY, json!({ "id": voucher })).await
    }

    /// The outcome of `seckill`, or the code of its error.
    pub async fn outcome(&self, voucher: &str) -> String {
        let reply = self.raw(BUY, json!({ "id": voucher })).await;
        reply["data"]["seckill"]["outcome"].as_str().unwrap_or_else(|| super::code(&reply)).into()
    }

    /// Buys, waits for the confirmation, and gives the order's id.
    pub async fn win(&self, voucher: &str) -> String {
        let won = self.ask(BUY, json!({ "id": voucher, "wait": true })).await;
        assert_eq!((&won["outcome"], &won["order"]["status"]), (&json!("ACCEPTED"), &json!("CONFIRMED")));
        text(&won["order"]["id"])
    }

    /// The outcome, and the ids of the orders that count.
    pub async fn ask_for(&self, voucher: &str, arguments: Value) -> (String, Vec<String>) {
        let answer = self.ask(BUY_SEVERAL, merged(json!({ "id": voucher }), arguments)).await;
        let ids = ids_of(&answer["orders"]);
        assert_eq!(answer["order"]["id"], json!(ids.last()));
        (text(&answer["outcome"]), ids)
    }

    /// Gives the orders of a buyer who has won so many.
    pub async fn win_several(&self, voucher: &str, quantity: usize) -> Vec<String> {
        let (outcome, ids) = self.ask_for(voucher, json!({ "quantity": quantity })).await;
        assert_eq!((&*outcome, ids.len()), ("ACCEPTED", quantity));
        ids
    }

    pub async fn order(&self, id: &str) -> Value {
        self.ask(&format!("query($id: ID!) {{ order(id: $id) {ORDER} }}"), json!({ "id": id })).await
    }

    pub async fn sale(&self, voucher: &str) -> Value {
        self.ask(&format!("query($id: ID!) {{ voucher(id: $id) {{ sale {SALE} }} }}"), json!({ "id": voucher })).await["sale"].take()
    }

    pub async fn create_shop(&self, changes: Value) -> Value {
        let input = merged(json!({ "name": "Corner Noodles", "address": "1 Canal Road" }), changes);
        let query =
            format!("mutation($input: CreateShopInput!) {{ createShop(input: $input) {{ shop {{ id }} {ERRORS} }} }}");
        self.ask(&query, json!({ "input": input })).await
    }

    pub async fn shop(&self, changes: Value) -> String {
        text(&self.create_shop(changes).await["shop"]["id"])
    }

    pub async fn create_voucher(&self, shop: &str, changes: Value) -> Value {
        let money = money("10.00", "CNY");
        let input = merged(json!({ "shopId": shop, "title": "Lunch", "price": money, "value": money }), changes);
        let query = format!(
            "mutation($input: CreateVoucherInput!) {{ createVoucher(input: $input) {{ voucher {{ id }} {ERRORS} }} }}"
        );
        self.ask(&query, json!({ "input": input })).await
    }

    pub async fn voucher(&self, shop: &str, changes: Value) -> String {
        text(&self.create_voucher(shop, changes).await["voucher"]["id"])
    }

    /// A new shop's voucher, on sale now unless `changes` to the sale say otherwise.
    pub async fn sale_with(&self, stock: u32, changes: Value) -> String {
        self.voucher(&self.shop(json!({})).await, json!({ "sale": merged(sale_input(stock), changes) })).await
    }

    pub async fn open_sale(&self, stock: u32) -> String {
        self.sale_with(stock, json!({})).await
    }

    /// Calls `updateShop`, `updateVoucher` or `updateSale`.
    pub async fn update(&self, noun: &str, id: &str, input: Value) -> Value {
        let argument = if noun == "Sale" { "voucherId" } else { "id" };
        let query = format!(
            "mutation($id: ID!, $input: Update{noun}Input!) {{ update{noun}({argument}: $id, input: $input) {{ {ERRORS} }} }}"
        );
        self.ask(&query, json!({ "id": id, "input": input })).await
    }

    /// The same, when it must succeed.
    pub async fn change(&self, noun: &str, id: &str, input: Value) {
        assert_eq!(self.update(noun, id, input).await["userErrors"], json!([]));
    }

    /// Leaves the sale one wave, which comes in a second or two. Gives its time.
    pub async fn bring_wave_near(&self, voucher: &str, units: u32) -> String {
        let at = in_seconds(2);
        self.change("Sale", voucher, json!({ "waves": [{ "at": at, "units": units }] })).await;
        at
    }

    pub async fn delete(&self, noun: &str, id: &str) -> Value {
        self.ask(
            &format!("mutation($id: ID!) {{ delete{noun}(id: $id) {{ deletedId {ERRORS} }} }}"),
            json!({ "id": id }),
        )
        .await
    }

    /// Calls `payOrder`, `cancelOrder`, `refundOrder` or `redeemOrder` with these string arguments.
    pub async fn act(&self, verb: &str, arguments: &[(&str, &str)]) -> Value {
        let arguments: Vec<_> = arguments.iter().map(|(name, value)| format!("{name}: {}", json!(value))).collect();
        self.ask(
            &format!("mutation {{ {verb}Order({}) {{ order {ORDER} {ERRORS} }} }}", arguments.join(", ")),
            json!({}),
        )
        .await
    }

    pub async fn redeem(&self, code: &Value, key: &str) -> Value {
        self.act("redeem", &[("code", &text(code)), ("idempotencyKey", key)]).await
    }

    pub async fn undo(&self, order: &str, redeemed_at: &Value) -> Value {
        let undo = format!(r#"undoRedemption(id: "{order}", redeemedAt: {redeemed_at}, reason: "Wrong table")"#);
        self.ask(&format!("mutation {{ {undo} {{ order {ORDER} {ERRORS} }} }}"), json!({})).await
    }

    pub async fn call_off(&self, voucher: &str) -> Value {
        let fields = format!("voucher {{ sale {{ state cancelledAt }} }} {ERRORS}");
        self.ask(&format!("mutation {{ cancelSale(voucherId: {voucher}) {{ {fields} }} }}"), json!({})).await
    }

    pub async fn pay_all(&self, orders: &[String], reference: &str) -> Value {
        let pay = format!("payOrders(ids: {}, paymentReference: {})", json!(orders), json!(reference));
        self.ask(&format!("mutation {{ {pay} {{ orders {ORDER} {ERRORS} }} }}"), json!({})).await
    }

    /// Calls a mutation that answers with an order. Gives its status and what has been refunded, or the refusal.
    pub async fn amend(&self, call: &str) -> String {
        let fields = "order { status refundedAmount { amount } } userErrors { code reason }";
        let payload = self.ask(&format!("mutation {{ {call} {{ {fields} }} }}"), json!({})).await;
        match (&payload["userErrors"][0], &payload["order"]) {
            (Value::Null, order) => format!("{} {}", text(&order["status"]), text(&order["refundedAmount"]["amount"])),
            (error, _) => format!("{} {}", text(&error["code"]), text(&error["reason"])),
        }
    }

    pub async fn refund(&self, order: &str, arguments: &str) -> String {
        self.amend(&format!(r#"refundOrder(id: "{order}", {arguments})"#)).await
    }

    /// Each step as those that it has of its kind, author, amount, reference and reason.
    pub async fn history(&self, order: &str) -> Vec<String> {
        let query =
            format!(r#"{{ order(id: "{order}") {{ history {{ kind by amount {{ amount }} reference reason }} }} }}"#);
        let line = |it: &Value| {
            let parts = [&it["kind"], &it["by"], &it["amount"]["amount"], &it["reference"], &it["reason"]];
            Vec::from_iter(parts.into_iter().filter_map(Value::as_str)).join(" ")
        };
        self.ask(&query, json!({})).await["history"].as_array().unwrap().iter().map(line).collect()
    }

    pub async fn pay(&self, order: &str, reference: &str) -> Value {
        self.act("pay", &[("id", order), ("paymentReference", reference)]).await
    }
}

pub fn ids_of(list: &Value) -> Vec<String> {
    list.as_array().unwrap_or_else(|| panic!("not a list: {list}")).iter().map(|item| text(&item["id"])).collect()
}

pub fn money(amount: &str, currency: &str) -> Value {
    json!({ "amount": amount, "currency": currency })
}

pub fn sale_input(stock: u32) -> Value {
    json!({ "stock": stock, "beginsAt": in_seconds(-60), "endsAt": in_seconds(3600) })
}

/// Waves of these sizes, which no test waits for.
pub fn distant_waves(units: &[u32]) -> Value {
    (1800..).zip(units).map(|(seconds, units)| json!({ "at": in_seconds(seconds), "units": units })).collect()
}

/// What a crowd has heard.
#[derive(Default)]
pub struct Rush {
    /// Buyer to order id, for each ACCEPTED.
    pub winners: BTreeMap<String, String>,
    pub outcomes: BTreeMap<String, usize>,
}

/// Every buyer clicks once on each server, with the clicks side by side.
pub async fn rush(servers: &[&Server], voucher: &str, buyers: std::ops::Range<usize>) -> Rush {
    let clicks = buyers.flat_map(|number| servers.iter().map(move |server| (format!("buyer-{number}"), *server)));
    let clicks =
        stream::iter(clicks).map(|(buyer, server)| async move { (server.buyer(&buyer).buy(voucher).await, buyer) });
    let (mut rush, mut told) = (Rush::default(), BTreeMap::new());
    for (answer, buyer) in clicks.buffer_unordered(48).collect::<Vec<_>>().await {
        *rush.outcomes.entry(text(&answer["outcome"])).or_default() += 1;
        if let Some(id) = answer["order"]["id"].as_str() {
            assert_eq!(told.entry(buyer.clone()).or_insert(id.to_owned()), id, "{buyer} was told of two orders");
        }
        if answer["outcome"] == "ACCEPTED" {
            assert!(rush.winners.insert(buyer, text(&answer["order"]["id"])).is_none(), "a buyer won twice");
        }
    }
    rush
}
