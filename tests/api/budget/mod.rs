//! `max_cost` bounds the real answer and the work behind it, on the largest data that the limits allow.

mod largest;
mod routes;

use futures_util::future::join_all;

use self::{largest::Largest, routes::Routes};
use crate::support::{socket::Socket, *};

fn is_over_budget(reply: &Value) -> bool {
    reply["errors"].as_array().is_some_and(|all| all.iter().any(|it| text(&it["message"]).contains("max_cost")))
}

/// An item of a list of scalars counts as a field.
fn count_fields(value: &Value) -> usize {
    match value {
        Value::Object(fields) => fields.len() + fields.values().map(count_fields).sum::<usize>(),
        Value::Array(items) => items.iter().map(|item| count_fields(item).max(1)).sum(),
        _ => 0,
    }
}

#[tokio::test]
async fn every_list_pays_for_its_items_and_every_field_asks_the_stores_once() {
    let Largest { site, server, order, code: used } = Largest::build().await;
    let ann = |server: &Server| server.with_claims(json!({ "sub": "ann", "roles": ["admin", "payments"] }));
    let (redis, mysql) = site.proxies().await;
    let tight = site.serve(&[("role", "api"), ("max_cost", "600")]).await;
    let watched = site.serve(&[("role", "api"), ("redis_url", &redis.url), ("database_url", &mysql.url)]).await;
    let routes = Routes::find(&ann(&server), &order, &used).await;

    for list in routes.lists() {
        let (query, is_page) = (list.query(1), ["nodes", "edges"].contains(&list.name));
        let reply = ann(&server).raw(&query, json!({})).await;
        assert!(is_page || list.value_in(&reply).as_array().unwrap().len() > 1, "too short to tell: {query} {reply}");

        // With one item in each it would fit.
        let query = list.query(if list.is_of_objects { 250 } else { 450 });
        let reply = ann(&tight).raw(&query, json!({})).await;
        assert!(is_over_budget(&reply) || (is_page && count_fields(&reply["data"]) <= 600), "{query:.200}");
    }

    let requests = [redis.counter("\r\nHMGET"), redis.counter("\r\nEVAL"), mysql.counter("$")];
    let asked = || requests.iter().map(|count| count()).sum::<usize>();
    for field in routes.fields_of_queries() {
        ann(&watched).raw(&field.query(1), json!({})).await;
        let (before, query) = (asked(), field.query(120));
        let reply = ann(&watched).raw(&query, json!({})).await;
        assert!(code(&reply) == "none" || is_over_budget(&reply), "{query:.200} {}", reply["errors"][0]);
        // A look at all partitions takes 32, and the process has a few of its own to make.
        let things = field.value_in(&ann(&server).raw(&field.query(1), json!({})).await).as_array().map_or(0, Vec::len);
        assert!(asked() - before < 100 + 2 * things, "{} requests for {query:.200}", asked() - before);
    }
}

#[tokio::test]
async fn heavy_no_request_hurts_a_sale_and_an_honest_page_works() {
    let Largest { site, server, .. } = Largest::build().await;
    let ann = server.buyer("ann");
    let honest =
        "{ vouchers(first: 20) { nodes { id title alsoAt { id name address } sale { waves { at units } } } } }";
    let page = server.anonymous().ask(honest, json!({})).await;
    let lengths =
        |voucher: &Value| [&voucher["alsoAt"], &voucher["sale"]["waves"]].map(|it| it.as_array().unwrap().len());
    assert_eq!(Vec::from_iter(page["nodes"].as_array().unwrap().iter().map(lengths)), [[500, 100]; 20]);

    let of_vouchers = |fields: String| format!("{{ vouchers(first: 100) {{ nodes {{ {fields} }} }} }}");
    let waves = format!("sale {{ waves {{ {} }} }}", aliases(400, "at"));
    let around = |inner: &str| format!("myOrders {{ redeemedIn {{ vouchers(first: 1) {{ nodes {{ {inner} }} }} }} }}");
    let too_large = [
        of_vouchers("alsoAt { id }".into()),
        format!("{{ vouchers(first: 10) {{ nodes {{ shop {{ vouchers(first: 10) {{ nodes {{ {waves} }} }} }} }} }} }}"),
        format!("{{ voucher(id: 101) {{ {} }} }}", around(&around(&around(&aliases(9, "id"))))),
        of_vouchers(aliases(400, "rules")),
        format!("{{ vouchers(first: 20) {{ nodes {{ alsoAt {{ {}: id }} }} }} }}", "long".repeat(3000)),
        format!("{{ {} }}", aliases(400, "shopTypes { icon }")),
        format!("{{ voucher(id: 101) {{ {} }} }}", aliases(900, "rules")),
        // Each of these fails, and the errors are the answer.
        of_vouchers(aliases(100, "history { __typename }")),
        format!("{{ {} }}", String::from_iter((0..=100).map(|n| format!("a{n}: shops(first: {n}) {{ __typename }} ")))),
    ];
    for query in &too_large {
        let reply = ann.raw(query, json!({})).await;
        assert!(is_over_budget(&reply) && code(&reply) == "BAD_REQUEST", "{query:.200} {:.300}", reply.to_string());
        assert!(reply["data"].is_null() && reply["errors"].as_array().unwrap().len() == 1);
    }

    let sale = server.admin().open_sale(1000).await;
    let own_orders = of_vouchers(aliases(240, "myOrder { id }"));
    for (round, query) in too_large.iter().chain([&own_orders]).enumerate() {
        let buyers = Vec::from_iter((0..10).map(|number| server.buyer(&format!("buyer-{round}-{number}"))));
        let heavy = join_all(buyers.iter().map(|buyer| buyer.raw(query, json!({}))));
        let (replies, _) = tokio::join!(heavy, join_all(buyers.iter().map(|buyer| buyer.win(&sale))));
        assert!(replies.iter().all(|reply| count_fields(&reply["data"]) <= 50_000));
    }
    #[cfg(target_os = "linux")]
    assert!(server.peak_resident_mib() < 300, "{} MiB", server.peak_resident_mib());
    assert_eq!(site.orders(&sale).await.len(), 100);
}

