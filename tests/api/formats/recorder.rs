//! Has a binary store one of everything, and notes what it says of it.

use std::collections::BTreeMap;

use super::{
    campaigns, dump,
    fixture::{Answers, Exchange, Fixture},
    platform,
};
use crate::{
    queues::messages,
    support::{
        client::{ORDER, SALE},
        proxy::Link,
        *,
    },
};

/// Nobody hears `pubsub` later, so its orders are in the unsettled set only.
const QUEUES: [&str; 4] = ["stream-group", "stream", "list", "pubsub"];
/// The year 2099.
const FRESH_UNTIL_MS: &str = "4070908800000";
const SHOP: &str = "id name address area images openHours rating type { id } location { longitude latitude } \
    averagePrice { amount currency }";
const VOUCHER: &str = "id title subtitle rules listed shop { id } price { amount currency } value { amount currency }";
const LUNCH: &str = r#"shopId: 1, title: "Lunch for two", subtitle: "Until 14:00", rules: "One for each table.\nNo \"takeaway\".",
    price: { amount: "47.50", currency: "CNY" }, value: { amount: 100, currency: "CNY" }, idempotencyKey: "lunch-1",
    sale: { stock: 8, beginsAt: "2020-01-01T08:00:00.123456+08:00", endsAt: "2099-01-01T00:00:00Z", paymentWindowSeconds: 900 }"#;

pub async fn record(binary: String) -> Fixture {
    let mut site = Site::empty().await.with("payment_grace_seconds", "0");
    site.binary = binary;
    let api = site.serve(&[("role", "api")]).await;
    open_shops(&api.admin()).await;
    let mut repeats = settle_orders(&site, &api).await;
    repeats.extend(campaigns::run(&site, &api).await);
    repeats.extend(platform::run(&site, &api).await);
    let pending = leave_orders_pending(&site).await;
    platform::leave_an_erasure(&api).await;
    // No setting lets a payment window, an event or a cached entry last for decades.
    site.execute("UPDATE events SET happened_at = happened_at + INTERVAL 70 YEAR, asked_at = happened_at").await;
    site.execute("UPDATE orders SET pay_by = pay_by + INTERVAL 70 YEAR WHERE status = 'CONFIRMED'").await;
    until("the evictions are done", async || site.count("outdated_items").await == 0).await;
    drop(api);

    let mut answers = take_answers(&site, repeats, pending).await;
    for key in site.keys("cache:*").await {
        site.redis::<()>(&["HSET", &key, "fresh_until", FRESH_UNTIL_MS]).await;
    }
    let (mysql, redis) = (dump::mysql(&site).await, dump::redis(&site).await);
    answers.undelivered = campaigns::deliver(&site).await;
    Fixture { mysql, redis, answers }
}

