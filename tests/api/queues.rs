//! The conformance suite for every `OrderQueue`.

use std::time::Duration;

use mysql_async::prelude::Queryable;
use rustix::process::Signal;

use crate::support::{
    client::{ORDER, Rush, rush},
    proxy::{Link, Trap},
    *,
};

/// How soon an accepted order must be in MySQL once a worker is there.
const RECOVERY: Duration = Duration::from_secs(10);

conformance!(stream_group = "stream-group", stream = "stream", list = "list", pubsub = "pubsub", memory = "memory" => [
    a_crowd_on_two_servers_buys_exactly_the_stock,
    orders_outlive_a_kill_before_the_commit,
    orders_outlive_a_kill_between_commit_and_ack,
    orders_from_another_queue_arrive,
    orders_outlive_a_mysql_outage,
    a_batch_sent_twice_wins_once,
    sigterm_finishes_the_work_in_flight,
]);

mod between_processes {
    use super::{
        a_slow_queue_is_not_taken_for_a_dead_one, an_unreadable_message_is_set_aside,
        orders_from_before_any_worker_arrive, several_workers_write_each_order_once,
    };

    suite!(stream_group = "stream-group", stream = "stream", list = "list", pubsub = "pubsub" => [
        orders_from_before_any_worker_arrive,
        several_workers_write_each_order_once,
        an_unreadable_message_is_set_aside,
        a_slow_queue_is_not_taken_for_a_dead_one,
    ]);
}

mod kept_in_redis {
    use super::a_dead_workers_orders_need_no_sweeper;

    suite!(stream_group = "stream-group", stream = "stream", list = "list" => [a_dead_workers_orders_need_no_sweeper]);
}

/// Redis holds a message until it is acknowledged, so these need no sweeper to recover.
fn keeps_messages(queue: &str) -> bool {
    !matches!(queue, "pubsub" | "memory")
}

/// How many messages the voucher's queue holds in Redis, with those that a worker has taken.
pub async fn messages(site: &Site, queue: &str, voucher: &str) -> u64 {
    let count = "local count = redis.call(ARGV[1], KEYS[1]) \
        for _, key in ipairs(redis.call('KEYS', KEYS[1] .. ':processing:*')) do count = count + redis.call('LLEN', key) end \
        return count";
    let (key, length) = (site.key(voucher, &format!("queue:{queue}")), if queue == "list" { "LLEN" } else { "XLEN" });
    site.redis(&["EVAL", count, "1", &key, length]).await
}

async fn a_crowd_on_two_servers_buys_exactly_the_stock(queue: &str) {
    let site = Site::new().await.with("queue", queue);
    let (one, two) = (site.serve(&[]).await, site.serve(&[]).await);
    let voucher = one.admin().open_sale(500).await;

    let rush = rush(&[&one, &two], &voucher, 0..5000).await;
    assert_eq!(json!(rush.outcomes), json!({ "ACCEPTED": 500, "ALREADY_ORDERED": 500, "SOLD_OUT": 9000 }));
    site.check_promises(&one).await;
    assert_eq!(site.orders(&voucher).await, rush.winners);

    assert_eq!(one.carried_by("queue").await + two.carried_by("queue").await, 500.0);
    assert_eq!(one.carried_by("sweeper").await + two.carried_by("sweeper").await, 0.0);
    until("the queue is empty", async || messages(&site, queue, &voucher).await == 0).await;
}

/// A sale whose only process was killed in the middle of writing its 40 orders.
async fn killed_before_the_commit(queue: &str) -> (Site, String, Rush) {
    let site = Site::new().await.with("queue", queue);
    let (_, mysql) = site.proxies().await;
    let mut doomed = site.serve(&[("database_url", &mysql.url)]).await;
    let voucher = doomed.admin().open_sale(100).await;

    mysql.trap("INSERT INTO `orders`", Trap::HoldReply);
    let rush = rush(&[&doomed], &voucher, 0..40).await;
    mysql.until_sprung().await;
    doomed.process.kill();
    mysql.set(Link::Down);
    (site, voucher, rush)
}

async fn orders_outlive_a_kill_before_the_commit(queue: &str) {
    let (site, voucher, rush) = killed_before_the_commit(queue).await;
    let heir = site.serve(&[]).await;
    within(RECOVERY, "all orders arrive", async || site.orders(&voucher).await == rush.winners).await;
    site.check_promises(&heir).await;
    assert_eq!(heir.metric("flashgate_orders_written_total").await, 40.0);
    assert!(keeps_messages(queue) || heir.carried_by("sweeper").await == 40.0);
}

