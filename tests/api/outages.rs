//! Failing well, when Redis or MySQL is dead, frozen, full or contended.

use std::time::Duration;

use mysql_async::prelude::Queryable;
use tokio::time::timeout;

use crate::support::{
    client::rush,
    proxy::{Link, Trap},
    redis::Node,
    *,
};

/// How soon a buyer must hear that Redis is away.
const PROMPTLY: Duration = Duration::from_secs(3);

suite!(queued = "queued", direct = "direct", locked = "locked" => [
    without_redis_buyers_hear_so_promptly_and_can_ask_again,
    a_commit_whose_answer_is_lost_counts_once,
    a_lock_timeout_is_retried,
]);

suite!(stream_group = "stream-group", stream = "stream", list = "list", pubsub = "pubsub", memory = "memory" => [
    a_full_redis_stops_admission_and_still_drains,
]);

async fn without_redis_buyers_hear_so_promptly_and_can_ask_again(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (redis, _) = site.proxies().await;
    let server = site.serve(&[("redis_url", &redis.url)]).await;
    let voucher = server.admin().open_sale(5).await;

    for (link, buyer) in [(Link::Frozen, server.buyer("ann")), (Link::Down, server.buyer("bob"))] {
        redis.set(link);
        assert_eq!(timeout(PROMPTLY, buyer.outcome(&voucher)).await.unwrap(), "UNAVAILABLE");
        until("it has noticed", async || server.server_up("redis").await == 0.0).await;
        assert_eq!(server.get("/healthz").await.status(), 200);

        redis.set(Link::Up);
        until("asking again wins", async || buyer.outcome(&voucher).await == "ALREADY_ORDERED").await;
        server.until_ready().await;
    }
    site.check_promises(&server).await;
    assert_eq!(site.count("orders").await, 2);
}

async fn a_commit_whose_answer_is_lost_counts_once(mode: &str) {
    // Without a worker of its own, a synchronous mode commits nothing but purchases.
    let site = Site::new().await.with("mode", mode).with("role", if mode == "queued" { "all" } else { "api" });
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("database_url", &mysql.url)]).await;
    let voucher = server.admin().open_sale(5).await;

    for (buyer, trap) in [("ann", Trap::CutReply), ("bob", Trap::CutRequest)] {
        mysql.trap("COMMIT$", trap);
        server.buyer(buyer).win(&voucher).await;
        mysql.until_sprung().await;
    }
    site.check_promises(&server).await;
    assert_eq!(site.sql::<u64>("SELECT recorded FROM sales").await, [2]);
}

async fn a_lock_timeout_is_retried(mode: &str) {
    let site = Site::new().await.with("mode", mode);
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("database_url", &mysql.url)]).await;
    let (voucher, ann) = (server.admin().open_sale(5).await, server.buyer("ann"));
    let mut blocker = site.connect().await;
    blocker.query_drop("BEGIN; SELECT * FROM sales FOR UPDATE").await.unwrap();

    let waiters = async || {
        let waiting = "info LIKE '%sales%' AND info NOT LIKE '%processlist%' AND time >= 1";
        site.sql::<u64>(&format!("SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND {waiting}"))
            .await
    };
    let block = async {
        until("the purchase waits for the lock", async || !waiters().await.is_empty()).await;
        until("it gives up", async || waiters().await.is_empty()).await;
        blocker.query_drop("ROLLBACK").await.unwrap();
    };
    let (outcome, ()) = tokio::join!(ann.outcome(&voucher), block);
    assert_eq!(outcome, "ACCEPTED");
    site.check_promises(&server).await;
    assert_eq!(site.count("orders").await, 1);
}

#[tokio::test]
async fn a_deadlock_is_retried() {
    let site = Site::new().await.with("mode", "direct");
    let server = site.serve(&[]).await;
    let (voucher, ann) = (server.admin().open_sale(5).await, server.buyer("ann"));
    // The transaction that has changed less is the victim.
    site.execute("CREATE TABLE ballast (n INT)").await;
    let mut rival = site.connect().await;
    let ballast = ["(1)"; 200].join(", ");
    rival
        .query_drop(format!("BEGIN; INSERT INTO ballast VALUES {ballast}; SELECT * FROM sales FOR UPDATE"))
        .await
        .unwrap();

    let close_the_cycle = async {
        let dirty = "SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED";
        let mut onlooker = site.connect().await;
        onlooker.query_drop(dirty).await.unwrap();
        until("the order is inserted", async || onlooker.query_first("SELECT 1 FROM orders").await.unwrap() == Some(1))
            .await;
        // It gets its answer only once the purchase has been rolled back.
        assert_eq!(rival.query::<u64, _>("SELECT id FROM orders FOR UPDATE").await.unwrap(), [0; 0]);
        rival.query_drop("ROLLBACK").await.unwrap();
    };
    tokio::join!(ann.win(&voucher), close_the_cycle);
    site.check_promises(&server).await;
    assert_eq!(site.sql::<u64>("SELECT recorded FROM sales").await, [1]);
}

