//! The sale's suite, which every mode must pass.

use crate::support::{client::*, *};

conformance!(queued = "queued", direct = "direct", locked = "locked" => [
    a_buyer_wins_once,
    outcomes_come_in_their_order,
    a_crowd_on_two_servers_buys_exactly_the_stock,
    buyers_are_compared_byte_for_byte,
    unknown_vouchers_are_not_found_without_a_query_each,
    a_sale_opens_and_closes_by_the_clock,
    a_change_takes_effect_on_all_servers_at_once,
    stock_goes_down_only_when_that_is_safe,
    orders_belong_to_their_buyers,
]);

async fn a_buyer_wins_once(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (voucher, ann) = (server.admin().open_sale(2).await, server.buyer("ann"));

    let first = ann.buy(&voucher).await;
    assert_eq!(first["outcome"], "ACCEPTED");
    assert_eq!(first["order"]["status"], if mode == "queued" { "PENDING" } else { "CONFIRMED" });
    let id = text(&first["order"]["id"]);
    let again = ann.ask(BUY, json!({ "id": voucher, "wait": true })).await;
    assert_eq!(again, json!({ "outcome": "ALREADY_ORDERED", "order": { "id": id, "status": "CONFIRMED" } }));

    let (earlier, later): (i64, i64) = (id.parse().unwrap(), server.buyer("bob").win(&voucher).await.parse().unwrap());
    assert!(earlier < later);
    let created = chrono::DateTime::parse_from_rfc3339(&text(&ann.order(&id).await["createdAt"])).unwrap();
    assert_eq!(created.timestamp(), (earlier >> 32) + 1_741_464_196);
    assert!((chrono::Utc::now().timestamp() - created.timestamp()).abs() < 600);
    let system = server.admin().ask("{ system { mode queue cache } }", json!({})).await;
    assert_eq!(system, json!({ "mode": mode, "queue": "stream-group", "cache": "logical-expiry" }));
    site.check_promises(&server).await;
}

async fn outcomes_come_in_their_order(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (admin, winner, loser) = (server.admin(), server.buyer("ann"), server.buyer("bob"));
    let voucher = admin.open_sale(1).await;
    winner.win(&voucher).await;
    site.check_promises(&server).await;

    // Each change adds a reason that outranks those before it.
    for (noun, change, outcome, state) in [
        ("Sale", json!({}), "SOLD_OUT", "SOLD_OUT"),
        ("Sale", json!({ "paused": true }), "PAUSED", "PAUSED"),
        ("Sale", json!({ "endsAt": in_seconds(-1) }), "ENDED", "ENDED"),
        ("Sale", json!({ "beginsAt": in_seconds(600), "endsAt": in_seconds(900) }), "NOT_STARTED", "UPCOMING"),
        ("Voucher", json!({ "listed": false }), "NOT_FOUND", "UPCOMING"),
    ] {
        admin.change(noun, &voucher, change).await;
        assert_eq!(loser.buy(&voucher).await, json!({ "outcome": outcome, "order": null }));
        assert_eq!(winner.outcome(&voucher).await, "ALREADY_ORDERED");
        assert_eq!(admin.sale(&voucher).await["state"], state);
    }
    assert_eq!(server.anonymous().outcome(&voucher).await, "UNAUTHENTICATED");
}

async fn a_crowd_on_two_servers_buys_exactly_the_stock(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (one, two) = (site.serve(&[]).await, site.serve(&[]).await);
    let voucher = one.admin().open_sale(100).await;

    let rush = rush(&[&one, &two], &voucher, 0..400).await;
    assert_eq!(rush.winners.len(), 100);
    site.check_promises(&two).await;
    assert_eq!(site.orders(&voucher).await, rush.winners);
}

async fn buyers_are_compared_byte_for_byte(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_sale(100).await;
    let longest = "é".repeat(127) + "x";
    let buyers = [
        "ann",
        "Ann",
        "ann ",
        "änn",
        "state",
        ":",
        "a:1:b",
        "{p1}",
        "'; DROP TABLE orders; --",
        "买家🎉",
        "买家🎁",
        "a\0\n\"\\/b",
        &longest,
    ];

    let mut ids = std::collections::BTreeMap::new();
    for buyer in buyers {
        let id = server.buyer(buyer).win(&voucher).await;
        assert_eq!(server.buyer(buyer).order(&id).await["buyerId"], buyer);
        ids.insert(buyer.to_owned(), id);
    }
    site.check_promises(&server).await;
    site.wipe_redis().await;
    for buyer in buyers {
        assert_eq!(server.buyer(buyer).buy(&voucher).await["order"]["id"], ids[buyer]);
    }
    assert_eq!(site.orders(&voucher).await, ids);
}

