//! What was sold stays sold, a code works within its validity, and a mistaken scan can be undone.

use chrono::{DateTime, TimeDelta, Utc};

use crate::support::{
    client::{money, sale_input},
    proxy::Link,
    socket::Socket,
    *,
};

suite!(queued = "queued", direct = "direct" => [an_order_keeps_the_offer_that_it_was_made_under, a_scan_is_undone_once]);

async fn terms(client: &Client, order: &str) -> Value {
    let fields =
        "offer { title rules price { amount } validity { days } } usableFrom usableUntil paidAt voucher { title }";
    client.ask(&format!("{{ order(id: \"{order}\") {{ {fields} }} }}"), json!({})).await
}

fn time(value: &Value) -> DateTime<Utc> {
    text(value).parse().unwrap()
}

async fn an_order_keeps_the_offer_that_it_was_made_under(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (one, two) = (site.serve(&[]).await, site.serve(&[]).await);
    let (admin, voucher) = (one.admin(), one.admin().open_sale(5).await);
    let mut orders = Vec::new();
    for (title, validity) in
        [("Dinner for two", json!({ "days": 30 })), ("Soup for one", json!(null)), ("Tea", json!({}))]
    {
        admin.change("Voucher", &voucher, json!({ "title": title, "rules": title, "validity": validity })).await;
        orders.push((text(&two.buyer(title).buy(&voucher).await["order"]["id"]), title));
    }
    admin.change("Voucher", &voucher, json!({ "title": "Nothing" })).await;
    for (order, title) in &orders {
        admin.pay(order, order).await;
        let seen = terms(&one.buyer(title), order).await;
        assert_eq!(
            [&seen["offer"]["title"], &seen["offer"]["rules"], &seen["voucher"]["title"]],
            [title, title, "Nothing"]
        );
    }
    let (first, second) = (terms(&admin, &orders[0].0).await, terms(&admin, &orders[1].0).await);
    assert_eq!(time(&first["usableUntil"]) - time(&first["paidAt"]), TimeDelta::days(30));
    assert_eq!([&first["usableFrom"], &second["usableUntil"], &second["offer"]["validity"]], [&Value::Null; 3]);
}

#[tokio::test]
async fn a_win_shows_its_offer_while_mysql_is_away() {
    let site = Site::new().await;
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("database_url", &mysql.url)]).await;
    server.admin().sale(&server.admin().open_sale(5).await).await;
    mysql.set(Link::Down);
    let won =
        server.buyer("ann").ask("mutation { seckill(voucherId: 1) { order { offer { title } } } }", json!({})).await;
    assert_eq!(won["order"]["offer"]["title"], "Lunch");
}

#[tokio::test]
async fn a_code_works_only_within_its_validity() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, shop) = (server.admin(), server.admin().shop(json!({})).await);
    let paid = async |validity: Value| {
        let voucher = admin.voucher(&shop, json!({ "sale": sale_input(1), "validity": validity })).await;
        let order = server.buyer("ann").win(&voucher).await;
        (admin.pay(&order, &order).await["order"].take(), order, voucher)
    };

    let (early, id, voucher) = paid(json!({ "from": "2099-01-01T08:00:00+08:00", "days": 1 })).await;
    assert_eq!(terms(&admin, &id).await["usableUntil"], "2099-01-02T00:00:00Z");
    // Not for this order, which was made before.
    admin.change("Voucher", &voucher, json!({ "validity": null })).await;
    let refusal = admin.redeem(&early["code"], "a").await;
    assert_eq!((user_errors(&refusal), &refusal["order"]), (vec!["WRONG_STATE code".into()], &early));
    assert_eq!(refusal["userErrors"][0]["message"], "The code cannot be used before 2099-01-01T00:00:00Z.");

    let (late, id, _) = paid(json!({ "days": 2 })).await;
    site.execute(&format!("UPDATE orders SET paid_at = '2020-01-01' WHERE id = {id}")).await;
    let refusal = admin.redeem(&late["code"], "b").await;
    assert_eq!(refusal["userErrors"][0]["message"], "The code could be used until 2020-01-03T00:00:00Z.");
    assert_eq!(admin.act("refund", &[("id", &id)]).await["order"]["status"], "REFUNDED");

    let (good, ..) = paid(json!({ "from": in_seconds(-5), "until": in_seconds(7200), "days": 1 })).await;
    assert_eq!(admin.redeem(&good["code"], "c").await["order"]["status"], "REDEEMED");
}