async fn open_shops(admin: &Client) {
    for input in [r#"name: "Food", icon: "https://shop.example/food.png", position: 2"#, r#"name: "茶", position: 1"#]
    {
        admin
            .ask(&format!("mutation {{ createShopType(input: {{ {input} }}) {{ shopType {{ id }} }} }}"), json!({}))
            .await;
    }
    let place = |step: u8| json!({ "longitude": 120.148_123_456_789, "latitude": 30.25 - f64::from(step) / 128.0 });
    let every_field = json!({
        "typeId": "1", "area": "Old Town", "images": ["a,b.png", "https://shop.example/c.png"], "openHours": "10–22",
        "rating": 4.7, "averagePrice": { "amount": "35.5", "currency": "CNY" }, "location": place(0),
    });
    admin.shop(every_field).await;
    for (name, step) in ["Café Crème Brûlée", "Luigi’s Pizza", "ＴＯＫＹＯ Ｒａｍｅｎ"].into_iter().zip(1..)
    {
        admin.shop(json!({ "name": name, "location": place(step) })).await;
    }
    admin.shop(json!({ "name": "西湖茶馆 🍵", "typeId": "2" })).await;
    admin.shop(json!({ "name": "Пельменная Ёлка" })).await;
}

pub fn create_voucher(input: &str) -> String {
    format!("mutation {{ createVoucher(input: {{ {input} }}) {{ voucher {{ id }} userErrors {{ code field }} }} }}")
}

/// A voucher of three units, on sale for decades unless `changes` to the sale say otherwise.
fn on_sale(title: &str, changes: Value) -> Value {
    let sale = json!({ "stock": 3, "beginsAt": "2020-01-01T00:00:00Z", "endsAt": "2099-01-01T00:00:00Z" });
    json!({ "title": title, "sale": merged(sale, changes) })
}

/// Makes each kind of voucher, and an order in each status that MySQL holds. Gives mutations that are safe to repeat.
async fn settle_orders(site: &Site, api: &Server) -> Vec<String> {
    let (admin, worker) = (api.admin(), site.serve(&[("role", "worker")]).await);
    let lunch = text(&admin.ask(&create_voucher(LUNCH), json!({})).await["voucher"]["id"]);
    let mut ids = Vec::new();
    for buyer in ["ann", "Ann", "买家:1", "cat", "dan"] {
        ids.push(api.buyer(buyer).win(&lunch).await);
    }
    let [_, paid, redeemed, cancelled, refunded] = &ids[..] else { unreachable!() };
    admin.pay(paid, "pay-1").await;
    let code = text(&admin.pay(redeemed, "pay-2").await["order"]["code"]);
    admin.act("redeem", &[("code", &code), ("idempotencyKey", "scan-1")]).await;
    admin.act("cancel", &[("id", cancelled)]).await;
    admin.pay(refunded, "pay-3").await;
    admin.act("refund", &[("id", refunded)]).await;

    let (free, over) = (json!({ "price": { "amount": 0, "currency": "CNY" } }), "2020-02-01T00:00:00Z");
    for (buyer, input) in [
        ("ann", merged(on_sale("Free", json!({})), free)),
        ("eve", on_sale("Pay at once", json!({ "paymentWindowSeconds": 1 }))),
    ] {
        api.buyer(buyer).win(&admin.voucher("2", input).await).await;
    }
    let retired = admin.voucher("2", on_sale("Long over", json!({}))).await;
    api.buyer("ann").win(&retired).await;
    admin.change("Sale", &retired, json!({ "endsAt": over })).await;
    let upcoming = admin.voucher("1", on_sale("Upcoming", json!({ "beginsAt": "2098-01-01T00:00:00Z" }))).await;
    admin.change("Sale", &upcoming, json!({ "paused": true })).await;
    admin.voucher("1", json!({ "title": "A draft without a sale", "listed": false })).await;
    until("an order expires", async || site.count("orders WHERE status = 'EXPIRED'").await == 1).await;
    until("a sale retires", async || site.count("sales WHERE retired").await == 1).await;
    site.check_promises(api).await;
    until("the queue is empty", async || messages(site, "stream-group", &lunch).await == 0).await;
    drop(worker);

    // A gate that has forgotten a buyer admits an order that MySQL rejects.
    site.forget_buyer(&lunch, "ann").await;
    assert_eq!(api.buyer("ann").outcome(&lunch).await, "ACCEPTED");
    site.redis::<()>(&["XADD", &site.key(&lunch, "queue:stream-group"), "*", "orders", "junk"]).await;
    let _worker = site.serve(&[("role", "worker")]).await;
    until("both are dealt with", async || messages(site, "stream-group", &lunch).await == 0).await;
    until("the gate is repaired", async || site.audit(&[]).await["ok"] == true).await;

    let change =
        |call: String| format!("mutation {{ {call} {{ order {{ id status }} userErrors {{ code field }} }} }}");
    vec![
        create_voucher(LUNCH),
        create_voucher(&LUNCH.replace("Lunch", "Dinner")),
        change(format!("payOrder(id: \"{paid}\", paymentReference: \"pay-1\")")),
        change(format!("redeemOrder(code: \"{code}\", idempotencyKey: \"scan-1\")")),
        change(format!("redeemOrder(code: \"{code}\", idempotencyKey: \"scan-2\")")),
    ]
}

/// Each queue's sale gets an order that is written, one that a killed worker had taken, and one that still waits.
async fn leave_orders_pending(site: &Site) -> BTreeMap<&'static str, Vec<String>> {
    let (_, mysql) = site.proxies().await;
    let mut sales = Vec::new();
    for queue in QUEUES {
        let server = site.serve(&[("queue", queue), ("database_url", &mysql.url)]).await;
        let voucher = server.admin().voucher("3", on_sale(queue, json!({ "stock": 5 }))).await;
        server.buyer("written").win(&voucher).await;
        until("the queue is empty", async || messages(site, queue, &voucher).await == 0).await;
        sales.push((queue, server, voucher));
    }
    site.check_sales(&sales[0].1).await;

    mysql.set(Link::Down);
    sales[0].1.admin().change("Sale", campaigns::PAUSED, json!({ "paused": true })).await;
    let mut pending = BTreeMap::new();
    for (queue, server, voucher) in &sales {
        let buy = async |buyer| text(&server.buyer(buyer).buy(voucher).await["order"]["id"]);
        let (taken, key) = (buy("taken").await, site.key(voucher, &format!("queue:{queue}")));
        until("a worker takes it", async || match *queue {
            "stream-group" => {
                !site.redis::<Vec<fred::types::Value>>(&["XPENDING", &key, "writers", "-", "+", "1"]).await.is_empty()
            }
            "list" => site.redis::<u64>(&["LLEN", &key]).await == 0,
            _ => true,
        })
        .await;
        pending.insert(*queue, vec![taken, buy("waiting:é").await]);
    }
    pending
}

