//! The suite for every cache strategy. Loads are counted on the wire to MySQL.

use futures_util::{StreamExt, stream};

use crate::support::{
    client::sale_input,
    proxy::{Link, Trap},
    *,
};

/// Only a load of shops by id says this.
const SHOP_LOAD: &str = "`shops`.`id` IN (";

conformance!(logical_expiry = "logical-expiry", mutex = "mutex", pass_through = "pass-through" => [
    a_stampede_costs_one_load,
    a_slow_load_cannot_undo_an_update,
    an_update_during_a_redis_outage_arrives,
    pages_load_while_either_server_is_down,
    a_sale_is_warm_before_it_opens,
    unreadable_entries_are_misses_and_every_key_expires,
]);

/// The filter of known ids lies in front of every strategy.
mod filter {
    use super::*;

    suite!(logical_expiry = "logical-expiry", mutex = "mutex", pass_through = "pass-through" => [
        missing_ids_stay_away_from_mysql,
        the_filter_never_hides_a_new_shop,
    ]);
}

async fn name(server: &Server, shop: &str) -> Value {
    server.anonymous().ask("query($id: ID!) { shop(id: $id) { name } }", json!({ "id": shop })).await["name"].take()
}

/// Reads the shops on the servers in turn.
async fn names(servers: &[&Server], shops: impl Iterator<Item = String>) -> Vec<Value> {
    let reads = stream::iter(shops.zip(servers.iter().cycle()));
    reads.map(|(shop, server)| async move { name(server, &shop).await }).buffered(200).collect().await
}

/// Two servers whose MySQL traffic goes through one proxy, and a shop that no cache holds.
async fn fleet(cache: &str) -> (Site, Proxy, Server, Server, String) {
    let site = Site::new().await.with("cache", cache);
    let (_, mysql) = site.proxies().await;
    let through_proxy = [("database_url", mysql.url.as_str())];
    let (one, two) = (site.serve(&through_proxy).await, site.serve(&through_proxy).await);
    let shop = one.admin().shop(json!({ "name": "Old" })).await;
    evictions_done(&site).await;
    (site, mysql, one, two, shop)
}

/// Each process may evict once more for a note that it has read, so we also wait for a later note.
async fn evictions_done(site: &Site) {
    for _ in 0..2 {
        site.execute("INSERT INTO outdated_items (kind, subject) VALUES ('shop', 0)").await;
        until("the evictions are done", async || site.count("outdated_items").await == 0).await;
    }
}

fn entry(site: &Site, subject: &str) -> String {
    format!("{}:cache:{subject}", site.prefix)
}

async fn a_stampede_costs_one_load(cache: &str) {
    let (site, mysql, one, two, shop) = fleet(cache).await;
    let (loads, most) = (mysql.counter(SHOP_LOAD), if cache == "pass-through" { 2 } else { 1 });
    let stampede = async || names(&[&one, &two], std::iter::repeat_n(shop.clone(), 1000)).await;

    assert_eq!(stampede().await, vec!["Old"; 1000]);
    let cold = loads();
    assert!((1..=most).contains(&cold), "{cold} loads of a cold key");

    site.execute("UPDATE shops SET name = 'New'").await;
    site.redis::<()>(&["HSET", &entry(&site, "shop:1"), "fresh_until", "0"]).await;
    until("the expired entry is rebuilt", async || stampede().await == vec!["New"; 1000]).await;
    assert!((1..=most).contains(&(loads() - cold)), "{} loads of an expired key", loads() - cold);
}

async fn missing_ids_stay_away_from_mysql(cache: &str) {
    let (_site, mysql, one, two, _) = fleet(cache).await;
    let (loads, filter_reads) = (mysql.counter(SHOP_LOAD), mysql.counter("SELECT `shops`.`id` FROM"));
    let mut random = <rand::rngs::StdRng as rand::SeedableRng>::seed_from_u64(4);

    // A hundred ids a request, small and large.
    for round in 0..100 {
        let mut id = || rand::RngExt::random_range(&mut random, 2..if round % 2 == 0 { 10_000 } else { i64::MAX });
        let query: String = (0..100).map(|alias| format!("s{alias}: shop(id: {}) {{ id }} ", id())).collect();
        let reply = [&one, &two][round / 2 % 2].anonymous().raw(&format!("{{ {query} }}"), json!({})).await;
        assert!(
            reply["errors"].is_null() && reply["data"].as_object().unwrap().values().all(Value::is_null),
            "{reply}"
        );
    }
    let (loads, reads) = (loads(), filter_reads());
    assert!(loads > 0 && reads > 0 && loads + reads < 200, "{loads} loads and {reads} reads for the filter");
}