#[tokio::test]
async fn a_bad_validity_writes_nothing() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, shop) = (server.admin(), server.admin().shop(json!({})).await);
    let voucher =
        admin.voucher(&shop, json!({ "sale": sale_input(1), "validity": { "until": in_seconds(7200) } })).await;
    for (validity, field) in [
        (json!({ "from": in_seconds(9000), "until": in_seconds(8000) }), "until"),
        (json!({ "until": in_seconds(60) }), "until"),
        (json!({ "days": 0 }), "days"),
        (json!({ "days": i32::MAX }), "days"),
    ] {
        let expected = [format!("INVALID input.validity.{field}")];
        let created = admin.create_voucher(&shop, json!({ "sale": sale_input(1), "validity": validity })).await;
        assert_eq!(user_errors(&created), expected);
        assert_eq!(user_errors(&admin.update("Voucher", &voucher, json!({ "validity": validity })).await), expected);
    }
    let extended = admin.update("Sale", &voucher, json!({ "endsAt": in_seconds(9000) })).await;
    assert_eq!(user_errors(&extended), ["INVALID input.endsAt"]);
    assert_eq!([site.count("vouchers").await, site.count("past_offers").await], [1, 0]);
}

async fn a_scan_is_undone_once(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (server, other) = (site.serve(&[]).await, site.serve(&[]).await);
    let (manager, till) = (server.with_role("mia", "manager:1"), server.with_role("tom", "till:1"));
    let shop = server.admin().shop(json!({})).await;
    for (price, before) in [("10", "PAID"), ("0", "CONFIRMED")] {
        let voucher = manager.voucher(&shop, json!({ "sale": sale_input(1), "price": money(price, "CNY") })).await;
        let id = server.buyer("ann").win(&voucher).await;
        manager.pay(&id, &id).await;
        let code = server.buyer("ann").order(&id).await["code"].take();
        let watch = format!("subscription {{ orderUpdated(id: \"{id}\") {{ status redeemedAt }} }}");
        let mut socket = Socket::watching(&other.buyer("ann"), &watch).await;
        assert_eq!(socket.event().await["status"], before);

        let first = till.redeem(&code, "first").await["order"].take();
        assert_eq!(socket.event().await["status"], "REDEEMED");
        assert_eq!(
            manager.ask(&format!("{{ order(id: \"{id}\") {{ redeemedBy }} }}"), json!({})).await["redeemedBy"],
            "tom"
        );
        assert_eq!(user_errors(&manager.undo(&id, &first["createdAt"]).await), ["WRONG_STATE redeemedAt"]);
        let undone = manager.undo(&id, &first["redeemedAt"]).await;
        assert_eq!(socket.event().await, json!({ "status": before, "redeemedAt": null }));
        assert!(time(&undone["order"]["updatedAt"]) > time(&first["updatedAt"]));
        let since =
            format!("{{ orders(filter: {{ updatedSince: {} }}) {{ nodes {{ status }} }} }}", first["updatedAt"]);
        assert_eq!(manager.ask(&since, json!({})).await["nodes"], json!([{ "status": before }]));

        assert_eq!(manager.undo(&id, &first["redeemedAt"]).await, undone);
        assert_eq!(user_errors(&till.redeem(&code, "first").await), ["WRONG_STATE code"]);
        let second = till.redeem(&code, "second").await;
        assert_eq!(socket.event().await["redeemedAt"], second["order"]["redeemedAt"]);
        assert_eq!(manager.undo(&id, &first["redeemedAt"]).await, second);
    }
    let log = server.log();
    assert!(
        log.lines().any(|line| ["mia", "undoRedemption", "Wrong table"].iter().all(|part| line.contains(part))),
        "{log}"
    );
    site.check_all(&server).await;
}

#[tokio::test]
async fn an_order_holds_its_shop_its_amount_and_the_offer_that_it_was_admitted_under() {
    let site = Site::new().await;
    let api = site.serve(&[("role", "api")]).await;
    let (admin, price) = (api.admin(), json!({ "amount": "999999999999999.995", "currency": "KWD" }));
    let shop = admin.shop(json!({})).await;
    let voucher = admin.voucher(&shop, json!({ "sale": sale_input(3), "price": price, "value": price })).await;
    for (buyer, next_title) in [("ann", "Dinner"), ("bob", "Supper"), ("cy", "Supper")] {
        api.buyer(buyer).buy(&voucher).await;
        admin.change("Voucher", &voucher, json!({ "title": next_title })).await;
    }
    let _worker = site.serve(&[("role", "worker")]).await;
    site.check_promises(&api).await;
    let rows: Vec<String> =
        site.sql("SELECT CONCAT_WS(' ', shop_id, amount, currency, offer_version) FROM orders ORDER BY id").await;
    assert_eq!(rows, [0, 1, 2].map(|version| format!("{shop} 999999999999999.9950 KWD {version}")));
}
