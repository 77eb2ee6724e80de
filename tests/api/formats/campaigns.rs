//! What format 2 added: lines, offers, undone scans, a call-off, events, more keys, and a held pause.
//! All of it is in one shop, which the checks of the plain sales leave alone.

use super::recorder::create_voucher;
use crate::support::{
    client::ORDER,
    line::{by_ticket, enter},
    receiver::{Answer, Receiver},
    *,
};

pub const SHOP: &str = "7";
/// The vouchers, which follow those of the plain sales.
const DRAWN: &str = "7";
const DRAWING: &str = "8";
const EDITED: &str = "9";
const CALLED_OFF: &str = "10";
pub const PAUSED: &str = "11";

const KEYED_SHOP: &str = r#"mutation { createShop(input: { name: "Campaigns", address: "2 Fair Street", idempotencyKey: "k" }) { shop { id } } }"#;
const KEYED_TYPE: &str =
    r#"mutation { createShopType(input: { name: "Fairs", idempotencyKey: "k" }) { shopType { id } } }"#;
const KEYED_DRAW: &str = r#"shopId: 7, title: "Still open", idempotencyKey: "draw-1",
    price: { amount: 1, currency: "EUR" }, value: { amount: 2, currency: "EUR" }, validity: { days: 30 },
    sale: { stock: 1, beginsAt: "2098-01-01T00:00:00Z", endsAt: "2099-01-01T00:00:00Z", draw: {}, audience: { role: "gold" } }"#;

/// Gives requests whose answers must stay the same.
pub async fn run(site: &Site, api: &Server) -> Vec<String> {
    let (admin, receiver) = (api.admin(), Receiver::start().await);
    receiver.answer(|event| Answer::Status(if event["type"] == "order.confirmed" { 204 } else { 500 }));
    let _worker = site.serve(&receiver.settings(&[("role", "worker")])).await;
    admin.ask(KEYED_TYPE, json!({})).await;
    assert_eq!(admin.ask(KEYED_SHOP, json!({})).await["shop"]["id"], SHOP);
    let create = async |id: &str, sale: Value, more: Value| {
        let terms = json!({ "stock": 2, "beginsAt": "2020-01-01T00:00:00Z", "endsAt": "2099-01-01T00:00:00Z" });
        assert_eq!(admin.voucher(SHOP, merged(json!({ "sale": merged(terms, sale) }), more)).await, id);
    };

    create(DRAWN, json!({ "beginsAt": in_seconds(1800), "draw": {}, "waitingList": true }), json!({})).await;
    let entrants = enter(api, DRAWN, 0..6).await;
    let ranked = by_ticket(&admin.close_draw(DRAWN).await["seed"], entrants);
    site.until_winners_are(DRAWN, &ranked[..2]).await;
    for buyer in ["left", "late"] {
        assert_eq!(api.buyer(buyer).join(DRAWN).await, "JOINED");
    }
    until("all have numbers", async || !api.buyer(&ranked[5]).entry(DRAWN).await["ahead"].is_null()).await;
    for buyer in [&*ranked[3], "left"] {
        api.buyer(buyer).leave(DRAWN).await;
    }
    assert_eq!(admin.ask(&create_voucher(KEYED_DRAW), json!({})).await["voucher"]["id"], DRAWING);
    assert_eq!(api.with_role("ann", "gold").join(DRAWING).await, "JOINED");

    create(EDITED, json!({}), json!({ "title": "Before", "validity": { "until": "2099-06-01T00:00:00Z" } })).await;
    let scanned = api.buyer("ann").win(EDITED).await;
    admin.change("Voucher", EDITED, json!({ "title": "After", "rules": "Weekdays only." })).await;
    api.buyer("bob").win(EDITED).await;
    api.with_role("mia", "manager:7").pay(&scanned, "r-1").await;
    let code = admin.order(&scanned).await["code"].take();
    admin.undo(&scanned, &admin.redeem(&code, "undone").await["order"]["redeemedAt"]).await;

    create(CALLED_OFF, json!({}), json!({})).await;
    admin.pay(&api.buyer("ann").win(CALLED_OFF).await, "pay-4").await;
    api.buyer("bob").win(CALLED_OFF).await;
    admin.call_off(CALLED_OFF).await;
    create(PAUSED, json!({}), json!({})).await;
    until("five events have been refused", async || site.count("events WHERE attempts > 0").await == 5).await;

    let order = ORDER.replacen("id", "id offer { title rules validity { until } } usableUntil redeemedBy", 1);
    let line = "waiting waitingList cancelledAt audience { role } draw { entriesOpenAt seedHash seed entrants lastWinningTicket }";
    let period = r#"from: "2020-01-01T00:00:00Z", until: "2098-01-01T00:00:00Z", shopId: 7"#;
    let mut requests = vec![
        KEYED_SHOP.into(),
        KEYED_TYPE.into(),
        create_voucher(KEYED_DRAW),
        format!(
            "{{ vouchers(filter: {{ shopId: 7 }}) {{ nodes {{ id title validity {{ days }} sale {{ {line} }} }} }} }}"
        ),
        format!("{{ salesReport({period}) {{ nodes {{ voucher {{ id }} confirmed paid redeemed }} }} }}"),
        format!(
            r#"mutation {{ redeemOrder(code: {code}, idempotencyKey: "undone") {{ userErrors {{ code field }} }} }}"#
        ),
        format!(
            r#"mutation {{ payOrder(id: "{scanned}", paymentReference: "r-1") {{ userErrors {{ code field }} }} }}"#
        ),
    ];
    let entries = "nodes { id buyerId status ticket createdAt order { id } }";
    requests.extend([DRAWN, DRAWING].map(|id| format!("{{ entries(voucherId: {id}) {{ {entries} }} }}")));
    requests.extend(
        [EDITED, CALLED_OFF].map(|id| format!("{{ orders(filter: {{ voucherId: {id} }}) {{ nodes {order} }} }}")),
    );
    requests
}

/// What a sender delivers of the shop's events, apart from confirmations.
pub async fn deliver(site: &Site) -> Vec<Value> {
    let receiver = Receiver::start().await;
    let _sender = site.serve(&receiver.settings(&[("role", "worker")])).await;
    let own = || {
        let is_own = |event: &Value| event["data"]["shopId"] == SHOP && event["type"] != "order.confirmed";
        Vec::from_iter(receiver.taken().into_iter().filter(is_own))
    };
    until("the refused events arrive", async || own().len() >= 5).await;
    own()
}

/// The line moves on in its order, and the open draw can still be closed.
pub async fn go_on(site: &Site, server: &Server) {
    let (admin, entrants) = (server.admin(), (0..6).map(|number| format!("buyer-{number}")).collect());
    let ranked = by_ticket(&admin.line(DRAWN).await["draw"]["seed"], entrants);
    for (ahead, buyer) in [&*ranked[2], &ranked[4], &ranked[5], "late"].into_iter().enumerate() {
        assert_eq!(server.buyer(buyer).entry(DRAWN).await["ahead"], ahead, "{buyer}");
    }
    admin.change("Sale", DRAWN, json!({ "stock": 4 })).await;
    site.until_winners_are(DRAWN, &[0, 1, 2, 4].map(|rank| &ranked[rank])).await;
    admin.close_draw(DRAWING).await;
    site.until_winners_are(DRAWING, &["ann"]).await;
    assert_eq!(server.buyer("cat").outcome(CALLED_OFF).await, "ENDED");
}
