//! `orderUpdated`, `saleUpdated` and `salesUpdated`.

use std::time::Instant;

use futures_util::future::join_all;

use crate::support::{client::rush, proxy::Link, socket::Socket, *};

const SALE: &str = "subscription { saleUpdated(voucherId: 1) { state remaining } }";

suite!(queued = "queued", direct = "direct", locked = "locked" => [
    an_order_is_followed_from_another_process,
    a_sale_is_followed_from_opening_to_close,
    watchers_learn_of_an_unlisting_and_a_deletion,
]);

fn order_updated(id: &str) -> String {
    format!("subscription {{ orderUpdated(id: \"{id}\") {{ status code }} }}")
}

async fn ends_with(socket: &mut Socket, error: &str) {
    assert_eq!(code(&socket.next().await["payload"]), error);
    assert_eq!(socket.next().await["type"], "complete");
}

async fn an_order_is_followed_from_another_process(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let api = site.serve(&[("role", "api")]).await;
    let (voucher, ann) = (api.admin().open_sale(1).await, api.buyer("ann"));
    let id = text(&ann.buy(&voucher).await["order"]["id"]);
    let mut socket = Socket::watching(&ann, &order_updated(&id)).await;
    if mode == "queued" {
        assert_eq!(socket.event().await["status"], "PENDING");
    }

    let admin = site.serve(&[]).await;
    let code = text(&admin.admin().pay(&id, "pay-1").await["order"]["code"]);
    admin.admin().act("redeem", &[("code", &code)]).await;
    for (status, code) in [("CONFIRMED", None), ("PAID", Some(&code)), ("REDEEMED", Some(&code))] {
        assert_eq!(socket.event().await, json!({ "status": status, "code": code }));
    }

    ends_with(&mut Socket::watching(&api.buyer("bob"), &order_updated(&id)).await, "NOT_FOUND").await;
    ends_with(&mut Socket::watching(&api.anonymous(), &order_updated(&id)).await, "UNAUTHENTICATED").await;
}

async fn a_sale_is_followed_from_opening_to_close(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (one, two) = (site.serve(&[]).await, site.serve(&[]).await);
    let admin = two.admin();
    let voucher = admin.sale_with(3, json!({ "beginsAt": in_seconds(600) })).await;
    let mut socket = Socket::watching(&one.anonymous(), SALE).await;
    assert_eq!(socket.event().await, json!({ "state": "UPCOMING", "remaining": 3 }));

    let begins = in_seconds(1);
    admin.change("Sale", &voucher, json!({ "beginsAt": begins })).await;
    socket.event_with("state", "OPEN").await;
    assert!(in_seconds(0) >= begins);
    rush(&[&two], &voucher, 0..3).await;
    assert_eq!(socket.event_with("state", "SOLD_OUT").await["remaining"], 0);
    admin.change("Sale", &voucher, json!({ "endsAt": in_seconds(1) })).await;
    socket.event_with("state", "ENDED").await;

    site.check_promises(&two).await;
    admin.change("Voucher", &voucher, json!({ "listed": false })).await;
    until("it ends with NOT_FOUND", async || code(&socket.next().await["payload"]) == "NOT_FOUND").await;
}

async fn watchers_learn_of_an_unlisting_and_a_deletion(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (one, two) = (site.serve(&[]).await, site.serve(&[]).await);
    let (admin, upcoming) = (two.admin(), json!({ "beginsAt": in_seconds(600) }));
    let (draft, public) = (admin.sale_with(3, upcoming.clone()).await, admin.sale_with(3, upcoming).await);
    let watch = async |client: Client, id: &str| {
        let mut socket =
            Socket::watching(&client, &format!("subscription {{ saleUpdated(voucherId: {id}) {{ listed }} }}")).await;
        assert_eq!(socket.event().await["listed"], true);
        socket
    };
    let (mut staff, mut buyer) = (watch(one.admin(), &draft).await, watch(one.anonymous(), &public).await);

    admin.change("Voucher", &draft, json!({ "listed": false })).await;
    assert_eq!(staff.event().await["listed"], false);
    for (socket, voucher) in [(&mut staff, draft), (&mut buyer, public)] {
        assert_eq!(admin.delete("Voucher", &voucher).await["deletedId"], voucher);
        ends_with(socket, "NOT_FOUND").await;
    }
}

#[tokio::test]
async fn one_operation_follows_the_sales_that_its_caller_can_see() {
    let site = Site::new().await.with("max_socket_operations", "1");
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let (one, two, draft) = (admin.open_sale(1).await, admin.open_sale(2).await, admin.open_sale(3).await);
    admin.change("Voucher", &draft, json!({ "listed": false })).await;
    let without_sale = admin.voucher("1", json!({})).await;
    let page = |ids: Value| format!("subscription {{ salesUpdated(voucherIds: {ids}) {{ id remaining }} }}");
    let mut socket =
        Socket::watching(&server.anonymous(), &page(json!([one, two, two, draft, without_sale, "99", "x"]))).await;
    let mut first = [socket.event().await, socket.event().await];
    first.sort_by_key(|sale| text(&sale["id"]));
    assert_eq!(first, [json!({ "id": one, "remaining": 1 }), json!({ "id": two, "remaining": 2 })]);

    admin.change("Voucher", &one, json!({ "listed": false })).await;
    admin.change("Sale", &two, json!({ "stock": 5 })).await;
    assert_eq!(socket.event().await, json!({ "id": two, "remaining": 5 }));
    admin.change("Voucher", &two, json!({ "listed": false })).await;
    assert_eq!(socket.next().await["type"], "complete");

    assert_eq!(Socket::watching(&admin, &page(json!([draft]))).await.event().await["remaining"], 3);
    ends_with(&mut Socket::watching(&admin, &page(Value::from_iter(1..=101))).await, "BAD_REQUEST").await;
}

