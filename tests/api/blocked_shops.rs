//! What only an admin may do to a shop: block it, and rate it.

use crate::support::{
    client::{money, sale_input},
    proxy::Link,
    *,
};

async fn standing(admin: &Client) -> Vec<String> {
    let page = admin.ask("{ vouchers { nodes { listed blocked } } }", json!({})).await;
    let word = |it: &Value| match (it["listed"] == true, it["blocked"] == true) {
        (true, false) => "listed",
        (false, false) => "unlisted",
        (false, true) => "blocked",
        (true, true) => "both",
    };
    page["nodes"].as_array().unwrap().iter().rev().map(|it| word(it).into()).collect()
}

suite!(queued = "queued", direct = "direct" => [a_blocked_shop_sells_nothing_and_its_codes_go_on_working]);

async fn a_blocked_shop_sells_nothing_and_its_codes_go_on_working(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (server, other) = (site.serve(&[("role", "api")]).await, site.serve(&[]).await);
    let (admin, manager, ann) = (server.admin(), other.with_role("mia", "manager:1"), other.buyer("ann"));
    let (voucher, honest) = (admin.open_sale(5).await, admin.shop(json!({})).await);
    admin.voucher("1", json!({})).await;
    let chain = json!({ "alsoAt": ["1"], "price": money("0", "CNY"), "sale": sale_input(5) });
    let chain = admin.voucher(&honest, chain).await;
    let order = ann.win(&voucher).await;

    admin.change("Shop", "1", json!({ "blocked": true })).await;
    assert_eq!(other.buyer("bob").outcome(&voucher).await, "NOT_FOUND");
    assert_eq!(standing(&admin).await, ["blocked", "blocked", "listed"]);
    let history = "{ voucher(id: 1) { history(first: 1) { nodes { by action } } } }";
    assert_eq!(
        admin.ask(history, json!({})).await["history"]["nodes"],
        json!([{ "by": "operator", "action": "updateShop" }])
    );

    for (client, sees) in [
        (server.anonymous(), false),
        (server.buyer("ann"), false),
        (server.with_role("max", "manager:2"), false),
        (server.with_role("tim", "till:1"), true),
        (server.with_role("mia", "manager:1"), true),
        (server.admin(), true),
    ] {
        let found = client.raw("{ shop(id: 1) { blocked } shops { totalCount nodes { id } } }", json!({})).await;
        assert_eq!(found["data"]["shop"], json!(sees.then(|| json!({ "blocked": true }))));
        assert_eq!(found["data"]["shops"]["totalCount"], 1 + i32::from(sees));
        assert_eq!(found["data"]["shops"]["nodes"][0]["id"], if sees { "1" } else { "2" });
    }

    // The same voucher cannot be made again, but as a draft.
    let again = manager.create_voucher("1", json!({ "sale": sale_input(5) })).await;
    assert_eq!(again["userErrors"][0]["reason"], "SHOP_BLOCKED");
    let draft = manager.voucher("1", json!({ "listed": false, "sale": sale_input(5) })).await;
    for (client, id) in [(&manager, &draft), (&admin, &voucher)] {
        let input = if *id == draft { json!({ "listed": true }) } else { json!({ "listed": true, "blocked": false }) };
        assert_eq!(client.update("Voucher", id, input).await["userErrors"][0]["reason"], "SHOP_BLOCKED");
    }

    let till = other.with_role("tim", "till:1");
    let paid = admin.pay(&order, "one").await["order"]["code"].take();
    let free = ann.order(&ann.win(&chain).await).await["code"].take();
    for code in [paid, free] {
        assert_eq!(till.redeem(&code, &text(&code)).await["order"]["status"], "REDEEMED");
    }
    let own = ann.ask("{ myOrders { nodes { voucher { shop { id } alsoAt { id } } } } }", json!({})).await;
    assert_eq!(own["nodes"][0]["voucher"], json!({ "shop": { "id": "2" }, "alsoAt": [{ "id": "1" }] }));
    assert_eq!(own["nodes"][1]["voucher"]["shop"]["id"], "1");

    admin.change("Shop", "1", json!({ "blocked": false })).await;
    assert_eq!(standing(&admin).await, ["blocked", "blocked", "listed", "unlisted"]);
    assert_eq!(server.anonymous().ask("{ shop(id: 1) { blocked } }", json!({})).await["blocked"], false);
    manager.change("Voucher", &draft, json!({ "listed": true })).await;
    ann.win(&draft).await;
}

#[tokio::test]
async fn a_worker_finishes_a_block_that_was_cut_short() {
    let site = Site::new().await;
    let (redis, _) = site.proxies().await;
    let server = site.serve(&[("role", "api"), ("redis_url", &redis.url)]).await;
    let admin = server.admin();
    let sale = admin.open_sale(5).await;
    admin.voucher("1", json!({})).await;

    redis.set(Link::Down);
    let block = "mutation { updateShop(id: 1, input: { blocked: true }) { shop { id } } }";
    assert_eq!(code(&admin.raw(block, json!({})).await), "UNAVAILABLE");
    assert_eq!(site.count("vouchers WHERE listed").await, 1);

    let other = site.serve(&[]).await;
    until("the block is finished", async || site.count("shop_blocks").await == 0).await;
    assert_eq!(standing(&other.admin()).await, ["blocked", "blocked"]);
    assert_eq!(other.buyer("bob").outcome(&sale).await, "NOT_FOUND");
}

#[tokio::test]
async fn a_manager_can_send_the_rating_back_but_not_change_it() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (shop, manager) = (server.admin().shop(json!({ "rating": 3.7 })).await, server.with_role("mia", "manager:1"));
    manager.change("Shop", &shop, json!({ "name": "Noodle Bar", "rating": 3.7 })).await;
    for rating in ["5", "null"] {
        let change = format!(
            r#"mutation {{ updateShop(id: 1, input: {{ name: "Best", rating: {rating} }}) {{ __typename }} }}"#
        );
        assert_eq!(code(&manager.raw(&change, json!({})).await), "FORBIDDEN");
    }
    let shown = manager.ask("{ shop(id: 1) { name rating } }", json!({})).await;
    assert_eq!(shown, json!({ "name": "Noodle Bar", "rating": 3.7 }));
}