#[tokio::test]
async fn a_mutation_that_has_taken_effect_loses_only_what_does_not_fit() {
    let site = Site::new().await.with("max_cost", "40");
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    let voucher = admin.sale_with(99, json!({ "perBuyer": 20 })).await;

    let buy = "mutation { seckill(voucherId: 1, quantity: 20) { outcome order { id } orders { id status usable } } }";
    let reply = ann.raw(buy, json!({})).await;
    let payload = &reply["data"]["seckill"];
    assert!(payload["outcome"] == "ACCEPTED" && payload["order"]["id"].is_string(), "{reply}");
    assert!(is_over_budget(&reply) && payload["orders"] == json!([]));
    assert_eq!(reply["errors"][0]["path"], json!(["seckill", "orders"]));

    let rules = format!("voucher {{ {} }} userErrors {{ code }}", aliases(200, "rules"));
    let edit = format!(
        "mutation($rules: String) {{ updateVoucher(id: {voucher}, input: {{ rules: $rules }}) {{ {rules} }} }}"
    );
    let roomy = site.serve(&[("max_cost", "300")]).await;
    let reply = roomy.admin().raw(&edit, json!({ "rules": "é".repeat(4096) })).await;
    assert!(is_over_budget(&reply));
    assert_eq!(reply["data"]["updateVoucher"], json!({ "voucher": null, "userErrors": [] }));

    // Nor does one that was refused look successful.
    let refused =
        format!("createShop(input: {{ name: \"\", address: \"\" }}) {{ userErrors {{ {} }} }}", aliases(30, "code"));
    let reply = admin.raw(&format!("mutation {{ {refused} }}"), json!({})).await;
    assert!(is_over_budget(&reply) && reply["data"]["createShop"]["userErrors"][0]["a0"] == "INVALID", "{reply}");
}

#[tokio::test]
async fn each_mutation_of_an_operation_sees_what_those_before_it_did() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    server.admin().sale_with(9, json!({ "perBuyer": 2 })).await;
    let buy = |quantity| format!("seckill(voucherId: 1, quantity: {quantity}) {{ voucher {{ myOrders {{ id }} }} }}");
    let reply = server.buyer("ann").raw(&format!("mutation {{ one: {} two: {} }}", buy(1), buy(2)), json!({})).await;
    assert_eq!(["one", "two"].map(|key| client::ids_of(&reply["data"][key]["voucher"]["myOrders"]).len()), [1, 2]);
}

#[tokio::test]
async fn a_batch_shares_one_budget_and_each_event_has_its_own() {
    let site = Site::new().await.with("max_cost", "150");
    let server = site.serve(&[]).await;
    let voucher = server.admin().sale_with(200, json!({ "waves": client::distant_waves(&[1; 100]) })).await;
    let page = json!({ "query": "{ voucher(id: 1) { sale { waves { at } } } }" });
    let replies: Value = server.anonymous().post(&json!([page, page])).send().await.unwrap().json().await.unwrap();
    assert_eq!([0, 1].map(|place| is_over_budget(&replies[place])), [false, true]);

    let watch = |fields| format!("subscription {{ saleUpdated(voucherId: 1) {{ sold waves {{ {fields} }} }} }}");
    let mut socket = Socket::watching(&server.anonymous(), &watch("at")).await;
    for sold in 1..4 {
        server.buyer(&sold.to_string()).win(&voucher).await;
        socket.event_with("sold", sold).await;
    }
    assert!(is_over_budget(&Socket::watching(&server.anonymous(), &watch("at units")).await.reply().await));
}
