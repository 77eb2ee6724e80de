//! Erasing a buyer.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::{
    client::{money, rush, sale_input},
    line::{by_ticket, enter},
    proxy::Trap,
    receiver::{Answer, Receiver},
    *,
};

/// JSON and Lua each spell it in their own way. Any spelling holds `NAME`.
const ANN: &str = r#"oidc|"annabel"/é:1"#;
const NAME: &str = "annabel";

suite!(stream_group = "stream-group", stream = "stream", list = "list", pubsub = "pubsub" => [
    it_leaves_no_trace_under_load_though_its_worker_is_killed,
]);
suite!(queued = "queued", direct = "direct" => [
    an_erased_buyer_is_a_new_buyer,
    a_second_try_that_races_an_erasure_gets_one_order_at_most,
]);

async fn erase(server: &Server, buyer: &str) -> Value {
    let query = "mutation($id: ID!) { eraseBuyer(buyerId: $id) { orders entries userErrors { code reason field message subjectId } } }";
    server.admin().ask(query, json!({ "id": buyer })).await
}

fn erased(orders: u32, entries: u32) -> Value {
    json!({ "orders": orders, "entries": entries, "userErrors": [] })
}

/// The tables and keys that hold `NAME`, whatever their columns and types.
async fn traces(site: &Site) -> Vec<String> {
    const HOLDS: &str = "local key = KEYS[1]
        local read = { string = { 'GET', key }, hash = { 'HGETALL', key }, list = { 'LRANGE', key, 0, -1 },
                       zset = { 'ZRANGE', key, 0, -1 }, stream = { 'XRANGE', key, '-', '+' }, none = { 'GET', key } }
        return string.find(key .. cjson.encode(redis.call(unpack(read[redis.call('TYPE', key).ok]))), ARGV[1], 1, true) or 0";
    let mut found = Vec::new();
    for table in site.sql::<String>("SHOW TABLES").await {
        let cells = site.writable_columns(&table).await.replace("`, `", "` AS BINARY), CAST(`");
        let rows =
            site.count(&format!("`{table}` WHERE LOCATE('{NAME}', CONCAT_WS(' ', CAST({cells} AS BINARY)))")).await;
        found.extend((rows > 0).then_some(table));
    }
    for key in site.keys("*").await {
        let place: u64 = site.redis(&["EVAL", HOLDS, "1", &key, NAME]).await;
        found.extend((place > 0).then(|| key.rsplit("}:").next().unwrap().to_owned()));
    }
    found.sort();
    found
}

async fn until_no_trace(site: &Site) {
    until("the erasure is finished", async || site.count("erasures").await == 0).await;
    assert_eq!(traces(site).await, [""; 0]);
}

async fn give_up(server: &Server, voucher: &str) -> String {
    let order = server.buyer(ANN).win(voucher).await;
    server.buyer(ANN).act("cancel", &[("id", &order)]).await;
    order
}

