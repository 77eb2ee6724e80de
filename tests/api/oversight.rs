//! An admin's block, and the history of a voucher.

use crate::support::{
    client::{distant_waves, money, sale_input},
    proxy::{Link, Trap},
    *,
};

const HISTORY: &str = "query($after: String) { voucher(id: 1) { history(first: 2, after: $after) {
    nodes { at by action fields { name before after } } pageInfo { hasNextPage endCursor }
} } }";

/// Oldest first, each as its time and a line of text.
async fn history(client: &Client) -> Vec<(String, String)> {
    let (mut changes, mut after) = (Vec::new(), Value::Null);
    loop {
        let mut page = client.ask(HISTORY, json!({ "after": after })).await["history"].take();
        for change in page["nodes"].as_array().unwrap() {
            let value = |value: &Value| value.as_str().unwrap_or("none").to_owned();
            let field =
                |it: &Value| format!("{} {} > {}", text(&it["name"]), value(&it["before"]), value(&it["after"]));
            let fields = Vec::from_iter(change["fields"].as_array().unwrap().iter().map(field)).join("; ");
            changes.insert(
                0,
                (text(&change["at"]), format!("{} {}: {fields}", text(&change["by"]), text(&change["action"]))),
            );
        }
        if page["pageInfo"]["hasNextPage"] == false {
            return changes;
        }
        after = page["pageInfo"]["endCursor"].take();
    }
}

async fn since_creation(client: &Client) -> Vec<String> {
    history(client).await.into_iter().skip(1).map(|(_, line)| line).collect()
}

#[tokio::test]
async fn a_block_holds_until_an_admin_lifts_it() {
    let site = Site::new().await;
    let (server, other) = (site.serve(&[]).await, site.serve(&[]).await);
    let (admin, manager) = (server.admin(), other.with_role("mia", "manager:1"));
    let voucher = admin.open_sale(5).await;
    let order = server.buyer("ann").win(&voucher).await;
    admin.change("Voucher", &voucher, json!({ "blocked": true })).await;
    assert_eq!(other.buyer("bob").outcome(&voucher).await, "NOT_FOUND");

    for (client, input) in [
        (&manager, json!({ "listed": true })),
        (&admin, json!({ "listed": true })),
        (&admin, json!({ "listed": true, "blocked": true })),
    ] {
        let refusal = client.update("Voucher", &voucher, input).await;
        assert_eq!(user_errors(&refusal), ["WRONG_STATE input.listed"]);
        assert_eq!(refusal["userErrors"][0]["reason"], "VOUCHER_BLOCKED");
    }
    // Its manager can put right what was wrong with it, and what was sold stands.
    manager.change("Voucher", &voucher, json!({ "title": "Honest lunch" })).await;
    let shown = manager.ask("{ voucher(id: 1) { title listed blocked } }", json!({})).await;
    assert_eq!(shown, json!({ "title": "Honest lunch", "listed": false, "blocked": true }));
    assert_eq!(admin.pay(&order, "one").await["order"]["status"], "PAID");

    admin.change("Voucher", &voucher, json!({ "blocked": false })).await;
    assert_eq!(other.buyer("bob").outcome(&voucher).await, "NOT_FOUND");
    manager.change("Voucher", &voucher, json!({ "listed": true })).await;
    other.buyer("bob").win(&voucher).await;
}

#[tokio::test]
async fn the_history_tells_each_change_once() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, mia) = (server.admin(), server.with_role("mia", "manager:1"));
    let new = json!({ "idempotencyKey": "k", "sale": sale_input(5), "validity": { "days": 3 } });
    let shop = admin.shop(json!({})).await;
    let voucher = mia.voucher(&shop, new.clone()).await;
    assert_eq!(mia.voucher(&shop, new).await, voucher);
    let order = server.buyer("ann").win(&voucher).await;
    admin.act("cancel", &[("id", &order)]).await;

    for (client, noun, input) in [
        (&mia, "Sale", json!({ "paused": true })),
        (&admin, "Sale", json!({ "paused": false, "stock": 9, "perBuyer": 1 })),
        (&mia, "Voucher", json!({ "title": "Tea", "validity": { "until": "2099-01-01T08:00:00+08:00" } })),
        (&admin, "Voucher", json!({ "blocked": true })),
    ] {
        client.change(noun, &voucher, input.clone()).await;
        admin.change(noun, &voucher, input).await;
    }
    assert_eq!(user_errors(&mia.update("Sale", &voucher, json!({ "stock": 1 })).await), ["WRONG_STATE input.stock"]);
    let cancelled_at = text(&mia.call_off(&voucher).await["voucher"]["sale"]["cancelledAt"]);
    admin.call_off(&voucher).await;

    let all = history(&mia).await;
    assert!(all[0].1.starts_with("mia createVoucher: title none > Lunch; price none > 10.00 CNY;"), "{all:?}");
    assert_eq!(all[5], (cancelled_at.clone(), format!("mia cancelSale: cancelledAt none > {cancelled_at}")));
    assert_eq!(
        since_creation(&mia).await[..4],
        [
            "mia updateSale: paused false > true",
            "operator updateSale: stock 5 > 9; paused true > false",
            "mia updateVoucher: title Lunch > Tea; validity.until none > 2099-01-01T00:00:00Z; validity.days 3 > none",
            "operator updateVoucher: listed true > false; blocked false > true",
        ]
    );
    assert_eq!(all.len(), 6);
}