async fn the_filter_never_hides_a_new_shop(cache: &str) {
    let (site, _mysql, one, two, _) = fleet(cache).await;
    for expected in 2..150 {
        // Keeps the other server's filter as fresh, and so as trusted, as it can be.
        assert_eq!([name(&two, "999999").await, name(&two, &expected.to_string()).await], [Value::Null, Value::Null]);
        let shop = one.admin().shop(json!({})).await;
        assert_eq!(name(&two, &shop).await, "Corner Noodles", "shop {shop}");
    }
    site.wipe_redis().await;
    assert!(names(&[&site.serve(&[]).await], (1..150).map(|id| id.to_string())).await.iter().all(Value::is_string));
}

async fn a_slow_load_cannot_undo_an_update(cache: &str) {
    let (site, mysql, one, two, shop) = fleet(cache).await;
    // The statement is prepared, then run. It is the second reply that carries the old row.
    mysql.trap(SHOP_LOAD, Trap::HoldNextReply);
    let update = async {
        mysql.until_held().await;
        two.admin().change("Shop", &shop, json!({ "name": "New" })).await;
        assert_eq!(name(&two, &shop).await, "New");
        site.redis::<()>(&["DEL", &entry(&site, "shop:1")]).await;
        mysql.release();
    };
    assert_eq!(tokio::join!(name(&one, &shop), update).0, "Old");

    let stored: Option<String> = site.redis(&["HGET", &entry(&site, "shop:1"), "value"]).await;
    assert!(stored.is_none_or(|json| json.contains("New")));
    until("the other process reads the new value", async || name(&one, &shop).await == "New").await;
    assert_eq!(name(&two, &shop).await, "New");
}

async fn an_update_during_a_redis_outage_arrives(cache: &str) {
    let site = Site::new().await.with("cache", cache);
    let (redis, _) = site.proxies().await;
    let through_proxy = [("redis_url", redis.url.as_str())];
    let (writer, reader) = (site.serve(&through_proxy).await, site.serve(&through_proxy).await);
    let shop = writer.admin().shop(json!({ "name": "Old" })).await;
    evictions_done(&site).await;
    assert_eq!([name(&writer, &shop).await, name(&reader, &shop).await], ["Old", "Old"]);

    redis.set(Link::Down);
    writer.admin().change("Shop", &shop, json!({ "name": "New" })).await;
    assert_eq!(name(&writer, &shop).await, "New");
    drop(writer);
    let stored =
        async || site.redis::<Option<String>>(&["HGET", &entry(&site, "shop:1"), "value"]).await.unwrap_or_default();
    assert!(stored().await.contains("Old"));

    redis.set(Link::Up);
    until("Redis has the new value", async || name(&reader, &shop).await == "New" && stored().await.contains("New"))
        .await;
}

async fn pages_load_while_either_server_is_down(cache: &str) {
    let site = Site::new().await.with("cache", cache);
    let (redis, mysql) = site.proxies().await;
    let through_proxies = [("redis_url", redis.url.as_str()), ("database_url", &mysql.url)];
    let (one, two) = (site.serve(&through_proxies).await, site.serve(&through_proxies).await);
    let (_, cold) = (one.admin().open_sale(5).await, one.admin().shop(json!({})).await);
    evictions_done(&site).await;
    let page = async |server: &Server| {
        let query = "{ shop(id: 1) { vouchers { nodes { title sale { state remaining sold } } } } }";
        server.anonymous().ask(query, json!({})).await["vouchers"]["nodes"][0].take()
    };
    let expected =
        |remaining: Value| json!({ "title": "Lunch", "sale": { "state": "OPEN", "remaining": remaining, "sold": 0 } });
    let read_cold = async || two.anonymous().raw(&format!("{{ shop(id: {cold}) {{ name }} }}"), json!({})).await;
    assert_eq!(page(&one).await, expected(json!(5)));

    mysql.set(Link::Down);
    assert_eq!(page(&two).await, expected(json!(5)));
    assert_eq!(code(&read_cold().await), "UNAVAILABLE");

    redis.set(Link::Frozen);
    until("the counts are unknown", async || page(&two).await == expected(Value::Null)).await;
    mysql.set(Link::Up);
    until("MySQL answers alone", async || read_cold().await["data"]["shop"]["name"] == "Corner Noodles").await;

    redis.set(Link::Up);
    until("the counts are back", async || page(&two).await == expected(json!(5))).await;
}