#[tokio::test]
async fn it_is_refused_while_the_buyer_has_something_to_lose_and_says_what() {
    let site = Site::new().await;
    let api = site.serve(&[("role", "api")]).await;
    let (admin, ann) = (api.admin(), api.buyer(ANN));
    let obstacles = async || {
        let payload = erase(&api, ANN).await;
        assert!(user_errors(&payload).iter().all(|error| error == "WRONG_STATE buyerId"));
        let errors = payload["userErrors"].as_array().unwrap().iter();
        let errors =
            errors.inspect(|it| assert!(text(&it["message"]).contains(&format!(" {}", text(&it["subjectId"])))));
        Vec::from_iter(errors.map(|error| format!("{}: {}", text(&error["reason"]), text(&error["message"]))))
    };
    let shop = admin.shop(json!({})).await;
    let later = admin.voucher(&shop, json!({ "sale": sale_input(5), "validity": { "from": in_seconds(600) } })).await;
    let order = text(&ann.buy(&later).await["order"]["id"]);
    assert_eq!(obstacles().await, [format!("BUYER_HAS_PENDING_ORDER: Order {order} is still pending.")]);
    let _worker = site.serve(&[("role", "worker")]).await;
    until("it is confirmed", async || ann.order(&order).await["status"] == "CONFIRMED").await;
    assert_eq!(obstacles().await, [format!("BUYER_HAS_PAYABLE_ORDER: Order {order} can still be paid.")]);
    admin.pay(&order, "one").await;
    assert_eq!(obstacles().await, [format!("BUYER_HAS_USABLE_ORDER: The code of order {order} can still be used.")]);

    let free = admin.voucher(&shop, json!({ "sale": sale_input(5), "price": money("0", "CNY") })).await;
    let (gift, draw) = (ann.win(&free).await, admin.open_draw(1, json!({})).await);
    ann.join(&draw).await;
    admin.call_off(&later).await;
    assert_eq!(
        obstacles().await,
        [
            format!("BUYER_IS_WAITING: The buyer waits in the line of voucher {draw}."),
            format!("BUYER_IS_OWED_REFUND: Order {order} must be refunded, since its sale was called off."),
            format!("BUYER_HAS_USABLE_ORDER: The code of order {gift} can still be used.")
        ]
    );
    assert_eq!(site.count("erasures").await, 0);
    admin.redeem(&ann.order(&gift).await["code"], "scan").await;
    ann.leave(&draw).await;
    admin.act("refund", &[("id", &order)]).await;
    assert_eq!(erase(&api, ANN).await, erased(2, 1));
    assert_eq!(erase(&api, ANN).await, erased(0, 0));
    assert_eq!(user_errors(&erase(&api, "").await), ["INVALID buyerId"]);
    api.export(&admin, &format!("voucherId=1&buyer%49d={NAME}")).await.bytes().await.unwrap();
    assert!(api.log().contains("voucherId=1&buyerId="));
    assert!(api.log().contains("eraseBuyer") && !api.log().contains(NAME));

    // No token can pose as the alias.
    let refunded = admin.order(&order).await;
    assert_eq!(refunded["status"], "REFUNDED");
    assert_eq!(
        code(&api.buyer(&text(&refunded["buyerId"])).raw("{ viewer { id } }", json!({})).await),
        "UNAUTHENTICATED"
    );
    until_no_trace(&site).await;
}

