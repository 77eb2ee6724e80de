//! What staff, tills and buyers do beside the crowd of a swarm, so that the faults meet every mutation.
//!
//! Each errand is a short story on a voucher of its own. Like a careful back end, it repeats each request until it is
//! answered, and then holds the servers to that answer.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeSet,
};

use super::round::send;
use crate::support::{client::ids_of, *};

/// The error says which promise an answer has broken.
pub type Verdict<T = ()> = Result<T, String>;

const ADMIN: &str = "operator";
const MONEY: &str = r#"{ amount: "1", currency: "EUR" }"#;

pub struct Errands<'a> {
    apis: &'a [Client],
    shop: String,
    requests: Cell<usize>,
    pub played: RefCell<BTreeSet<String>>,
}

fn unique(name: &str) -> String {
    format!("{name}-{:x}", rand::random::<u64>())
}

fn require(promise: u8, holds: bool, evidence: &Value) -> Verdict {
    if holds { Ok(()) } else { Err(format!("promise {promise}: {evidence}")) }
}

impl<'a> Errands<'a> {
    pub async fn new(apis: &'a [Client]) -> Self {
        Self { apis, shop: apis[0].shop(json!({})).await, requests: 0.into(), played: RefCell::default() }
    }

    /// Asks the API processes in turn until one gives an answer that `is_final`.
    async fn ask_until(&self, who: &str, query: String, is_final: impl Fn(&Value) -> bool) -> Value {
        let (claims, mut answer) =
            (json!({ "sub": who, "roles": Vec::from_iter((who == ADMIN).then_some("admin")) }), Value::Null);
        until(&query, async || {
            let api = &self.apis[self.requests.replace(self.requests.get() + 1) % self.apis.len()];
            let mut reply = send(api, claims.clone(), &query, json!({})).await;
            assert!(matches!(code(&reply), "none" | "UNAVAILABLE"), "{query}: {reply}");
            answer = reply["data"]["it"].take();
            reply["errors"].is_null() && !answer.is_null() && is_final(&answer)
        })
        .await;
        answer
    }

    async fn call_until(&self, who: &str, call: String, fields: &str, is_final: impl Fn(&Value) -> bool) -> Value {
        self.played.borrow_mut().insert(call.split('(').next().unwrap().into());
        self.ask_until(who, format!("mutation {{ it: {call} {{ {fields} }} }}"), is_final).await
    }

    /// For a mutation that earlier answers have made sure to succeed. A repeated deletion finds nothing.
    async fn call(&self, who: &str, call: String, fields: &str) -> Verdict<Value> {
        let is_deletion = call.starts_with("delete");
        let payload =
            self.call_until(who, call.clone(), &format!("{fields} userErrors {{ code reason }}"), |_| true).await;
        let refusal = &payload["userErrors"][0];
        require(3, refusal.is_null() || (is_deletion && refusal["code"] == "NOT_FOUND"), &json!([call, refusal]))?;
        Ok(payload)
    }