#[tokio::test]
async fn every_field_that_can_be_changed_is_in_the_history() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let voucher = admin.sale_with(5, json!({ "beginsAt": in_seconds(600) })).await;
    let values = json!({
        "title": "Tea", "subtitle": "Hot", "rules": "None", "listed": false, "blocked": true,
        "price": money("1", "CNY"), "value": money("2", "CNY"), "validity": { "days": 1 },
        "alsoAt": [admin.shop(json!({})).await], "stock": 6, "beginsAt": in_seconds(700), "endsAt": in_seconds(4000),
        "paused": true, "paymentWindowSeconds": 5, "waitingList": true, "audience": { "role": "gold" },
        "waves": distant_waves(&[1]), "perBuyer": 2, "retries": 1, "images": ["/tea.jpg"],
    });
    for noun in ["Voucher", "Sale"] {
        let query = format!(r#"{{ __type(name: "Update{noun}Input") {{ inputFields {{ name }} }} }}"#);
        let fields = admin.ask(&query, json!({})).await["inputFields"].take();
        for name in fields.as_array().unwrap().iter().map(|it| text(&it["name"])).filter(|name| name != "sale") {
            admin.change(noun, &voucher, json!({ &name: values[&name] })).await;
            let latest = since_creation(&admin).await.pop().unwrap();
            assert!(latest.starts_with(&format!("operator update{noun}: {name}")), "{name}: {latest}");
        }
    }
}

#[tokio::test]
async fn a_change_that_does_not_commit_leaves_no_history() {
    let site = Site::new().await;
    let (_, mysql) = site.proxies().await;
    let api = site.serve(&[("database_url", &mysql.url), ("role", "api")]).await;
    let voucher = api.admin().open_sale(5).await;
    mysql.trap("UPDATE `vouchers`", Trap::CutRequest);
    let rename = r#"mutation { updateVoucher(id: 1, input: { title: "Tea" }) { __typename } }"#;
    assert_eq!(code(&api.admin().raw(rename, json!({})).await), "UNAVAILABLE");
    api.admin().change("Sale", &voucher, json!({ "stock": 6 })).await;
    assert_eq!(since_creation(&api.admin()).await, ["operator updateSale: stock 5 > 6"]);
}

#[tokio::test]
async fn a_pause_that_redis_has_held_gets_into_the_history_with_its_own_time_and_author() {
    let (paused, restocked) = ("mia of noodles updateSale: paused false > true", "operator updateSale: stock 5 > 6");
    // What comes next, before any worker has seen it.
    for (next, expected) in [
        (json!({}), &[paused, restocked][..]),
        (json!({ "paused": true }), &[paused, restocked]),
        (json!({ "paused": false }), &[paused, restocked, "operator updateSale: paused true > false"]),
    ] {
        let site = Site::new().await;
        let (_, mysql) = site.proxies().await;
        let cut_off = site.serve(&[("database_url", &mysql.url), ("role", "api")]).await;
        let voucher = cut_off.admin().open_sale(5).await;
        mysql.set(Link::Down);
        for name in ["mia of noodles", "max"] {
            cut_off.with_role(name, "manager:1").change("Sale", &voucher, json!({ "paused": true })).await;
        }

        let api = site.serve(&[("role", "api")]).await;
        api.admin().change("Sale", &voucher, json!({ "stock": 6 })).await;
        api.admin().change("Sale", &voucher, next).await;
        let _worker = site.serve(&[("role", "worker")]).await;
        until("the gate holds it no more", async || site.keys("*:pauses").await.is_empty()).await;
        assert_eq!(since_creation(&api.admin()).await, expected);
    }
}

#[tokio::test]
async fn only_an_admin_can_delete_a_blocked_voucher() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, manager) = (server.admin(), server.with_role("m", "manager:1"));
    let voucher = admin.sale_with(1, json!({ "beginsAt": in_seconds(600) })).await;
    admin.change("Voucher", &voucher, json!({ "blocked": true })).await;
    let refused = manager.delete("Voucher", &voucher).await;
    assert_eq!(user_errors(&refused), ["WRONG_STATE id"]);
    assert_eq!(refused["userErrors"][0]["reason"], "VOUCHER_BLOCKED");
    assert_eq!(admin.delete("Voucher", &voucher).await["deletedId"], voucher);
}
