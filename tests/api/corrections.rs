//! Putting a mistake right.

use crate::support::{
    client::{ERRORS, money, sale_input},
    *,
};

suite!(queued = "queued", direct = "direct" => [a_price_changes_only_until_a_buyer_can_have_relied_on_it]);

async fn a_price_changes_only_until_a_buyer_can_have_relied_on_it(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    let voucher = admin.voucher(&admin.shop(json!({})).await, json!({})).await;
    let refusal = async |voucher: &str, changes: Value| user_errors(&admin.update("Voucher", voucher, changes).await);
    assert_eq!(ann.outcome(&voucher).await, "NOT_FOUND");
    assert_eq!(refusal(&voucher, json!({ "price": money("5", "JPY") })).await, ["INVALID input.value.currency"]);
    assert_eq!(refusal(&voucher, json!({ "sale": sale_input(0) })).await, ["INVALID input.sale.stock"]);

    let upcoming = merged(sale_input(5), json!({ "beginsAt": in_seconds(600), "paymentWindowSeconds": 60 }));
    admin.change("Voucher", &voucher, json!({ "sale": upcoming })).await;
    assert_eq!(refusal(&voucher, json!({ "sale": upcoming })).await, ["WRONG_STATE input.sale"]);
    admin.change("Voucher", &voucher, json!({ "price": money("0", "JPY"), "value": money("500", "JPY") })).await;
    assert_eq!(ann.outcome(&voucher).await, "NOT_STARTED");
    admin.change("Sale", &voucher, json!({ "beginsAt": in_seconds(-1) })).await;
    assert_eq!(refusal(&voucher, json!({ "value": money("600", "JPY") })).await, ["WRONG_STATE input.value"]);
    // A form sends back what it has not changed.
    admin.change("Voucher", &voucher, json!({ "price": money("0.0", "JPY"), "title": "Free lunch" })).await;
    assert!(ann.order(&ann.win(&voucher).await).await["code"].is_string());

    let draw = admin.voucher("1", json!({})).await;
    admin.change("Voucher", &draw, json!({ "sale": merged(upcoming, json!({ "draw": {} })) })).await;
    admin.change("Voucher", &draw, json!({ "price": money("9", "CNY") })).await;
    assert_eq!(ann.join(&draw).await, "JOINED");
    assert_eq!(refusal(&draw, json!({ "price": money("8", "CNY") })).await, ["WRONG_STATE input.price"]);
    site.check_all(&server).await;
}

#[tokio::test]
async fn a_new_payment_window_is_for_later_orders() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, voucher) = (server.admin(), server.admin().sale_with(5, json!({ "paymentWindowSeconds": 600 })).await);
    let first = server.buyer("ann").win(&voucher).await;
    let refused = admin.update("Sale", &voucher, json!({ "paymentWindowSeconds": 0 })).await;
    assert_eq!(user_errors(&refused), ["INVALID input.paymentWindowSeconds"]);
    admin.change("Sale", &voucher, json!({ "paymentWindowSeconds": null })).await;
    assert_eq!(admin.sale(&voucher).await["paymentWindowSeconds"], Value::Null);
    let second = server.buyer("bob").win(&voucher).await;
    assert!(admin.order(&first).await["payBy"].is_string() && admin.order(&second).await["payBy"].is_null());
}

#[tokio::test]
async fn shop_types_are_edited_and_deleted_and_keys_make_no_second() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let create = format!(
        "mutation($input: CreateShopTypeInput!) {{ createShopType(input: $input) {{ shopType {{ id }} {ERRORS} }} }}"
    );
    let create = async |name: &str| {
        admin.ask(&create, json!({ "input": { "name": name, "icon": "i", "idempotencyKey": "k" } })).await
    };
    let (first, repeat) = tokio::join!(create("Fod"), create("Fod"));
    assert_eq!((&first["shopType"]["id"], &first), (&json!("1"), &repeat));
    assert_eq!(user_errors(&create("Tea").await), ["CONFLICT input.idempotencyKey"]);

    let input = json!({ "typeId": "1", "idempotencyKey": "k" });
    assert_eq!([admin.shop(input.clone()).await, admin.shop(input.clone()).await], ["1"; 2]);
    let other = admin.create_shop(merged(input.clone(), json!({ "name": "Other" }))).await;
    assert_eq!(user_errors(&other), ["CONFLICT input.idempotencyKey"]);

    assert_eq!(user_errors(&admin.update("ShopType", "1", json!({ "name": null })).await), ["INVALID input.name"]);
    admin.change("ShopType", "1", json!({ "name": "Food", "icon": null })).await;
    let shown = admin.ask("{ shop(id: 1) { type { name icon } } }", json!({})).await;
    assert_eq!(shown["type"], json!({ "name": "Food", "icon": null }));
    assert_eq!(user_errors(&admin.delete("ShopType", "1").await), ["WRONG_STATE id"]);
    admin.delete("Shop", "1").await;
    assert_eq!(admin.delete("ShopType", "1").await["deletedId"], "1");
    assert_eq!(admin.ask("{ shopTypes { id } }", json!({})).await, json!([]));
    assert_eq!(create("Tea").await["shopType"]["id"], "2");
}

#[tokio::test]
async fn vouchers_are_found_by_title_and_listing() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, shop) = (server.admin(), server.admin().shop(json!({})).await);
    for (title, listed) in [("Mario’s Café", true), ("CAFE draft", false), ("100% tea", true)] {
        admin.voucher(&shop, json!({ "title": title, "listed": listed })).await;
    }
    let found = async |client: &Client, filter: &str| {
        let page = client.ask(&format!("{{ vouchers(filter: {{ {filter} }}) {{ nodes {{ id }} }} }}"), json!({})).await;
        String::from_iter(page["nodes"].as_array().unwrap().iter().map(|node| text(&node["id"])))
    };
    assert_eq!([found(&admin, r#"title: " cafe""#).await, found(&admin, r#"title: "%""#).await], ["21", "3"]);
    assert_eq!(
        [found(&admin, "shopId: 1, listed: false").await, found(&server.anonymous(), "listed: false").await],
        ["2", ""]
    );
    admin.change("Voucher", "1", json!({ "title": "ＴＥＡ’s" })).await;
    assert_eq!(found(&admin, r#"title: "tea's""#).await, "1");
}