async fn a_dead_workers_orders_need_no_sweeper(queue: &str) {
    let (site, voucher, rush) = killed_before_the_commit(queue).await;
    assert_ne!(messages(&site, queue, &voucher).await, 0);
    // The sweeper now finds nothing, however long the queue takes.
    assert_eq!(site.redis::<u64>(&["DEL", &site.key(&voucher, "unsettled")]).await, 1);

    let heir = site.serve(&[]).await;
    until("the queue is empty", async || messages(&site, queue, &voucher).await == 0).await;
    assert_eq!(site.orders(&voucher).await, rush.winners);
    assert_eq!((heir.carried_by("queue").await, heir.carried_by("sweeper").await), (40.0, 0.0));
    site.check_promises(&heir).await;
}

async fn orders_outlive_a_kill_between_commit_and_ack(queue: &str) {
    let site = Site::new().await.with("queue", queue);
    let (redis, _) = site.proxies().await;
    let mut doomed = site.serve(&[("redis_url", &redis.url)]).await;
    let voucher = doomed.admin().open_sale(100).await;

    // Only settling follows an order's id, which ends with its partition, with the buyer.
    redis.trap("1\r\n$4\r\n:ann", Trap::Swallow);
    let id = text(&doomed.buyer("ann").buy(&voucher).await["order"]["id"]);
    redis.until_sprung().await;
    doomed.process.kill();
    assert_eq!(site.count("orders").await, 1);
    let unsettled = async || site.redis::<u64>(&["ZCARD", &site.key(&voucher, "unsettled")]).await;
    assert_eq!(unsettled().await, 1);

    let heir = site.serve(&[]).await;
    within(RECOVERY, "the order is settled", async || unsettled().await == 0).await;
    site.check_promises(&heir).await;
    assert_eq!(json!(site.orders(&voucher).await), json!({ "ann": id }));
}

/// The clash comes early in the batch, and late.
#[tokio::test]
async fn a_batch_that_is_partly_written_adds_only_the_rest() {
    let site = Site::new().await.with("queue", "pubsub");
    let api = site.serve(&[("role", "api")]).await;
    let mut sales = Vec::new();
    for written in [100, 270, 310] {
        let voucher = api.admin().open_sale(320).await;
        let winners = rush(&[&api], &voucher, 0..320).await.winners;
        let mut by_id = Vec::from_iter(winners.iter().map(|(buyer, id)| (id.parse::<u64>().unwrap(), buyer)));
        by_id.sort();
        let (id, buyer) = by_id[written];
        site.execute(&format!(
            "BEGIN;
             INSERT INTO orders (id, voucher_id, buyer_id, status, created_at, confirmed_at, updated_at)
             VALUES ({id}, {voucher}, '{buyer}', 'CONFIRMED', NOW(), NOW(), NOW());
             UPDATE sales SET recorded = 1, checksum = {} WHERE voucher_id = {voucher};
             COMMIT",
            id as u32
        ))
        .await;
        sales.push((voucher, winners));
    }

    let worker = site.serve(&[("role", "worker")]).await;
    site.check_promises(&api).await;
    for (voucher, winners) in sales {
        assert_eq!(site.orders(&voucher).await, winners);
    }
    assert_eq!(worker.carried_by("sweeper").await, 3.0 * 319.0);
}

async fn orders_from_before_any_worker_arrive(queue: &str) {
    let site = Site::new().await.with("queue", queue);
    let api = site.serve(&[("role", "api")]).await;
    let voucher = api.admin().open_sale(100).await;
    let rush = rush(&[&api], &voucher, 0..60).await;
    assert_eq!(api.buyer("buyer-0").order(&rush.winners["buyer-0"]).await["status"], "PENDING");

    let worker = site.serve(&[("role", "worker")]).await;
    within(RECOVERY, "all orders arrive", async || site.orders(&voucher).await == rush.winners).await;
    site.check_promises(&api).await;
    assert_eq!(worker.carried_by(if keeps_messages(queue) { "queue" } else { "sweeper" }).await, 60.0);
}

async fn orders_from_another_queue_arrive(queue: &str) {
    let site = Site::new().await;
    let old = site.serve(&[("role", "api"), ("queue", if queue == "list" { "stream" } else { "list" })]).await;
    let voucher = old.admin().open_sale(100).await;
    let rush = rush(&[&old], &voucher, 0..60).await;
    drop(old);

    let new = site.serve(&[("queue", queue)]).await;
    within(RECOVERY, "all orders arrive", async || site.orders(&voucher).await == rush.winners).await;
    new.buyer("late").win(&voucher).await;
    site.check_promises(&new).await;
    assert_eq!((new.carried_by("sweeper").await, new.carried_by("queue").await), (60.0, 1.0));
}

