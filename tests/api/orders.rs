//! An order's way from CONFIRMED to the till or back on sale, in every mode.

use futures_util::future::join_all;

use crate::{
    catalogue::all,
    support::{client::*, proxy::Link, *},
};

suite!(queued = "queued", direct = "direct", locked = "locked" => [
    an_order_is_paid_and_redeemed_once,
    a_unit_goes_back_on_sale_once,
    a_free_voucher_needs_no_payment,
    unpaid_orders_expire,
    a_payment_racing_expiry_has_one_outcome,
    racing_changes_have_one_winner,
]);

fn status(payload: &Value) -> (&str, Vec<String>) {
    (payload["order"]["status"].as_str().unwrap_or("none"), user_errors(payload))
}

fn done(status: &str) -> (&str, Vec<String>) {
    (status, Vec::new())
}

fn refused<'a>(status: &'a str, error: &str) -> (&'a str, Vec<String>) {
    (status, vec![error.into()])
}

fn till(server: &Server, shop: &str) -> Client {
    server.with_claims(json!({ "sub": "till", "roles": [format!("till:{shop}")] }))
}

async fn an_order_is_paid_and_redeemed_once(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (admin, ann, own_till, other_till) =
        (server.admin(), server.buyer("ann"), till(&server, "1"), till(&server, "2"));
    let voucher = admin.open_sale(5).await;
    // Not awaited: in `queued`, the payment meets a pending order.
    let id = text(&ann.buy(&voucher).await["order"]["id"]);
    assert_eq!(ann.order(&id).await["code"], Value::Null);

    let paid = admin.pay(&id, "pay-1").await;
    assert_eq!(status(&paid), done("PAID"));
    assert_eq!(admin.pay(&id, "pay-1").await, paid);
    assert_eq!(status(&admin.pay(&id, "PAY-1").await), refused("PAID", "CONFLICT paymentReference"));
    let other = server.buyer("bob").win(&voucher).await;
    assert_eq!(status(&admin.pay(&other, "pay-1").await), refused("CONFIRMED", "CONFLICT paymentReference"));
    assert_eq!(status(&admin.pay(&other, " ").await), refused("none", "INVALID paymentReference"));
    assert_eq!(status(&ann.act("cancel", &[("id", &id)]).await), refused("PAID", "WRONG_STATE id"));

    let typed =
        format!(" {} ", text(&ann.order(&id).await["code"]).to_lowercase().replacen('-', " ", 1).replace('0', "o"));
    // Typed with a Chinese input method, and pasted with an invisible character.
    let widen = |c: char| char::from_u32(c as u32 + 0xFEE0).filter(|_| c != ' ').unwrap_or('\u{3000}');
    let typed = String::from_iter(typed.chars().map(widen)) + "\u{200b}";
    let look = async |client: &Client| {
        client.raw("query($code: String!) { orderByCode(code: $code) { id } }", json!({ "code": typed })).await
    };
    assert_eq!(look(&own_till).await["data"]["orderByCode"]["id"], id);
    assert_eq!(look(&other_till).await, json!({ "data": { "orderByCode": null } }));
    assert_eq!(code(&look(&ann).await), "FORBIDDEN");
    assert_eq!(status(&other_till.act("redeem", &[("code", &typed)]).await), refused("none", "NOT_FOUND code"));

    let with_key = |key| [("code", typed.as_str()), ("idempotencyKey", key)];
    let redeemed = own_till.act("redeem", &with_key("scan-1")).await;
    assert_eq!(status(&redeemed), done("REDEEMED"));
    assert_eq!(own_till.act("redeem", &with_key("scan-1")).await, redeemed);
    for arguments in [&with_key("scan-2")[..], &[("code", &typed)]] {
        let again = own_till.act("redeem", arguments).await;
        assert_eq!((user_errors(&again), &again["order"]), (vec!["WRONG_STATE code".into()], &redeemed["order"]));
    }
    assert_eq!(status(&admin.pay(&id, "pay-1").await), done("REDEEMED"));
    assert_eq!(status(&admin.act("refund", &[("id", &id)]).await), refused("REDEEMED", "WRONG_STATE id"));
    assert!(!server.log().contains(&text(&redeemed["order"]["code"])));
    site.check_promises(&server).await;
}

