//! Promise 7: an outage of ours costs nobody their order.

use futures_util::future::join_all;

use crate::support::{client::rush, proxy::Link, *};

suite!(queued = "queued", direct = "direct", locked = "locked" => [
    orders_outlast_mysql_being_away,
    orders_outlast_redis_being_away,
    orders_outlast_the_api_being_away,
]);

const PAY: &str =
    "mutation($id: ID!, $reference: String!) { payOrder(id: $id, paymentReference: $reference) { order { status } } }";

/// Fifty-one confirmed orders, of which nobody will pay the last.
async fn unpaid_orders(site: &Site, api: &Server) -> Vec<String> {
    let voucher = api.admin().sale_with(51, json!({ "paymentWindowSeconds": 3600 })).await;
    let winners = rush(&[api], &voucher, 0..51).await.winners;
    until("all are confirmed", async || site.count("orders").await == 51).await;
    winners.into_values().take(50).collect()
}

/// Moves every time that counts two hours back, once the outage has begun.
async fn hours_pass(site: &Site) {
    until("the stamps have stopped", async || {
        site.count("uptime WHERE stamped_at < UTC_TIMESTAMP(6) - INTERVAL 3 SECOND").await == 1
    })
    .await;
    site.execute(
        "UPDATE uptime SET stamped_at = stamped_at - INTERVAL 2 HOUR, serving_since = serving_since - INTERVAL 2 HOUR;
         UPDATE orders SET pay_by = pay_by - INTERVAL 2 HOUR",
    )
    .await;
}

/// Repeats each payment until it is answered, as the docs say.
async fn all_are_paid_and_the_last_expires_in_time(site: &Site, api: &Server, ids: &[String]) {
    join_all(ids.iter().map(async |id| {
        let pay = async || code(&api.admin().raw(PAY, json!({ "id": id, "reference": id })).await) == "none";
        until("the payment is answered", pay).await;
    }))
    .await;
    until("the outage is noted", async || {
        site.count("uptime WHERE serving_since > UTC_TIMESTAMP() - INTERVAL 1 HOUR").await == 1
    })
    .await;
    assert_eq!(
        [site.count("orders WHERE status = 'PAID'").await, site.count("orders WHERE status = 'CONFIRMED'").await],
        [50, 1]
    );

    until("the last expires once the grace has passed", async || {
        site.execute("UPDATE uptime SET serving_since = serving_since - INTERVAL 60 SECOND").await;
        site.count("orders WHERE status = 'EXPIRED'").await == 1
    })
    .await;
    assert_eq!(site.audit(&[]).await["violations"], json!([]));
    site.execute("UPDATE orders SET updated_at = (SELECT serving_since FROM uptime) WHERE status = 'EXPIRED'").await;
    assert_eq!(site.audit(&[]).await["violations"][0]["promise"], 7);
    site.execute("UPDATE orders SET updated_at = UTC_TIMESTAMP(6) + INTERVAL 1 HOUR WHERE status = 'EXPIRED'").await;
}

async fn orders_outlast_mysql_being_away(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("database_url", &mysql.url)]).await;
    let ids = unpaid_orders(&site, &server).await;
    mysql.set(if mode == "direct" { Link::Frozen } else { Link::Down });
    hours_pass(&site).await;
    mysql.set(Link::Up);
    all_are_paid_and_the_last_expires_in_time(&site, &server, &ids).await;
}

async fn orders_outlast_redis_being_away(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (redis, _) = site.proxies().await;
    let server = site.serve(&[("redis_url", &redis.url)]).await;
    let ids = unpaid_orders(&site, &server).await;
    redis.set(if mode == "direct" { Link::Frozen } else { Link::Down });
    hours_pass(&site).await;
    redis.set(Link::Up);
    all_are_paid_and_the_last_expires_in_time(&site, &server, &ids).await;
}

async fn orders_outlast_the_api_being_away(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (api, _worker) = (site.serve(&[("role", "api")]).await, site.serve(&[("role", "worker")]).await);
    let ids = unpaid_orders(&site, &api).await;
    drop(api);
    hours_pass(&site).await;
    // Three rounds of the worker's evictor hold at least one of its expirer.
    for _ in 0..3 {
        site.execute("INSERT INTO outdated_items (kind, subject) VALUES ('shop', 1)").await;
        until("the worker's loops have run", async || site.count("outdated_items").await == 0).await;
    }
    all_are_paid_and_the_last_expires_in_time(&site, &site.serve(&[("role", "api")]).await, &ids).await;
}