async fn a_full_redis_stops_admission_and_still_drains(queue: &str) {
    let redis = Node::start(&[]).await;
    let site = Site::on_redis(&redis.url()).await.with("queue", queue);
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("database_url", &mysql.url)]).await;
    let voucher = server.admin().open_sale(500).await;
    mysql.set(Link::Down);
    let rush = rush(&[&server], &voucher, 0..200).await;

    redis.ask::<()>(&["CONFIG", "SET", "maxmemory", "1"]).await;
    assert_eq!(server.buyer("late").outcome(&voucher).await, "UNAVAILABLE");
    mysql.set(Link::Up);
    site.check_promises(&server).await;
    assert_eq!(site.orders(&voucher).await, rush.winners);

    redis.ask::<()>(&["CONFIG", "SET", "maxmemory", "0"]).await;
    server.buyer("late").win(&voucher).await;
}

#[tokio::test]
async fn start_up_warns_of_a_redis_that_can_lose_orders() {
    for (options, warnings) in [(&[][..], 0), (&["--appendonly", "no", "--maxmemory-policy", "allkeys-lru"], 1)] {
        let redis = Node::start(options).await;
        let log = Site::on_redis(&redis.url()).await.serve(&[]).await.log();
        assert_eq!(["no append-only file", "may evict"].map(|text| log.matches(text).count()), [warnings; 2], "{log}");
    }
}

#[tokio::test]
async fn an_outage_does_not_flood_the_log() {
    let site = Site::new().await;
    let (redis, mysql) = site.proxies().await;
    let server = site.serve(&[("redis_url", &redis.url), ("database_url", &mysql.url)]).await;
    let voucher = server.admin().open_sale(5).await;
    redis.set(Link::Down);
    mysql.set(Link::Down);

    let buyers: Vec<_> = (0..300).map(|number| server.buyer(&number.to_string())).collect();
    let outcomes = futures_util::future::join_all(buyers.iter().map(|buyer| buyer.outcome(&voucher))).await;
    assert_eq!(outcomes, ["UNAVAILABLE"; 300]);
    until("the loops fail often", async || {
        server.metric_if_any("flashgate_worker_failures_total").await >= Some(100.0)
    })
    .await;
    assert!(server.log().lines().count() < 50, "{}", server.log());
}

#[tokio::test]
async fn a_script_that_fails_is_our_fault_and_no_outage() {
    let site = Site::new().await;
    let server = site.serve(&[("role", "api")]).await;
    let (voucher, ann) = (server.admin().open_sale(5).await, server.buyer("ann"));
    site.redis::<()>(&["HSET", &site.key(&voucher, "sale:1"), "terms", "many"]).await;
    assert_eq!(ann.outcome(&voucher).await, "INTERNAL");
    site.redis::<()>(&["SET", &site.key(&voucher, "sale:1"), "no hash"]).await;
    assert_eq!(ann.outcome(&voucher).await, "INTERNAL");
    assert!(server.log().contains("WRONGTYPE"), "{}", server.log());
}

#[tokio::test]
async fn what_fails_after_a_commit_is_logged() {
    let site = Site::new().await;
    let (redis, _) = site.proxies().await;
    let server = site.serve(&[("redis_url", &redis.url)]).await;
    let id = server.buyer("ann").win(&server.admin().open_sale(5).await).await;
    redis.set(Link::Down);

    assert_eq!(server.admin().act("cancel", &[("id", &id)]).await["order"]["status"], "CANCELLED");
    server.admin().open_sale(5).await;
    for step in
        ["putting a unit back on sale", "waking an order's watchers", "evicting from the cache", "loading a new sale"]
    {
        assert!(server.log().contains(&format!("{step} failed")), "{step}: {}", server.log());
    }
}