#[tokio::test]
async fn watchers_who_share_an_update_each_get_what_a_query_would_give_them() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let voucher = admin.open_sale(1).await;
    let selections = ["stock", "it: stock", "stock: sold", "stock state", "state stock", "stock orderCounts { count }"];
    let mut watchers = Vec::new();
    // Several groups of them.
    for number in 0..240 {
        let (client, fields) =
            (if number / 6 % 2 == 0 { admin.clone() } else { server.anonymous() }, selections[number % 6]);
        let socket =
            Socket::watching(&client, &format!("subscription {{ sale: saleUpdated(voucherId: 1) {{ {fields} }} }}"))
                .await;
        watchers.push((socket, client, fields));
    }

    for stock in 2..5 {
        for (socket, client, fields) in &mut watchers {
            let query = format!("{{ voucher(id: 1) {{ sale {{ {fields} }} }} }}");
            let (pushed, asked) = (socket.reply().await, client.raw(&query, json!({})).await);
            assert_eq!((&pushed["data"], code(&pushed)), (&asked["data"]["voucher"], code(&asked)));
        }
        admin.change("Sale", &voucher, json!({ "stock": stock })).await;
    }
}

#[tokio::test]
async fn no_final_state_is_lost_across_a_redis_outage() {
    let site = Site::new().await;
    let (redis, _) = site.proxies().await;
    let (watched, other) = (site.serve(&[("redis_url", &redis.url), ("role", "api")]).await, site.serve(&[]).await);
    let voucher = other.admin().open_sale(1).await;
    let id = other.buyer("ann").win(&voucher).await;
    let (mut order, mut sale) = (
        Socket::watching(&watched.buyer("ann"), &order_updated(&id)).await,
        Socket::watching(&watched.anonymous(), SALE).await,
    );
    assert_eq!([&order.event().await["status"], &sale.event().await["state"]], ["CONFIRMED", "SOLD_OUT"]);

    redis.set(Link::Down);
    sale.event_with("remaining", Value::Null).await;
    other.admin().act("cancel", &[("id", &id)]).await;
    redis.set(Link::Up);
    assert_eq!(order.event().await["status"], "CANCELLED");
    assert_eq!(sale.event_with("remaining", 1).await["state"], "OPEN");
}

#[tokio::test]
async fn watchers_share_their_source_and_hear_at_most_five_changes_a_second() {
    let site = Site::new().await;
    let (redis, _) = site.proxies().await;
    let (watched, other) = (site.serve(&[("redis_url", &redis.url), ("role", "api")]).await, site.serve(&[]).await);
    let (voucher, watcher) = (other.admin().open_sale(1000).await, watched.anonymous());
    let (reads, began) = (redis.counter(":sale:1\r"), Instant::now());
    let mut sockets = join_all((0..300).map(|_| Socket::watching(&watcher, SALE))).await;

    rush(&[&other], &voucher, 0..1000).await;
    let events = join_all(sockets.iter_mut().map(async |socket| {
        let mut events = 1;
        while socket.event().await["remaining"] != 0 {
            events += 1;
        }
        events
    }));
    let (most_events, ticks) =
        (events.await.into_iter().max().unwrap(), began.elapsed().as_millis() as usize / 200 + 2);
    assert!(most_events <= ticks, "{most_events} events in {ticks} ticks");
    // One read a tick for the poller, and one for those who are just arriving.
    assert!((1..=2 * ticks).contains(&reads()), "{} reads in {ticks} ticks", reads());
}

#[tokio::test]
async fn a_socket_needs_a_good_token_and_ends_with_it() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    assert_eq!(Socket::greet(&server.with_token(Some("junk".into()))).await.next().await, json!({ "closed": 4403 }));

    let expires = chrono::Utc::now().timestamp() + 4;
    let mut socket = Socket::open(&server.with_claims(json!({ "sub": "ann", "exp": expires }))).await;
    assert_eq!(socket.next().await, json!({ "closed": 4403 }));
    assert!(chrono::Utc::now().timestamp() >= expires);

    let mut socket = Socket::open(&server.anonymous()).await;
    server.process.signal(rustix::process::Signal::TERM);
    assert_eq!(socket.next().await, json!({ "closed": 1001 }));
}

#[tokio::test]
async fn a_client_that_does_not_read_is_dropped() {
    let site = Site::new().await.with("body_timeout_seconds", "1");
    let server = site.serve(&[]).await;
    let admin = server.admin();
    admin.voucher(&admin.shop(json!({})).await, json!({ "rules": "x".repeat(4000) })).await;

    // Forty answers of 2 MB are more than the system's buffers take.
    let large =
        format!("{{ voucher(id: 1) {{ {} }} }}", (0..500).map(|alias| format!("r{alias}: rules ")).collect::<String>());
    let mut socket = Socket::open(&server.anonymous()).await;
    assert_eq!(server.metric("flashgate_websockets").await, 1.0);
    for id in 0..40 {
        socket.subscribe(&id.to_string(), &large).await;
    }
    until("it is dropped", async || server.metric("flashgate_websockets").await == 0.0).await;
}