#[tokio::test]
async fn an_unused_code_is_shown_only_to_who_may_spend_it_or_has_typed_it() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    let order = ann.win(&admin.open_sale(1).await).await;
    let shop =
        admin.ask("query($id: ID!) { order(id: $id) { voucher { shop { id } } } }", json!({ "id": order })).await;
    let manager = server.with_role("max", &format!("manager:{}", text(&shop["voucher"]["shop"]["id"])));
    let listed = async || manager.ask("{ orders { nodes { code } } }", json!({})).await["nodes"][0]["code"].clone();

    let paid = manager.pay(&order, "r-1").await;
    assert_eq!((&paid["order"]["status"], &paid["order"]["code"]), (&json!("PAID"), &Value::Null));
    assert_eq!((listed().await, &manager.order(&order).await["code"]), (Value::Null, &Value::Null));
    let code = ann.order(&order).await["code"].clone();
    assert!(code.is_string());
    for trusted in [admin, server.with_role("provider", "payments")] {
        assert_eq!(trusted.order(&order).await["code"], code);
    }
    let typed =
        manager.ask("query($code: String!) { orderByCode(code: $code) { code } }", json!({ "code": code })).await;
    assert_eq!(typed["code"], code);
    assert_eq!(manager.redeem(&code, "scan").await["order"]["code"], code);
    assert_eq!(listed().await, code);
}

#[tokio::test]
async fn what_a_manager_sends_is_unique_within_the_shop() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (provider, mut shops) = (server.with_role("provider", "payments"), Vec::new());
    for _ in 0..3 {
        let shop = server.admin().shop(json!({})).await;
        let manager = server.with_role("max", &format!("manager:{shop}"));
        let input = json!({ "idempotencyKey": "spring", "sale": client::sale_input(9) });
        let voucher = manager.voucher(&shop, input).await;
        let mut orders = Vec::new();
        for buyer in ["ann", "bob", "cy"] {
            orders.push(server.buyer(buyer).win(&voucher).await);
        }
        shops.push((manager, orders));
    }
    for (is_by_manager, shop, order, reference, is_paid) in [
        (true, 0, 0, "r-1", true),
        (true, 1, 0, "r-1", true),
        (true, 1, 1, "r-1", false),
        (false, 1, 1, "r-1", false),
        (false, 2, 0, "r-1", true),
        (false, 0, 1, "pi_1", true),
        (false, 1, 1, "pi_1", false),
        (true, 0, 2, "pi_1", false),
    ] {
        let (manager, orders) = &shops[shop];
        let answer = if is_by_manager { manager } else { &provider }.pay(&orders[order], reference).await;
        let expected = if is_paid { done("PAID") } else { refused("CONFIRMED", "CONFLICT paymentReference") };
        assert_eq!(status(&answer), expected, "{reference} for order {order} of shop {shop}");
    }
}

#[tokio::test]
async fn no_money_is_taken_for_a_dead_code() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, until_then) = (server.admin(), in_seconds(4));
    let sale = merged(client::sale_input(5), json!({ "endsAt": until_then }));
    let input = json!({ "sale": sale, "validity": { "until": until_then } });
    let voucher = admin.voucher(&admin.shop(json!({})).await, input).await;
    let (early, late) = (server.buyer("ann").win(&voucher).await, server.buyer("bob").win(&voucher).await);
    assert_eq!(status(&admin.pay(&early, "a").await), done("PAID"));
    // An order keeps the offer that it was made under.
    admin.change("Voucher", &voucher, json!({ "validity": null })).await;
    until("the code is dead", async || admin.sale(&voucher).await["state"] == "ENDED").await;
    assert_eq!(status(&admin.pay(&late, "b").await), refused("CONFIRMED", "TOO_LATE id"));
    assert_eq!(status(&admin.pay(&early, "a").await), done("PAID"));
}

async fn a_unit_goes_back_on_sale_once(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (admin, ann, bob) = (server.admin(), server.buyer("ann"), server.buyer("bob"));
    let voucher = admin.open_sale(1).await;
    let id = ann.win(&voucher).await;
    assert_eq!(status(&bob.act("cancel", &[("id", &id)]).await), refused("none", "NOT_FOUND id"));

    for _ in 0..2 {
        assert_eq!(status(&ann.act("cancel", &[("id", &id)]).await), done("CANCELLED"));
    }
    assert_eq!(
        ann.buy(&voucher).await,
        json!({ "outcome": "ALREADY_ORDERED", "order": { "id": id, "status": "CANCELLED" } })
    );
    assert_eq!(status(&admin.pay(&id, "late").await), refused("CANCELLED", "TOO_LATE id"));
    let id = bob.win(&voucher).await;
    assert_eq!(server.buyer("cat").outcome(&voucher).await, "SOLD_OUT");

    assert_eq!(status(&admin.act("refund", &[("id", &id)]).await), refused("CONFIRMED", "WRONG_STATE id"));
    let code = text(&admin.pay(&id, "pay-1").await["order"]["code"]);
    for _ in 0..2 {
        assert_eq!(status(&admin.act("refund", &[("id", &id)]).await), done("REFUNDED"));
    }
    assert_eq!(status(&admin.act("redeem", &[("code", &code)]).await), refused("REFUNDED", "WRONG_STATE code"));
    assert_eq!(status(&admin.pay(&id, "pay-1").await), done("REFUNDED"));
    assert_eq!(rush(&[&server], &voucher, 0..10).await.winners.len(), 1);
    site.check_promises(&server).await;
}

