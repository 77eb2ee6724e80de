//! What format 3 added: several units, second tries, waves, a chain, a block, histories and erasures.
//! All of it is in one shop and its branch, which the checks of the plain sales leave alone.

use super::recorder::create_voucher;
use crate::support::{client::ids_of, *};

const SHOP: &str = "8";
const BRANCH: &str = "9";
/// The voucher that uses every option. It follows those of format 2.
const CHAIN: &str = "12";

const KEYED_CHAIN: &str = r#"shopId: 8, alsoAt: [9], title: "Two each", idempotencyKey: "chain-1",
    price: { amount: 5, currency: "EUR" }, value: { amount: 8, currency: "EUR" },
    sale: { stock: 20, beginsAt: "2020-01-01T00:00:00Z", endsAt: "2099-01-01T00:00:00Z", perBuyer: 2, retries: 1,
            waves: [{ at: "2098-01-01T00:00:00Z", units: 5 }] }"#;

async fn erase(admin: &Client, buyer: &str) {
    let erase = format!(r#"mutation {{ eraseBuyer(buyerId: "{buyer}") {{ userErrors {{ reason }} }} }}"#);
    assert_eq!(admin.ask(&erase, json!({})).await["userErrors"], json!([]));
}

/// Gives requests whose answers must stay the same.
pub async fn run(site: &Site, api: &Server) -> Vec<String> {
    let (admin, _worker) = (api.admin(), site.serve(&[("role", "worker")]).await);
    for id in [SHOP, BRANCH] {
        assert_eq!(admin.shop(json!({ "name": format!("Chain {id}") })).await, id);
    }
    assert_eq!(admin.ask(&create_voucher(KEYED_CHAIN), json!({})).await["voucher"]["id"], CHAIN);
    let blocked = admin.voucher(SHOP, json!({ "title": "Blocked" })).await;
    admin.change("Voucher", &blocked, json!({ "blocked": true })).await;

    // Eve gives up both of her orders, and Gus has paid for two at once, of which the branch has scanned one.
    for (buyer, quantity) in [("eve", 2), ("erased", 1)] {
        for order in api.buyer(buyer).win_several(CHAIN, quantity).await {
            admin.act("cancel", &[("id", &order)]).await;
        }
    }
    let pair = api.buyer("gus").win_several(CHAIN, 2).await;
    let code = admin.pay_all(&pair, "pay-both").await["orders"][0]["code"].take();
    let cashier = api.with_role("cashier", &format!("till:{BRANCH}"));
    admin.undo(&pair[0], &cashier.redeem(&code, "first").await["order"]["redeemedAt"]).await;
    cashier.redeem(&code, "second").await;
    erase(&admin, "erased").await;
    until("the erasure is finished", async || site.count("erasures").await == 0).await;

    let period = r#"from: "2020-01-01T00:00:00Z", until: "2098-01-01T00:00:00Z", byRedeemingShop: true"#;
    let sale = "sale { perBuyer retries withheld waves { at units } }";
    let history = "history { nodes { at by action fields { name before after } } }";
    vec![
        create_voucher(KEYED_CHAIN),
        format!(
            r#"mutation {{ payOrders(ids: {}, paymentReference: "pay-both") {{ userErrors {{ code }} }} }}"#,
            json!(pair)
        ),
        format!(
            "{{ vouchers(filter: {{ shopId: {SHOP} }}) {{ nodes {{ id blocked alsoAt {{ id }} {sale} {history} }} }} }}"
        ),
        format!("{{ orders(filter: {{ shopId: {SHOP} }}) {{ nodes {{ id status buyerId redeemedIn {{ id }} }} }} }}"),
        format!("{{ salesReport({period}, shopId: {BRANCH}) {{ nodes {{ redeemedIn {{ id }} redeemed }} }} }}"),
    ]
}

/// No worker runs any more, so this erasure stays unfinished.
pub async fn leave_an_erasure(api: &Server) {
    erase(&api.admin(), "cashier").await;
}

/// The erasure is finished, the wave is found by the list that sorts by it, and Eve can try again.
pub async fn go_on(site: &Site, server: &Server) {
    until("the erasure is finished", async || site.count("erasures").await == 0).await;
    assert_eq!(site.count(&format!("orders WHERE voucher_id = {CHAIN} AND redeemed_by LIKE 'erased-%'")).await, 1);

    let waves = format!(
        "{{ vouchers(filter: {{ shopId: {SHOP} }}, orderBy: NEXT_UNITS_AT) {{ nodes {{ id sale {{ nextUnitsAt }} }} }} }}"
    );
    let next = json!([{ "id": CHAIN, "sale": { "nextUnitsAt": "2098-01-01T00:00:00Z" } }]);
    assert_eq!(server.admin().ask(&waves, json!({})).await["nodes"], next);

    let (eve, page) = (server.buyer("eve"), format!("{{ voucher(id: {CHAIN}) {{ myOrders {{ id }} }} }}"));
    let old = ids_of(&eve.ask(&page, json!({})).await["myOrders"]);
    let (outcome, new) = eve.ask_for(CHAIN, json!({ "quantity": 2, "after": old[1] })).await;
    assert_eq!((&*outcome, new.len()), ("ACCEPTED", 2));
    assert_eq!(ids_of(&eve.ask(&page, json!({})).await["myOrders"]), [old, new].concat());
}