async fn orders_outlive_a_mysql_outage(queue: &str) {
    let site = Site::new().await.with("queue", queue).with("backlog_limit", "30");
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("database_url", &mysql.url)]).await;
    let voucher = server.admin().open_sale(100).await;

    mysql.set(Link::Down);
    let rush = rush(&[&server], &voucher, 0..30).await;
    assert_eq!(server.buyer("one too many").outcome(&voucher).await, "UNAVAILABLE");
    assert_eq!(
        server.buyer("buyer-3").buy(&voucher).await["order"],
        json!({ "id": rush.winners["buyer-3"], "status": "PENDING" })
    );

    mysql.set(Link::Up);
    site.check_promises(&server).await;
    assert_eq!(site.orders(&voucher).await, rush.winners);
    server.buyer("one too many").win(&voucher).await;
}

async fn a_batch_sent_twice_wins_once(queue: &str) {
    let site = Site::new().await.with("queue", queue);
    let (redis, _) = site.proxies().await;
    let server = site.serve(&[("redis_url", &redis.url)]).await;
    let voucher = server.admin().open_sale(2).await;
    server.buyer("first").win(&voucher).await;
    site.check_promises(&server).await;

    // The voucher, the number of its buyers and their asks come just before the buyer in an admission, and nowhere else.
    let admission = "$1\r\n1\r\n$1\r\n1\r\n$0\r\n\r\n$6\r\n:twice";
    let sent = redis.counter(admission);
    redis.trap(admission, Trap::CutReply);
    let answer = server.buyer("twice").buy(&voucher).await;
    assert_eq!((sent(), &answer["outcome"]), (2, &json!("ACCEPTED")));

    site.check_promises(&server).await;
    assert_eq!(site.orders(&voucher).await["twice"], answer["order"]["id"]);
    assert_eq!(server.buyer("twice").outcome(&voucher).await, "ALREADY_ORDERED");
}

async fn sigterm_finishes_the_work_in_flight(queue: &str) {
    let site = Site::new().await.with("queue", queue);
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("database_url", &mysql.url)]).await;
    let (voucher, ann) = (server.admin().open_sale(5).await, server.buyer("ann"));

    mysql.trap("INSERT INTO `orders`", Trap::HoldReply);
    let stop = async {
        mysql.until_sprung().await;
        server.process.signal(Signal::TERM);
        until("it hears the signal", async || server.log().contains("stopping")).await;
        mysql.release();
    };
    let (id, ()) = tokio::join!(ann.win(&voucher), stop);

    until("it stops", async || server.log().contains("stopped")).await;
    assert!(!server.log().contains("unfinished"));
    assert_eq!(json!(site.orders(&voucher).await), json!({ "ann": id }));
    assert_eq!(site.redis::<u64>(&["ZCARD", &site.key(&voucher, "unsettled")]).await, 0);
}

async fn several_workers_write_each_order_once(queue: &str) {
    let site = Site::new().await.with("queue", queue);
    let (api, worker) = ([("role", "api")], [("role", "worker")]);
    let (one, two) = (site.serve(&api).await, site.serve(&api).await);
    let workers = [site.serve(&worker).await, site.serve(&worker).await];
    assert_eq!(workers[0].get("/graphql").await.status(), 404);

    for _ in 0..3 {
        let voucher = one.admin().open_sale(100).await;
        let rush = rush(&[&one, &two], &voucher, 0..120).await;
        until("all orders arrive", async || site.orders(&voucher).await == rush.winners).await;
    }
    site.check_promises(&two).await;
    assert_eq!(workers[0].carried_by("queue").await + workers[1].carried_by("queue").await, 300.0);
    assert_eq!(one.carried_by("queue").await + two.carried_by("queue").await, 0.0);
}

async fn a_slow_queue_is_not_taken_for_a_dead_one(queue: &str) {
    let site = Site::new().await.with("queue", queue).with("write_batch_size", "1");
    let (api, worker) = (site.serve(&[("role", "api")]).await, [("role", "worker")]);
    let workers = [site.serve(&worker).await, site.serve(&worker).await];
    let voucher = api.admin().open_sale(100).await;
    // The last order then waits for 3 s, which is three times what a dropped one does.
    site.execute("CREATE TRIGGER slowly BEFORE INSERT ON orders FOR EACH ROW DO SLEEP(0.1)").await;
    for number in 0..30 {
        api.buyer(&format!("buyer-{number}")).buy(&voucher).await;
    }

    site.check_promises(&api).await;
    assert_eq!(workers[0].carried_by("queue").await + workers[1].carried_by("queue").await, 30.0);
}