async fn a_free_voucher_needs_no_payment(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (admin, sale) = (server.admin(), merged(sale_input(1), json!({ "paymentWindowSeconds": 1 })));
    let voucher = admin
        .voucher(&admin.shop(json!({})).await, json!({ "price": { "amount": 0, "currency": "CNY" }, "sale": sale }))
        .await;
    let id = server.buyer("ann").win(&voucher).await;

    let order = admin.order(&id).await;
    assert_eq!(order["payBy"], Value::Null);
    assert_eq!(status(&admin.pay(&id, "pay-1").await), refused("CONFIRMED", "WRONG_STATE id"));
    assert_eq!(status(&admin.act("redeem", &[("code", &text(&order["code"]))]).await), done("REDEEMED"));
}

async fn unpaid_orders_expire(mode: &str) {
    let site = Site::new().await.with("mode", mode).with("payment_grace_seconds", "3600");
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let voucher = admin.sale_with(40, json!({ "paymentWindowSeconds": 1 })).await;
    let winners = rush(&[&server], &voucher, 0..40).await.winners;
    until("all are past payBy", async || site.count("orders WHERE pay_by < UTC_TIMESTAMP(6)").await == 40).await;
    assert_eq!(status(&admin.pay(&winners["buyer-0"], "within grace").await), done("PAID"));
    drop(server);

    // Without a worker, it is the payment that finds the order overdue.
    let no_grace = ("payment_grace_seconds", "0");
    let server = site.serve(&[no_grace, ("role", "api")]).await;
    assert_eq!(status(&server.admin().pay(&winners["buyer-1"], "late").await), refused("EXPIRED", "TOO_LATE id"));
    let worker = [no_grace, ("role", "worker")];
    let _workers = tokio::join!(site.serve(&worker), site.serve(&worker));
    until("the rest expire", async || site.count("orders WHERE status = 'EXPIRED'").await == 39).await;
    site.check_promises(&server).await;
    assert_eq!(server.admin().sale(&voucher).await["remaining"], 39);
}

async fn a_payment_racing_expiry_has_one_outcome(mode: &str) {
    let site = Site::new().await.with("mode", mode).with("payment_grace_seconds", "0");
    let server = site.serve(&[]).await;
    let admin = server.admin();

    // On a busy machine all payments can be late. Then the race is run again.
    until("a race has both outcomes", async || {
        let voucher = admin.sale_with(60, json!({ "paymentWindowSeconds": 2 })).await;
        let winners = rush(&[&server], &voucher, 0..60).await.winners;
        until("all are confirmed", async || site.orders(&voucher).await.len() == 60).await;

        // The payments are aimed at moments around each order's deadline.
        let answers = join_all(winners.values().zip(-30..).map(async |(id, step)| {
            let pay_by = chrono::DateTime::parse_from_rfc3339(&text(&admin.order(id).await["payBy"])).unwrap().to_utc();
            let wait = pay_by + chrono::TimeDelta::milliseconds(step * 10) - chrono::Utc::now();
            tokio::time::sleep(wait.to_std().unwrap_or_default()).await;
            admin.pay(id, id).await
        }))
        .await;
        let outcomes = [done("PAID"), refused("EXPIRED", "TOO_LATE id")];
        for (id, answer) in winners.values().zip(&answers) {
            assert!(outcomes.contains(&status(answer)), "{answer}");
            assert_eq!(admin.order(id).await["status"], answer["order"]["status"]);
        }
        outcomes.iter().all(|outcome| answers.iter().any(|answer| status(answer) == *outcome))
    })
    .await;
    assert_eq!(site.count("orders WHERE paid_at >= pay_by").await, 0);
    site.check_promises(&server).await;
}