async fn exchange(server: &Server, caller: &Value, query: &str) -> Exchange {
    let query = Vec::from_iter(query.split_whitespace()).join(" ");
    let answer = server.with_claims(caller.clone()).ask(&query, json!({})).await;
    Exchange { caller: caller.clone(), query, answer }
}

async fn take_answers(site: &Site, repeats: Vec<String>, pending_ids: BTreeMap<&str, Vec<String>>) -> Answers {
    let server = site.serve(&[("role", "api")]).await;
    let (admin, ann) = (json!({ "sub": "operator", "roles": ["admin"] }), json!({ "sub": "ann" }));
    let order = ORDER.replacen("id", "id voucher { id }", 1);

    let statuses = "CONFIRMED PAID REDEEMED CANCELLED EXPIRED REFUNDED REJECTED";
    let mut queries = vec![
        format!("{{ shops {{ nodes {{ {SHOP} }} }} }}"),
        r#"{ shops(filter: { name: "CRÈME" }) { nodes { id } } }"#.into(),
        format!("{{ vouchers(filter: {{ shopId: 1 }}) {{ nodes {{ {VOUCHER} sale {SALE} }} }} }}"),
        format!("{{ vouchers(filter: {{ shopId: 2 }}) {{ nodes {{ {VOUCHER} sale {SALE} }} }} }}"),
        format!("{{ orders(filter: {{ statuses: [{statuses}] }}, first: 100) {{ nodes {order} }} }}"),
        "{ voucher(id: 1) { sale { orderCounts { status count } } } }".into(),
    ];
    for (list, filter) in [
        ("shops", ""),
        ("shops", "near: { longitude: 120.15, latitude: 30.22 }"),
        ("vouchers", ""),
        ("orders", ""),
        ("orders", r#"updatedSince: "2020-01-01T00:00:00Z""#),
    ] {
        let page = |after: &Value| {
            format!(
                "{{ {list}(filter: {{ {filter} }}, first: 2, after: {after}) {{ nodes {{ id }} pageInfo {{ endCursor }} }} }}"
            )
        };
        queries.push(page(&server.admin().ask(&page(&Value::Null), json!({})).await["pageInfo"]["endCursor"]));
    }
    let mut from_mysql = vec![exchange(&server, &ann, "{ myOrders { nodes { id status } } }").await];
    for query in queries.iter().chain(&repeats) {
        from_mysql.push(exchange(&server, &admin, query).await);
    }

    let counts = format!("{{ vouchers(filter: {{ shopId: 3 }}) {{ nodes {{ id title sale {SALE} }} }} }}");
    let (mut from_redis, mut pending) = (vec![exchange(&server, &admin, &counts).await], BTreeMap::<_, Vec<_>>::new());
    for (queue, ids) in pending_ids {
        for id in ids {
            let query = format!("{{ order(id: \"{id}\") {{ id status buyerId createdAt voucher {{ id }} }} }}");
            let found = exchange(&server, &admin, &query).await;
            assert_eq!(found.answer["status"], "PENDING");
            pending.entry(queue.to_owned()).or_default().push(found.answer.clone());
            from_redis.push(found);
        }
    }

    // A process that has nothing in its own cache, and so leaves every entry in Redis.
    let (server, mut cached) = (site.serve(&[("role", "api")]).await, Vec::new());
    for query in [
        "{ shopTypes { id name icon position } }".into(),
        format!("{{ shop(id: 1) {{ {SHOP} }} }}"),
        format!("{{ voucher(id: 1) {{ {VOUCHER} sale {{ paymentWindowSeconds }} }} }}"),
        "{ shop(id: 1) { vouchers { nodes { id } } } }".into(),
    ] {
        cached.push(exchange(&server, &ann, &query).await);
    }

    let mut audit = site.audit(&[]).await;
    let audit = BTreeMap::from(["rejected", "set_aside"].map(|list| (list.to_owned(), audit[list].take())));
    assert!(audit.values().all(|list| list["total"] == 1), "{audit:?}");
    Answers { from_mysql, from_redis, cached, pending, audit, undelivered: Vec::new() }
}