    async fn create_voucher(&self, shop: &str, more: &str) -> Verdict<String> {
        let input = format!(r#"shopId: {shop}, title: "Tea", price: {MONEY}, value: {MONEY}, {more}"#);
        let create = format!(r#"createVoucher(input: {{ {input}, idempotencyKey: "{}" }})"#, unique("voucher"));
        Ok(text(&self.call(ADMIN, create, "voucher { id }").await?["voucher"]["id"]))
    }

    async fn open_sale(&self, terms: &str) -> Verdict<String> {
        let window = format!(r#"beginsAt: "{}", endsAt: "{}""#, in_seconds(-60), in_seconds(7200));
        self.create_voucher(&self.shop, &format!("sale: {{ {window}, {terms} }}")).await
    }

    async fn win(&self, buyer: &str, voucher: &str, quantity: usize) -> Vec<String> {
        let has_won = |answer: &Value| {
            answer["orders"].as_array().unwrap().iter().filter(|order| order["status"] == "CONFIRMED").count()
                == quantity
        };
        let buy = format!("seckill(voucherId: {voucher}, quantity: {quantity})");
        ids_of(&self.call_until(buyer, buy, "orders { id status }", has_won).await["orders"])
    }

    /// Promise 3: every step of an order stays, and is there for the next.
    pub async fn use_orders(&self) -> Verdict {
        let (voucher, ann) = (self.open_sale("stock: 9, perBuyer: 3").await?, unique("ann"));
        let [refunded, used, cancelled] = self.win(&ann, &voucher, 3).await.try_into().unwrap();
        let pay = format!(r#"payOrder(id: "{refunded}", paymentReference: "{refunded}")"#);
        let first = self.call(ADMIN, pay, "order { code }").await?["order"]["code"].take();
        let pay = format!(r#"payOrders(ids: ["{used}"], paymentReference: "{used}")"#);
        let second = self.call(ADMIN, pay, "orders { code }").await?["orders"][0]["code"].take();
        self.call(&ann, format!(r#"cancelOrder(id: "{cancelled}")"#), "").await?;

        let redeem = |code: Value, key: &str| format!(r#"redeemOrder(code: {code}, idempotencyKey: "{key}")"#);
        self.call(ADMIN, redeem(second, &used), "").await?;
        let at =
            self.call(ADMIN, redeem(first, &refunded), "order { redeemedAt }").await?["order"]["redeemedAt"].take();
        self.call(ADMIN, format!(r#"undoRedemption(id: "{refunded}", redeemedAt: {at}, reason: "Slip")"#), "").await?;
        self.call(ADMIN, format!(r#"refundOrder(id: "{refunded}")"#), "").await?;
        // After Redis has lost data, a purchase that was repeated can be pending for a moment.
        let is_erased = |payload: &Value| payload["userErrors"] == json!([]);
        self.call_until(ADMIN, format!(r#"eraseBuyer(buyerId: "{ann}")"#), "userErrors { code }", is_erased).await;

        for (id, status) in [(refunded, "REFUNDED"), (used, "REDEEMED"), (cancelled, "CANCELLED")] {
            let order = self
                .ask_until(ADMIN, format!(r#"{{ it: order(id: "{id}") {{ id status buyerId }} }}"#), |_| true)
                .await;
            require(3, order["status"] == status && order["buyerId"] != ann, &order)?;
        }
        Ok(())
    }

    /// Promise 13: however often a fault has made us repeat them, each amendment is in the history once.
    pub async fn look_after_an_order(&self) -> Verdict {
        let window = format!(r#"stock: 9, beginsAt: "{}", endsAt: "{}""#, in_seconds(-60), in_seconds(7200));
        let voucher =
            self.create_voucher(&self.shop, &format!("validity: {{ days: 1 }}, sale: {{ {window} }}")).await?;
        let id = self.win("ann", &voucher, 1).await.remove(0);
        let pay = |amount: &str| format!(r#"payOrder(id: "{id}", paymentReference: "{id}", amount: {amount})"#);
        let refusal = self.call_until(ADMIN, pay(&MONEY.replace('1', "2")), "userErrors { reason }", |_| true).await;
        require(3, refusal["userErrors"][0]["reason"] == "WRONG_AMOUNT", &refusal)?;
        for call in [
            pay(MONEY),
            format!(r#"refundOrder(id: "{id}", amount: "0.30", reference: "first")"#),
            format!(r#"extendOrders(voucherId: {voucher}, until: "2090-01-01T00:00:00Z")"#),
            format!(r#"extendOrder(id: "{id}", until: "2095-01-01T00:00:00Z", reason: "Ill")"#),
        ] {
            self.call(ADMIN, call, "").await?;
        }
        let replace = format!(r#"replaceCode(id: "{id}", idempotencyKey: "leak")"#);
        let code = self.call("ann", replace, "order { code }").await?["order"]["code"].take();
        self.call(ADMIN, format!(r#"redeemOrder(code: {code}, idempotencyKey: "{id}")"#), "").await?;
        self.call(
            ADMIN,
            format!(r#"refundOrder(id: "{id}", amount: "0.30", reference: "next", evenIfUsed: true)"#),
            "",
        )
        .await?;

        let query = format!(r#"{{ it: order(id: "{id}") {{ refundedAmount {{ amount }} history {{ kind by }} }} }}"#);
        let order = self.ask_until(ADMIN, query, |_| true).await;
        let count = |kind: &str| {
            order["history"].as_array().unwrap().iter().filter(|it| it["kind"] == kind && !it["by"].is_null()).count()
        };
        let counts = ["PAYMENT_REFUSED", "MONEY_RETURNED", "EXTENDED", "CODE_REPLACED"].map(count);
        require(13, counts == [1, 2, 1, 1] && order["refundedAmount"]["amount"] == "0.60", &order)
    }

    /// Promise 6: the swarm looks for these intruders in the ledger. A bare pause can be held by Redis alone.
    pub async fn stop_a_sale(&self, may_rest_on_redis: bool) -> Verdict {
        let voucher = self.open_sale("stock: 9").await?;
        self.win("ann", &voucher, 1).await;
        let pause = if may_rest_on_redis { "paused: true" } else { "paused: true, retries: 1" };
        for stop in [
            format!("updateSale(voucherId: {voucher}, input: {{ {pause} }})"),
            format!("updateVoucher(id: {voucher}, input: {{ listed: false }})"),
            format!("cancelSale(voucherId: {voucher})"),
        ] {
            self.call(ADMIN, stop, "").await?;
            for _ in 0..3 {
                self.call_until(&unique("intruder"), format!("seckill(voucherId: {voucher})"), "outcome", |_| true)
                    .await;
            }
        }
        Ok(())
    }

    /// Promise 8: a unit that comes back goes to the first who still waits.
    pub async fn serve_a_line(&self) -> Verdict {
        let voucher = self.open_sale("stock: 1, waitingList: true").await?;
        let order = self.win("ann", &voucher, 1).await.remove(0);
        for buyer in ["bob", "cy", "di"] {
            let has_joined = |answer: &Value| answer["entry"]["status"] == "WAITING";
            self.call_until(buyer, format!("joinLine(voucherId: {voucher})"), "entry { status }", has_joined).await;
        }
        self.call("bob", format!("leaveLine(voucherId: {voucher})"), "").await?;
        self.call("ann", format!(r#"cancelOrder(id: "{order}")"#), "").await?;

        let entry = format!("{{ it: voucher(id: {voucher}) {{ id myEntry {{ status order {{ id }} }} }} }}");
        let first = self.ask_until("cy", entry.clone(), |it| it["myEntry"]["status"] != "WAITING").await;
        require(8, first["myEntry"]["status"] == "WON" && first["myEntry"]["order"].is_object(), &first)?;
        let second = self.ask_until("di", entry, |_| true).await;
        require(8, second["myEntry"]["status"] == "WAITING", &second)
    }

    pub async fn keep_the_catalogue(&self) -> Verdict {
        let key = format!(r#"idempotencyKey: "{}""#, unique("key"));
        let create = format!(r#"createShopType(input: {{ name: "{}", {key} }})"#, unique("kind"));
        let kind = text(&self.call(ADMIN, create, "shopType { id }").await?["shopType"]["id"]);
        let create = format!(r#"createShop(input: {{ name: "Stall", address: "Market", typeId: {kind}, {key} }})"#);
        let shop = text(&self.call(ADMIN, create, "shop { id }").await?["shop"]["id"]);
        let sale = format!(r#"sale: {{ stock: 1, beginsAt: "{}", endsAt: "{}" }}"#, in_seconds(3600), in_seconds(7200));
        let voucher = self.create_voucher(&shop, &sale).await?;
        for call in [
            format!("updateShopType(id: {kind}, input: {{ position: 2 }})"),
            format!(r#"updateShop(id: {shop}, input: {{ name: "Kiosk" }})"#),
            format!("deleteVoucher(id: {voucher})"),
            format!("deleteShop(id: {shop})"),
            format!("deleteShopType(id: {kind})"),
            format!(r#"resendWebhooks(since: "{}", onlyFailed: false)"#, in_seconds(-1)),
        ] {
            self.call(ADMIN, call, "").await?;
        }
        Ok(())
    }
}