async fn racing_changes_have_one_winner(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (one, two) = (site.serve(&[]).await, site.serve(&[]).await);
    let (here, there) = (one.admin(), two.admin());
    let voucher = here.open_sale(40).await;
    let successes = |answers: &[&Value]| answers.iter().filter(|answer| user_errors(answer).is_empty()).count();

    for id in rush(&[&one], &voucher, 0..20).await.winners.values() {
        let by_id = [("id", id.as_str())];
        let (paid, cancelled) = tokio::join!(here.pay(id, id), there.act("cancel", &by_id));
        assert_eq!(successes(&[&paid, &cancelled]), 1);
    }
    for id in rush(&[&one], &voucher, 20..40).await.winners.values() {
        let code = text(&here.pay(id, id).await["order"]["code"]);
        let (by_id, by_code) = ([("id", id.as_str())], [("code", code.as_str())]);
        let (first, second, refund) =
            tokio::join!(here.act("redeem", &by_code), there.act("redeem", &by_code), there.act("refund", &by_id));
        assert_eq!(successes(&[&first, &second, &refund]), 1);
    }
    assert_eq!(site.count("orders WHERE status IN ('REDEEMED', 'REFUNDED')").await, 20);
    site.check_promises(&one).await;
}

#[tokio::test]
async fn a_unit_returns_even_if_the_process_dies_before_telling_redis() {
    let site = Site::new().await;
    let (redis, _) = site.proxies().await;
    let (doomed, other) = (site.serve(&[("redis_url", &redis.url), ("role", "api")]).await, site.serve(&[]).await);
    let voucher = other.admin().open_sale(1).await;
    let id = other.buyer("ann").win(&voucher).await;

    redis.set(Link::Frozen);
    let cancel = doomed
        .admin()
        .post(&json!({ "query": format!("mutation {{ cancelOrder(id: \"{id}\") {{ order {{ id }} }} }}") }))
        .send();
    let _unanswered = tokio::spawn(cancel);
    until("MySQL has it", async || site.count("orders WHERE status = 'CANCELLED'").await == 1).await;
    drop(doomed);

    site.check_promises(&other).await;
    assert_eq!(rush(&[&other], &voucher, 0..10).await.winners.len(), 1);
}

#[tokio::test]
async fn the_payment_window_starts_at_the_commit() {
    let site = Site::new().await;
    let server = site.serve(&[("role", "api")]).await;
    let voucher = server.admin().sale_with(1, json!({ "paymentWindowSeconds": 600 })).await;
    let id = text(&server.buyer("ann").buy(&voucher).await["order"]["id"]);
    assert_eq!(server.admin().order(&id).await["payBy"], Value::Null);

    let worker_started = in_seconds(600);
    site.check_promises(&site.serve(&[]).await).await;
    assert!(text(&server.admin().order(&id).await["payBy"]) > worker_started);
}

#[tokio::test]
async fn orders_are_filtered_counted_and_followed() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let (one, two) = (admin.open_sale(9).await, admin.open_sale(9).await);
    let mut ids = Vec::new();
    for (buyer, voucher) in [("ann", &one), ("bob", &one), ("ann", &two), ("cat", &one), ("dan", &one)] {
        ids.push(server.buyer(buyer).win(voucher).await);
    }
    let paid_at = admin.pay(&ids[1], "pay-1").await["order"]["updatedAt"].take();
    admin.act("cancel", &[("id", &ids[0])]).await;
    // A gate that has forgotten a buyer admits an order that MySQL rejects.
    let stranger = site.serve(&[("role", "api")]).await;
    drop(server);
    site.forget_buyer(&one, "cat").await;
    ids.push(text(&stranger.buyer("cat").buy(&one).await["order"]["id"]));
    let server = site.serve(&[]).await;
    let admin = server.admin();
    until("it is rejected", async || admin.order(&ids[5]).await["rejectionReason"] == "DUPLICATE").await;

    for (filter, expected) in [
        (json!(null), &[4, 3, 2, 1, 0][..]),
        (json!({ "voucherId": one }), &[4, 3, 1, 0]),
        (json!({ "buyerId": "ann" }), &[2, 0]),
        (json!({ "buyerId": "ANN" }), &[]),
        (json!({ "statuses": ["REJECTED", "CONFIRMED"] }), &[5, 4, 3, 2]),
        (json!({ "paymentReference": "pay-1" }), &[1]),
        (json!({ "updatedSince": "0001-01-01T00:00:00Z" }), &[2, 3, 4, 1, 0]),
        (json!({ "updatedSince": paid_at, "statuses": ["PAID", "CANCELLED", "REJECTED"] }), &[1, 0, 5]),
    ] {
        let expected: Vec<_> = expected.iter().map(|index| ids[*index].clone()).collect();
        assert_eq!(all(&admin, "orders", filter.clone(), "id").await, expected, "{filter}");
    }
    let ann = server.buyer("ann");
    assert_eq!(
        ann.ask("{ myOrders(statuses: CONFIRMED) { nodes { id } } }", json!({})).await["nodes"],
        json!([{ "id": ids[2] }])
    );
    assert_eq!(code(&ann.raw("{ myOrders(statuses: [PENDING]) { nodes { id } } }", json!({})).await), "BAD_REQUEST");
    assert_eq!(code(&ann.raw("{ orders { nodes { id } } }", json!({})).await), "FORBIDDEN");

    site.wipe_redis().await;
    until("the counts are whole", async || {
        let counts =
            admin.ask("{ voucher(id: 1) { sale { orderCounts { count } } } }", json!({})).await["sale"]["orderCounts"]
                .take();
        counts.as_array().unwrap().iter().map(|it| it["count"].to_string()).collect::<String>() == "02101001"
    })
    .await;
}