async fn it_leaves_no_trace_under_load_though_its_worker_is_killed(queue: &str) {
    let site = Site::new().await.with("queue", queue);
    let (_, mysql) = site.proxies().await;
    let api = site.serve(&[("role", "api")]).await;
    let doomed = site.serve(&[("role", "worker"), ("database_url", &mysql.url)]).await;
    let (admin, ann) = (api.admin(), api.with_role(ANN, "manager:1"));
    let (busy, draw) = (admin.sale_with(100_000, json!({ "perBuyer": 2 })).await, admin.open_draw(2, json!({})).await);

    // She buys, enters a draw, works the till, changes the sale, is rejected, and is named in what nobody can read.
    let (orders, bob) = (ann.win_several(&busy, 2).await, api.buyer("bob").win(&busy).await);
    ann.join(&draw).await;
    enter(&api, &draw, 0..1).await;
    admin.close_draw(&draw).await;
    let drawn = text(&ann.until_entry_is(&draw, "WON").await["order"]["id"]);
    for order in [&orders[1], &bob] {
        ann.redeem(&admin.pay(order, order).await["order"]["code"], order).await;
    }
    for order in [&orders[0], &drawn] {
        ann.act("cancel", &[("id", order)]).await;
    }
    ann.change("Sale", &busy, json!({ "stock": 100_001 })).await;
    let unsettled = site.key(&busy, "unsettled");
    site.redis::<()>(&["ZADD", &unsettled, "0", &format!("0000000100000001:17:{ANN}"), "0", &format!("-{ANN}")]).await;
    until("both are swept", async || site.count("rejected_orders, unreadable_messages").await == 1).await;
    let message =
        json!({ "version": 1, "orders": [format!("{:016x}:{busy}:{ANN}", orders[0].parse::<u64>().unwrap())] });
    let unused = site.key(&busy, if queue == "list" { "queue:stream" } else { "queue:list" });
    let push = if queue == "list" { vec!["XADD", &unused, "*", "orders"] } else { vec!["LPUSH", &unused] };
    site.redis::<()>(&[&push[..], &[&message.to_string()]].concat()).await;
    let found = traces(&site).await;
    for place in ["orders", "rejected_orders", "entries", "events", "unreadable_messages", "voucher_changes", "sale:1"]
    {
        assert!(found.contains(&place.into()), "{place} is not among {found:?}");
    }

    let books = format!(
        r#"{{ salesReport(from: "2020-01-01T00:00:00Z", until: "{}") {{ nodes {{ confirmed paid redeemed paidAmount {{ amount }} }} }} }}"#,
        in_seconds(0)
    );
    let before = (admin.ask(&books, json!({})).await, admin.line(&draw).await, admin.sale(&draw).await);
    let is_over = AtomicBool::new(false);
    let load = async {
        let mut winners = 0;
        while !is_over.load(Ordering::SeqCst) {
            winners += rush(&[&api], &busy, winners..winners + 100).await.winners.len();
        }
        winners as u64
    };
    let erasure = async {
        mysql.trap("UPDATE voucher_changes", Trap::Swallow);
        assert_eq!(erase(&api, ANN).await, erased(4, 1));
        mysql.until_sprung().await;
        let log = doomed.log();
        drop(doomed);
        assert!(traces(&site).await.contains(&"unreadable_messages".into()));
        let heir = site.serve(&[("role", "worker")]).await;
        until_no_trace(&site).await;
        is_over.store(true, Ordering::SeqCst);
        assert!(!(log + &heir.log()).contains(NAME));
        heir
    };
    let (winners, _heir) = tokio::join!(load, erasure);

    site.check_sales(&api).await;
    assert_eq!(site.count(&format!("orders WHERE voucher_id = {busy}")).await, winners + 3);
    assert_eq!((admin.ask(&books, json!({})).await, admin.line(&draw).await, admin.sale(&draw).await), before);
    let audit = site.audit(&[]).await;
    assert_eq!((&audit["ok"], site.count("rejected_orders").await), (&json!(true), 1), "{audit}");
    assert_eq!(traces(&site).await, [""; 0]);
}

#[tokio::test]
async fn an_order_that_comes_again_does_not_bring_the_id_back() {
    let site = Site::new().await;
    let api = site.serve(&[]).await;
    let voucher = api.admin().open_sale(1).await;
    let order = give_up(&api, &voucher).await;
    let key = format!("{:016x}:{voucher}:{ANN}", order.parse::<u64>().unwrap());
    assert_eq!(erase(&api, ANN).await, erased(1, 0));
    until_no_trace(&site).await;

    // As from a Redis that has gone back to before the order was settled.
    let sale = site.key(&voucher, "sale:1");
    let rewind = "local alias = redis.call('HSCAN', KEYS[1], 0, 'MATCH', ':erased-*')[2][1]
        redis.call('HDEL', KEYS[1], alias)
        redis.call('HSET', KEYS[1], ':' .. ARGV[1], 'P' .. string.sub(ARGV[2], 1, 16), 'settled', 0, 'checksum', 0)
        redis.call('ZADD', KEYS[2], 0, ARGV[2])";
    site.redis::<()>(&["EVAL", rewind, "2", &sale, &site.key(&voucher, "unsettled"), ANN, &key]).await;
    site.check_all(&api).await;
    assert_eq!((traces(&site).await, api.metric("flashgate_rejections_total").await), (vec![], 0.0));
}