async fn a_sale_is_warm_before_it_opens(cache: &str) {
    let (site, mysql, one, two, shop) = fleet(cache).await;
    one.admin().voucher(&shop, json!({ "sale": merged(sale_input(5), json!({ "beginsAt": in_seconds(100) })) })).await;
    evictions_done(&site).await;
    for subject in ["voucher:1", "shop:1", "shelf:1"] {
        until(subject, async || site.redis::<bool>(&["HEXISTS", &entry(&site, subject), "value"]).await).await;
    }

    mysql.set(Link::Down);
    let page =
        two.anonymous().ask("{ voucher(id: 1) { shop { vouchers { nodes { sale { state } } } } } }", json!({})).await;
    assert_eq!(page["shop"]["vouchers"]["nodes"][0]["sale"]["state"], "UPCOMING");
}

async fn unreadable_entries_are_misses_and_every_key_expires(cache: &str) {
    let (site, _mysql, one, two, _) = fleet(cache).await;
    for _ in 0..9 {
        one.admin().shop(json!({ "name": "Old" })).await;
    }
    evictions_done(&site).await;
    site.redis::<()>(&["HSET", &entry(&site, "shop:1"), "value", "{\"id\":", "fresh_until", "99999999999999"]).await;
    site.redis::<()>(&["SET", &entry(&site, "shop:2"), "not even a hash"]).await;
    assert_eq!(names(&[&two], (1..=10).map(|id| id.to_string())).await, ["Old"; 10]);
    assert_eq!(name(&two, "11").await, Value::Null);

    let mut lives = std::collections::BTreeSet::new();
    for key in site.keys("cache:*").await {
        lives.insert(site.redis::<i64>(&["TTL", &key]).await);
    }
    assert!(lives.len() > 3 && lives.first() > Some(&0), "{lives:?}");
}

#[tokio::test]
async fn logical_expiry_serves_the_old_value_through_a_failed_rebuild() {
    let (site, mysql, one, two, shop) = fleet("logical-expiry").await;
    assert_eq!(name(&one, &shop).await, "Old");
    site.execute("UPDATE shops SET name = 'New'").await;
    site.redis::<()>(&["HSET", &entry(&site, "shop:1"), "fresh_until", "0"]).await;

    mysql.set(Link::Down);
    assert_eq!(name(&two, &shop).await, "Old");
    until("a rebuild begins", async || {
        two.metric_if_any("flashgate_cache_reads_total{level=\"mysql\"}").await > Some(0.0)
    })
    .await;
    until("the lock is free", async || site.keys("lock:cache:*").await.is_empty()).await;
    assert!(site.redis::<String>(&["HGET", &entry(&site, "shop:1"), "value"]).await.contains("Old"));
    mysql.set(Link::Up);
    until("a later rebuild succeeds", async || name(&two, &shop).await == "New").await;
}

#[tokio::test]
async fn without_redis_the_loads_beyond_the_cap_are_refused() {
    let site = Site::new().await;
    let (redis, mysql) = site.proxies().await;
    let server = site.serve(&[("redis_url", &redis.url), ("database_url", &mysql.url)]).await;
    redis.set(Link::Down);
    mysql.set(Link::Frozen);

    let query: String = (1..=300).map(|id| format!("s{id}: shop(id: {id}) {{ id }} ")).collect();
    let (reader, query) = (server.anonymous(), format!("{{ {query} }}"));
    let release = async {
        until("the excess is refused", async || {
            server.metric_if_any("flashgate_cache_reads_total{level=\"refused\"}").await == Some(44.0)
        })
        .await;
        mysql.set(Link::Up);
    };
    let reply = tokio::join!(reader.raw(&query, json!({})), release).0;
    assert_eq!((code(&reply), reply["errors"].as_array().unwrap().len()), ("UNAVAILABLE", 44));
}