#[tokio::test]
async fn heavy_every_filter_pages_rightly_and_reads_few_of_many_orders() {
    let folder = tempfile::tempdir().unwrap();
    // Its own MySQL, since the count of rows read is the whole server's.
    let mysql = flashgate::local::LocalMysql::start(folder.path(), &[]).await.unwrap();
    let site = Site::on(&site::shared_url("TEST_REDIS_URL"), &mysql.url()).await.damaged_on_purpose();
    let server = site.serve(&[("role", "api")]).await;
    // Voucher 2 and REFUNDED are rare, and far from where either kind of page begins.
    site.execute(
        "INSERT INTO orders (id, voucher_id, buyer_id, status, created_at, confirmed_at, updated_at)
         WITH RECURSIVE d (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM d WHERE n < 249)
         SELECT n, IF(n BETWEEN 30000 AND 30040, 2, 1), n,
           IF(n BETWEEN 30030 AND 30060, 'REFUNDED', ELT(1 + n % 3, 'CONFIRMED', 'PAID', 'EXPIRED')),
           '2026-01-01', '2026-01-01', '2026-01-01' + INTERVAL n DIV 4 SECOND
         FROM (SELECT 1 + a.n * 250 + b.n AS n FROM d AS a, d AS b) AS numbers;
         ANALYZE TABLE orders",
    )
    .await;
    let query = "query($f: OrderFilter, $after: String) { orders(filter: $f, first: 10, after: $after) { nodes { id } pageInfo { endCursor } } }";
    let vouchers = [
        (json!({}), "TRUE"),
        (json!({ "voucherId": 1 }), "voucher_id = 1"),
        (json!({ "voucherId": 2 }), "voucher_id = 2"),
        (json!({ "buyerId": "30035" }), "id = 30035"),
    ];
    let statuses = [
        (json!(null), "TRUE"),
        (json!(["REFUNDED"]), "status = 'REFUNDED'"),
        (json!(["PAID", "REFUNDED"]), "status IN ('PAID', 'REFUNDED')"),
        (json!([]), "FALSE"),
    ];
    for (owner, of_owner) in &vouchers {
        for (statuses, in_status) in &statuses {
            for (since, order) in [(json!(null), "id DESC"), (json!("2020-01-01T00:00:00Z"), "updated_at, id")] {
                let filter = merged(owner.clone(), json!({ "statuses": statuses, "updatedSince": since }));
                let (before, mut after, mut ids) = (site.rows_read().await, Value::Null, Vec::new());
                for _ in 0..2 {
                    let mut page = server.admin().ask(query, json!({ "f": filter, "after": after })).await;
                    ids.extend(page["nodes"].as_array().unwrap().iter().map(|order| text(&order["id"])));
                    after = page["pageInfo"]["endCursor"].take();
                }
                let read = site.rows_read().await - before;
                let expected =
                    format!("SELECT id FROM orders WHERE {of_owner} AND {in_status} ORDER BY {order} LIMIT 20");
                assert_eq!(ids, site.sql::<String>(&expected).await, "{filter}");
                assert!(read < 15_000, "{filter} read {read} rows");
            }
        }
    }

    // Too many to sort, and none among the newest.
    site.execute("UPDATE orders SET status = 'CANCELLED' WHERE id <= 60000").await;
    let page = server.admin().ask(query, json!({ "f": { "statuses": ["CANCELLED"] } })).await;
    assert_eq!(page["nodes"], json!(Vec::from_iter((59_991..=60_000).rev().map(|id| json!({ "id": id.to_string() })))));
}