async fn an_erased_buyer_is_a_new_buyer(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    let (voucher, ann) = (server.admin().open_sale(2).await, server.buyer(ANN));
    let old = give_up(&server, &voucher).await;
    assert_eq!(ann.outcome(&voucher).await, "ALREADY_ORDERED");
    erase(&server, ANN).await;
    assert_eq!(ann.order(&old).await, Value::Null);

    // The rest of the erasure spares what she does next.
    let new = ann.win(&voucher).await;
    until("the erasure is finished", async || site.count("erasures").await == 0).await;
    assert_eq!(ann.ask("{ voucher(id: 1) { myOrders { id } } }", json!({})).await["myOrders"], json!([{ "id": new }]));
    assert_eq!(site.count(&format!("events WHERE LOCATE('{NAME}', payload)")).await, 1);
    site.check_all(&server).await;
    // A slow machine may warn of a timeout. Only a gate that differs from the ledger would be the erasure's fault.
    assert!(!server.log().contains("the gate differs from the ledger"));
}

#[tokio::test]
async fn a_repeat_mends_a_redis_from_before_the_erasure() {
    let mut redis = redis::Node::start(&["--appendonly", "no"]).await;
    let site = Site::on_redis(&redis.url()).await;
    let server = site.serve(&[]).await;
    give_up(&server, &server.admin().open_sale(2).await).await;
    site.check_promises(&server).await;
    redis.ask::<()>(&["SAVE"]).await;
    erase(&server, ANN).await;
    until_no_trace(&site).await;
    redis.process.restart().await.unwrap();
    until("Redis is back", async || server.buyer("bob").outcome("9").await == "NOT_FOUND").await;
    assert!(traces(&site).await.contains(&"sale:1".into()));
    assert_eq!(erase(&server, ANN).await, erased(0, 0));
    until_no_trace(&site).await;
    site.check_all(&server).await;
}

#[tokio::test]
async fn an_event_keeps_its_id_and_a_sender_does_not_put_the_buyer_back() {
    let (site, receiver) = (Site::new().await, Receiver::start().await);
    receiver.answer(|_| Answer::Never);
    let server = site.serve(&receiver.settings(&[])).await;
    give_up(&server, &server.admin().open_sale(2).await).await;
    until("a request hangs", async || receiver.requests() > 0).await;
    erase(&server, ANN).await;
    until_no_trace(&site).await;
    until("it has timed out", async || site.count("events WHERE attempts > 0").await > 0).await;
    assert_eq!(traces(&site).await, [""; 0]);

    receiver.answer(|event| Answer::Status(if event["data"]["buyerId"] == ANN { 422 } else { 204 }));
    let events = receiver.until_taken(2).await;
    assert!(events.iter().all(|event| text(&event["data"]["buyerId"]).starts_with("erased-")));
    assert_eq!(receiver.ids(), 2);
}

#[tokio::test]
async fn an_entrant_who_comes_back_has_the_same_ticket_and_pages_lose_nobody() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer(ANN));
    let draw = admin.open_draw(3, json!({})).await;
    let mut entrants = enter(&server, &draw, 0..5).await;
    for _ in 0..2 {
        ann.join(&draw).await;
        ann.leave(&draw).await;
        assert_eq!(erase(&server, ANN).await, erased(0, 1));
    }
    ann.join(&draw).await;
    entrants.push(ANN.into());
    let result = admin.close_draw(&draw).await;
    assert_eq!(result["entrants"], 6);
    site.until_winners_are(&draw, &by_ticket(&result["seed"], entrants)[..3]).await;

    let query = "query($after: String) { entries(voucherId: 1, first: 1, after: $after) { pageInfo { hasNextPage endCursor } } }";
    let mut page = json!({ "endCursor": null });
    for left in (0..8).rev() {
        page = admin.ask(query, json!({ "after": page["endCursor"] })).await["pageInfo"].take();
        assert_eq!(page["hasNextPage"], left > 0);
    }
    site.check_all(&server).await;
}