#[tokio::test]
async fn with_the_cache_off_every_read_loads_and_changes_still_evict() {
    let site = Site::new().await;
    let (_, mysql) = site.proxies().await;
    let (off, on) = (site.serve(&[("cache", "off"), ("database_url", &mysql.url)]).await, site.serve(&[]).await);
    let (shop, loads) = (off.admin().shop(json!({ "name": "Old" })).await, mysql.counter(SHOP_LOAD));
    for server in [&off, &off, &off, &on] {
        assert_eq!(name(server, &shop).await, "Old");
    }
    assert_eq!(loads(), 3);
    off.admin().change("Shop", &shop, json!({ "name": "New" })).await;
    until("the cached copy goes", async || name(&on, &shop).await == "New").await;
}

#[tokio::test]
async fn readers_of_a_sale_share_one_snapshot() {
    let site = Site::new().await;
    let (redis, _) = site.proxies().await;
    let server = site.serve(&[("redis_url", &redis.url), ("role", "api")]).await;
    let voucher = server.admin().open_sale(5).await;

    let (reads, began, reader) = (redis.counter(":sale:1\r"), std::time::Instant::now(), server.anonymous());
    stream::iter(0..1000)
        .for_each_concurrent(100, |_| async { assert_eq!(reader.sale(&voucher).await["remaining"], 5) })
        .await;
    // The two are the first read, and its repeat with the script's text.
    let most = 2 + began.elapsed().as_millis() as usize / 200;
    assert!((1..=most).contains(&reads()), "{} reads in {:?}", reads(), began.elapsed());
}

#[tokio::test]
async fn a_change_of_one_sale_leaves_the_snapshots_of_others() {
    let site = Site::new().await;
    let (redis, _) = site.proxies().await;
    let (server, _worker) = (site.serve(&[("redis_url", &redis.url), ("role", "api")]).await, site.serve(&[]).await);
    let (quiet, busy) = (server.admin().open_sale(5).await, server.admin().open_sale(5).await);
    let id = server.buyer("ann").win(&busy).await;

    // One request, in which each cancellation is followed by a look at the quiet sale.
    let steps = (0..60).map(|step| {
        format!("c{step}: cancelOrder(id: \"{id}\") {{ __typename }} u{step}: updateVoucher(id: {quiet}, input: {{}}) {{ voucher {{ sale {{ sold }} }} }} ")
    });
    let (reads, began) = (redis.counter(":sale:1\r"), std::time::Instant::now());
    server.admin().ask(&format!("mutation {{ {} }}", String::from_iter(steps)), json!({})).await;
    assert!(
        (1..=2 + began.elapsed().as_millis() as usize / 200).contains(&reads()),
        "{} reads in {:?}",
        reads(),
        began.elapsed()
    );
}

#[tokio::test]
async fn a_rewind_brings_back_no_item_that_was_changed_since() {
    let redis = crate::support::redis::Node::start(&["--enable-debug-command", "local"]).await;
    let site = Site::on_redis(&redis.url()).await;
    let server = site.serve(&[]).await;
    let shop = server.admin().shop(json!({ "name": "Old" })).await;
    let is_evicted = async || site.count("outdated_items").await == 0;
    until("its creation is known", is_evicted).await;
    assert_eq!(name(&server, &shop).await, "Old");
    redis.ask::<()>(&["SAVE"]).await;
    server.admin().change("Shop", &shop, json!({ "name": "New" })).await;
    until("its change is known", is_evicted).await;

    redis.ask::<()>(&["DEBUG", "RELOAD", "NOSAVE"]).await;
    let other = site.serve(&[("role", "api")]).await;
    until("the old name is gone", async || name(&other, &shop).await == "New").await;
}