async fn unknown_vouchers_are_not_found_without_a_query_each(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("database_url", &mysql.url), ("role", "api")]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    assert_eq!(admin.open_sale(5).await, "1");
    let without_sale = admin.voucher("1", json!({})).await;

    for id in [
        &without_sale,
        "0",
        "-1",
        "+1",
        "01",
        "1.0",
        " 1",
        "1e0",
        "",
        "abc",
        "١",
        "99999999999999999999",
        "9223372036854775807",
    ] {
        assert_eq!(ann.outcome(id).await, "NOT_FOUND", "{id:?}");
        assert_eq!((ann.order(id).await, admin.sale(id).await), (Value::Null, Value::Null), "{id:?}");
    }
    let queries = mysql.counter("FROM (`vouchers`");
    for _ in 0..100 {
        assert_eq!(ann.outcome("3").await, "NOT_FOUND");
    }
    assert!((1..=5).contains(&queries()), "{} queries", queries());

    assert_eq!(admin.open_sale(5).await, "3");
    assert_eq!(ann.outcome("3").await, "ACCEPTED");
}

async fn a_sale_opens_and_closes_by_the_clock(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;

    // A busy machine can sleep through a part of so short a sale. Then another is watched.
    until("a sale is seen before, during and after", async || {
        let (begins, ends) = (in_seconds(1), in_seconds(2));
        let voucher = server.admin().sale_with(10_000, json!({ "beginsAt": begins, "endsAt": ends })).await;
        let (mut outcomes, mut buyers) = (Vec::new(), 0..);
        until("the sale ends", async || {
            outcomes.push(server.buyer(&format!("{:?}", buyers.next())).outcome(&voucher).await);
            outcomes.last().unwrap() == "ENDED"
        })
        .await;
        outcomes.dedup();
        let in_order = ["NOT_STARTED", "ACCEPTED", "ENDED"];
        assert!(in_order.iter().filter(|it| outcomes.iter().any(|seen| seen == *it)).eq(&outcomes), "{outcomes:?}");

        site.check_promises(&server).await;
        let [begins, ends] = [&begins, &ends].map(|time| time.trim_end_matches('Z'));
        let outside = format!("created_at < '{begins}' OR created_at >= '{ends}'");
        assert_eq!(site.count(&format!("orders WHERE voucher_id = {voucher} AND ({outside})")).await, 0);
        outcomes == in_order
    })
    .await;
}

async fn a_change_takes_effect_on_all_servers_at_once(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (one, two) = (site.serve(&[]).await, site.serve(&[]).await);
    let admin = one.admin();
    let voucher = admin.sale_with(1, json!({ "paymentWindowSeconds": 600 })).await;
    two.buyer("first").win(&voucher).await;

    for (step, (noun, change, outcome)) in [
        ("Sale", json!({ "stock": 3 }), "ACCEPTED"),
        ("Sale", json!({ "paused": true }), "PAUSED"),
        ("Sale", json!({ "paused": false }), "ACCEPTED"),
        ("Sale", json!({ "stock": 3 }), "SOLD_OUT"),
        ("Voucher", json!({ "listed": false }), "NOT_FOUND"),
        ("Sale", json!({ "stock": 4 }), "NOT_FOUND"),
        ("Voucher", json!({ "listed": true }), "ACCEPTED"),
    ]
    .into_iter()
    .enumerate()
    {
        admin.change(noun, &voucher, change).await;
        assert_eq!(two.buyer(&format!("buyer-{step}")).outcome(&voucher).await, outcome, "step {step}");
    }

    site.check_promises(&one).await;
    let before = admin.sale(&voucher).await;
    admin.change("Sale", &voucher, json!({ "endsAt": "2099-01-01T08:00:00+08:00" })).await;
    assert_eq!(admin.sale(&voucher).await, merged(before, json!({ "endsAt": "2099-01-01T00:00:00Z" })));
    assert_eq!(
        user_errors(&admin.update("Sale", &voucher, json!({ "beginsAt": "2100-01-01T00:00:00Z" })).await),
        ["INVALID input.beginsAt"]
    );
    assert_eq!(user_errors(&admin.update("Sale", "77", json!({})).await), ["NOT_FOUND voucherId"]);
}