/// Newer orders keep the queue busy all the while, so it is never seen empty for long.
#[tokio::test]
async fn dropped_orders_are_swept_while_others_flow() {
    let site = Site::new().await.with("queue", "pubsub");
    let api = site.serve(&[("role", "api")]).await;
    let (voucher, mut buyers) = (api.admin().open_sale(1_000_000).await, 20);
    rush(&[&api], &voucher, 0..buyers).await;

    let worker = site.serve(&[("role", "worker")]).await;
    until("the dropped ones are swept", async || {
        buyers += rush(&[&api], &voucher, buyers..buyers + 20).await.winners.len();
        worker.carried_by("sweeper").await >= 20.0
    })
    .await;
    site.check_promises(&api).await;
    assert_eq!(site.count("orders").await, buyers as u64);
}

async fn an_unreadable_message_is_set_aside(queue: &str) {
    let site = Site::new().await.with("queue", queue);
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_sale(5).await;
    let key = site.key(&voucher, &format!("queue:{queue}"));
    for junk in ["not JSON", r#"{"version":2,"orders":[]}"#, r#"{"version":1,"orders":["zz:1:ann"]}"#] {
        match queue {
            "list" => site.redis::<()>(&["LPUSH", &key, junk]).await,
            "pubsub" => site.redis(&["PUBLISH", &format!("{key}:0"), junk]).await,
            _ => site.redis(&["XADD", &key, "*", "orders", junk]).await,
        }
    }
    server.buyer("ann").win(&voucher).await;

    until("all three are set aside", async || site.count("unreadable_messages").await == 3).await;
    assert_eq!(site.count("unreadable_messages WHERE reason = 'unknown message version 2'").await, 1);
    assert_eq!(server.carried_by("queue").await, 1.0);
}

#[tokio::test]
async fn a_pubsub_worker_leaves_while_orders_keep_coming() {
    let site = Site::new().await.with("queue", "pubsub").with("shutdown_seconds", "3600");
    let api = site.serve(&[("role", "api")]).await;
    // One order for each transaction, so that it never catches up.
    let worker = site.serve(&[("role", "worker"), ("write_batch_size", "1")]).await;
    let (voucher, mut buyers) = (api.admin().open_sale(1_000_000).await, 200);
    rush(&[&api], &voucher, 0..buyers).await;
    worker.process.signal(Signal::TERM);
    until("it leaves", async || {
        buyers += rush(&[&api], &voucher, buyers..buyers + 500).await.winners.len();
        worker.log().contains("stopped")
    })
    .await;
    assert!((200..buyers as u64).contains(&site.count("orders").await));
}

#[tokio::test]
async fn a_winner_on_a_fleet_hears_the_stored_order_without_a_read() {
    let site = Site::new().await;
    let (_, mysql) = site.proxies().await;
    let api = site.serve(&[("role", "api"), ("database_url", &mysql.url)]).await;
    let _worker = site.serve(&[("role", "worker")]).await;
    let voucher = api.admin().sale_with(100, json!({ "paymentWindowSeconds": 600 })).await;
    let (buy, reads) =
        (format!("mutation {{ seckill(voucherId: {voucher}) {{ order {ORDER} }} }}"), mysql.counter("FROM `orders`"));

    let mut heard = Vec::new();
    for number in 0..40 {
        heard.push(api.buyer(&format!("buyer-{number}")).ask(&buy, json!({})).await["order"].take());
    }
    // A poll reads whichever order is pending just then.
    assert!(reads() < 20, "{} reads", reads());
    for order in heard {
        assert_eq!(order["status"], "CONFIRMED");
        assert_eq!(api.buyer(&text(&order["buyerId"])).order(&text(&order["id"])).await, order);
    }
}

#[tokio::test]
async fn a_locked_sale_holds_up_no_other_in_the_shared_transaction() {
    let site = Site::new().await;
    let (api, mut sales) = (site.serve(&[("role", "api")]).await, Vec::new());
    for _ in 0..16 {
        let voucher = api.admin().open_sale(5).await;
        api.buyer("ann").buy(&voucher).await;
        sales.push(voucher);
    }
    let mut holder = site.connect().await;
    holder.query_drop(format!("BEGIN; SELECT 1 FROM sales WHERE voucher_id = {} FOR UPDATE", sales[0])).await.unwrap();

    let worker = site.serve(&[("role", "worker")]).await;
    until("the free sales have their orders", async || worker.carried_by("queue").await == 15.0).await;
    assert_eq!(site.orders(&sales[0]).await.len(), 0);

    holder.query_drop("COMMIT").await.unwrap();
    site.check_promises(&api).await;
    assert_eq!(site.count("orders").await, 16);
}