/// Ann has given up three orders, and may make one more. Gives the voucher, and the arguments of that purchase.
async fn three_tries(server: &Server) -> (String, Value) {
    let (voucher, ann) = (server.admin().sale_with(9, json!({ "retries": 3 })).await, server.buyer(ANN));
    let mut after = Value::Null;
    for _ in 0..3 {
        let order = ann.ask_for(&voucher, json!({ "after": after })).await.1.remove(0);
        ann.act("cancel", &[("id", &order)]).await;
        after = json!(order);
    }
    (voucher.clone(), json!({ "id": voucher, "after": after }))
}

#[tokio::test]
async fn a_second_try_between_the_commit_and_the_gate_is_not_rejected() {
    let site = Site::new().await;
    let (_, mysql) = site.proxies().await;
    let (server, erasing) = (site.serve(&[]).await, site.serve(&[("role", "api"), ("database_url", &mysql.url)]).await);
    let (voucher, again) = three_tries(&server).await;
    let (_, slow_mysql) = site.proxies().await;
    let buying = site.serve(&[("role", "api"), ("database_url", &slow_mysql.url)]).await;

    // Her purchase has read her orders, and reaches the gate after the ledger has erased them.
    slow_mysql.trap(NAME, Trap::HoldReply);
    let story = async {
        slow_mysql.until_held().await;
        mysql.trap("COMMIT$", Trap::HoldReply);
        let release = async {
            mysql.until_held().await;
            slow_mysql.release();
        };
        tokio::join!(erase(&erasing, ANN), release).0
    };
    let purchase = async {
        let reply = buying.buyer(ANN).raw(client::BUY_SEVERAL, again).await;
        mysql.release();
        reply
    };
    let (payload, reply) = tokio::join!(story, purchase);
    assert_eq!((payload, code(&reply)), (erased(3, 0), "UNAVAILABLE"));
    assert_eq!(server.buyer(ANN).win_several(&voucher, 1).await.len(), 1);
    site.check_all(&server).await;
}

async fn a_second_try_that_races_an_erasure_gets_one_order_at_most(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let server = site.serve(&[]).await;
    for _ in 0..12 {
        let ((voucher, again), ann) = (three_tries(&server).await, server.buyer(ANN));
        let (payload, reply) = tokio::join!(erase(&server, ANN), ann.raw(client::BUY_SEVERAL, again));
        let has_won = reply["data"]["seckill"]["outcome"] == "ACCEPTED";
        // Either the erasure came first, or her new order stands in its way.
        assert_eq!(payload["userErrors"] == json!([]), !has_won, "{payload} {reply}");
        assert_eq!(site.count(&format!("orders WHERE voucher_id = {voucher}")).await, 3 + u64::from(has_won));
        if has_won {
            ann.act("cancel", &[("id", &text(&reply["data"]["seckill"]["order"]["id"]))]).await;
        }
    }
    site.check_all(&server).await;
}

#[tokio::test]
async fn it_locks_orders_before_sales_as_cancelling_does() {
    use mysql_async::prelude::Queryable;

    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer(ANN));
    let draw = admin.open_draw(1, json!({})).await;
    ann.join(&draw).await;
    admin.close_draw(&draw).await;
    let order = text(&ann.until_entry_is(&draw, "WON").await["order"]["id"]);
    ann.act("cancel", &[("id", &order)]).await;

    // As a cancellation would, this holds the order while the erasure arrives, and then asks for the sale.
    let mut other = site.connect().await;
    other.query_drop(format!("BEGIN; SELECT id FROM orders WHERE id = {order} FOR UPDATE")).await.unwrap();
    let cancellation = async {
        let waiting = "information_schema.processlist WHERE db = DATABASE() AND info LIKE '%FROM `orders`%FOR UPDATE' AND info NOT LIKE '%processlist%' AND time >= 1";
        until("the erasure waits for the order", async || site.count(waiting).await > 0).await;
        let taken =
            other.query_drop(format!("SELECT stock FROM sales WHERE voucher_id = {draw} FOR UPDATE NOWAIT")).await;
        other.query_drop("COMMIT").await.and(taken).unwrap();
    };
    assert_eq!(tokio::join!(erase(&server, ANN), cancellation).0, erased(1, 1));
}