async fn stock_goes_down_only_when_that_is_safe(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    // With no worker, the orders of `queued` are still pending.
    let server = site.serve(&[("role", "api")]).await;
    let admin = server.admin();
    let voucher = admin.open_sale(10).await;
    rush(&[&server], &voucher, 0..4).await;
    let lower = async |stock: u32| user_errors(&admin.update("Sale", &voucher, json!({ "stock": stock })).await);

    assert_eq!(lower(8).await, ["WRONG_STATE input.stock"]);
    admin.change("Sale", &voucher, json!({ "paused": true })).await;
    assert_eq!(lower(0).await, ["INVALID input.stock"]);
    assert_eq!(lower(3).await, ["WRONG_STATE input.stock"]);
    assert_eq!(lower(5).await, [""; 0]);
    admin.change("Sale", &voucher, json!({ "paused": false })).await;
    assert_eq!(rush(&[&server], &voucher, 4..20).await.winners.len(), 1);

    let _worker = site.serve(&[("role", "worker")]).await;
    site.check_promises(&server).await;
    assert_eq!(site.count("orders").await, 5);
}

async fn orders_belong_to_their_buyers(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[("role", "api")]).await;
    let (admin, ann, bob) = (server.admin(), server.buyer("ann"), server.buyer("bob"));
    let voucher = admin.open_sale(5).await;
    let id = text(&ann.buy(&voucher).await["order"]["id"]);

    assert_eq!((&admin.order(&id).await["buyerId"], bob.order(&id).await), (&json!("ann"), Value::Null));
    let mine =
        async |client: &Client| client.ask("{ voucher(id: 1) { myOrder { id } } }", json!({})).await["myOrder"].take();
    assert_eq!(
        [mine(&ann).await, mine(&bob).await, mine(&server.anonymous()).await],
        [json!({ "id": id }), Value::Null, Value::Null]
    );
    let of_ann = r#"{ voucher(id: 1) { title orderOf(buyerId: "ann") { id } } }"#;
    assert_eq!(admin.ask(of_ann, json!({})).await["orderOf"]["id"], id);
    let refused = bob.raw(of_ann, json!({})).await;
    assert_eq!(
        (code(&refused), &refused["data"]["voucher"]),
        ("FORBIDDEN", &json!({ "title": "Lunch", "orderOf": null }))
    );

    admin.change("Voucher", &voucher, json!({ "listed": false })).await;
    let unlisted = ann
        .raw("query($id: ID!) { voucher(id: 1) { id } order(id: $id) { voucher { title } } }", json!({ "id": id }))
        .await;
    assert_eq!(unlisted["data"], json!({ "voucher": null, "order": { "voucher": { "title": "Lunch" } } }));
}

#[tokio::test]
async fn the_mode_can_change_in_the_middle_of_a_sale() {
    let site = Site::new().await;
    let voucher = site.serve(&[]).await.admin().open_sale(100).await;
    let mut winners = std::collections::BTreeMap::new();
    // With role `api`, `queued` leaves all its orders unsettled. Each crowd overlaps the one before.
    for (step, mode) in ["queued", "direct", "queued", "locked", "queued"].into_iter().enumerate() {
        let server = site.serve(&[("mode", mode), ("role", "api")]).await;
        for (buyer, id) in rush(&[&server], &voucher, step * 20..step * 20 + 30).await.winners {
            assert!(winners.insert(buyer, id).is_none());
        }
    }
    site.check_promises(&site.serve(&[]).await).await;
    assert_eq!((winners.len(), site.orders(&voucher).await), (100, winners));
}

#[tokio::test]
async fn a_lost_sale_is_loaded_with_its_settled_and_pending_buyers() {
    let site = Site::new().await;
    let first = site.serve(&[]).await;
    let voucher = first.admin().open_sale(30).await;
    let mut winners = rush(&[&first], &voucher, 0..10).await.winners;
    site.check_promises(&first).await;
    drop(first);
    let (one, two) = (site.serve(&[("role", "api")]).await, site.serve(&[("role", "api")]).await);
    winners.append(&mut rush(&[&one], &voucher, 10..20).await.winners);

    site.redis::<()>(&["DEL", &site.key(&voucher, &format!("sale:{voucher}"))]).await;
    let mut after = rush(&[&one, &two], &voucher, 0..50).await;
    assert_eq!(json!(after.outcomes), json!({ "ACCEPTED": 10, "ALREADY_ORDERED": 50, "SOLD_OUT": 40 }));
    assert_eq!((one.log() + &two.log()).matches("sale loaded").count(), 1);

    winners.append(&mut after.winners);
    site.check_promises(&site.serve(&[]).await).await;
    assert_eq!(site.orders(&voucher).await, winners);
}

#[tokio::test]
async fn terms_that_did_not_arrive_are_pushed() {
    let site = Site::new().await;
    let (redis, _) = site.proxies().await;
    let (cut_off, other) = (site.serve(&[("redis_url", &redis.url)]).await, site.serve(&[]).await);
    let voucher = other.admin().open_sale(1).await;
    other.buyer("ann").win(&voucher).await;

    redis.set(proxy::Link::Down);
    let restock = "mutation { updateSale(voucherId: 1, input: { stock: 2 }) { userErrors { code } } }";
    assert_eq!(code(&cut_off.admin().raw(restock, json!({})).await), "UNAVAILABLE");
    until("the restock arrives", async || other.buyer("bob").outcome(&voucher).await == "ACCEPTED").await;
    site.check_promises(&other).await;
}

#[tokio::test]
async fn awaiting_a_confirmation_gives_up_with_the_order_pending() {
    let site = Site::new().await;
    let server = site.serve(&[("role", "api")]).await;
    let voucher = server.admin().open_sale(1).await;

    let answer = server.buyer("ann").ask(BUY, json!({ "id": voucher, "wait": true })).await;
    assert_eq!((&answer["outcome"], &answer["order"]["status"]), (&json!("ACCEPTED"), &json!("PENDING")));
    let system = server.admin().ask("{ system { pendingOrders oldestPendingSeconds } }", json!({})).await;
    assert!(system["pendingOrders"] == 1 && system["oldestPendingSeconds"].as_f64().unwrap() > 4.9, "{system}");
}

#[tokio::test]
async fn a_sale_long_over_leaves_redis_and_still_answers() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, ann, bob) = (server.admin(), server.buyer("ann"), server.buyer("bob"));
    let voucher = admin.open_sale(5).await;
    let id = ann.win(&voucher).await;
    assert_eq!(site.keys("*:sale:*").await.len(), 1);

    admin.change("Sale", &voucher, json!({ "beginsAt": in_seconds(-200_000), "endsAt": in_seconds(-90_000) })).await;
    until("it retires", async || site.count("sales WHERE retired").await == 1).await;
    assert_eq!(
        ann.buy(&voucher).await,
        json!({ "outcome": "ALREADY_ORDERED", "order": { "id": id, "status": "CONFIRMED" } })
    );
    assert_eq!(bob.outcome(&voucher).await, "ENDED");
    site.check_promises(&server).await;
    assert_eq!(site.keys("*:sale:*").await, [""; 0]);

    admin.change("Sale", &voucher, json!({ "endsAt": in_seconds(600) })).await;
    assert_eq!([ann.outcome(&voucher).await, bob.outcome(&voucher).await], ["ALREADY_ORDERED", "ACCEPTED"]);
}

#[tokio::test]
async fn a_stuck_sale_does_not_hold_up_another_partition() {
    use mysql_async::prelude::Queryable;

    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (large, small) = (server.admin().open_sale(500).await, server.admin().open_sale(1).await);
    let mut blocker = site.connect().await;
    blocker.query_drop(format!("BEGIN; SELECT * FROM sales WHERE voucher_id = {large} FOR UPDATE")).await.unwrap();

    rush(&[&server], &large, 0..300).await;
    server.buyer("ann").win(&small).await;
    assert_eq!(site.count("orders").await, 1);
    blocker.disconnect().await.unwrap();
    site.check_promises(&server).await;
    assert_eq!(site.count("orders").await, 301);
}

#[tokio::test]
async fn the_sales_of_one_partition_share_their_calls_and_keep_their_own_terms() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let mut sales = Vec::new();
    for number in 0..49 {
        sales.extend([server.admin().open_sale(100 + number).await].into_iter().filter(|_| number % 16 == 0));
    }
    server.admin().change("Sale", &sales[2], json!({ "paused": true })).await;
    server.admin().change("Sale", &sales[3], json!({ "audience": { "role": "gold" } })).await;
    let servers = [&server; 2];
    let crowds = futures_util::future::join_all(sales.iter().map(|sale| client::rush(&servers, sale, 0..200))).await;
    assert_eq!(Vec::from_iter(crowds.iter().map(|crowd| crowd.winners.len())), [100, 116, 0, 0]);
    assert_eq!([crowds[2].outcomes["PAUSED"], crowds[3].outcomes["NOT_ELIGIBLE"]], [400; 2]);
    site.check_all(&server).await;
    assert_eq!(site.orders(&sales[1]).await, crowds[1].winners);
}
