//! Seeing inside the queues: partitions, processes, and an order's way through the log.

use std::{collections::BTreeSet, time::Duration};

use crate::support::{proxy::Link, redis::start_cluster, *};

const WORKER: [(&str, &str); 1] = [("role", "worker")];

suite!(stream_group = "stream-group", stream = "stream", list = "list", pubsub = "pubsub" => [
    fifty_orders_show_on_their_way,
    fifty_orders_show_on_a_cluster,
    a_dead_worker_leaves_the_list_and_another_writes_what_it_held,
    an_order_s_id_finds_its_whole_way_in_the_log,
]);

mod in_one_process {
    use super::a_process_counts_what_it_writes;
    suite!(memory = "queued", direct = "direct", locked = "locked" => [a_process_counts_what_it_writes]);
}

async fn look(server: &Server) -> Value {
    let query = "{ system {
        partitions { number pendingOrders oldestPendingSeconds waitingMessages heldMessages }
        processes { name version role queue startedAt heldMessages ordersWritten ordersRescued }
    } }";
    server.admin().ask(query, json!({})).await
}

/// `None` if it is null throughout.
fn sum(list: &Value, field: &str) -> Option<u64> {
    list.as_array().unwrap().iter().filter_map(|item| item[field].as_f64()).map(|it| it as u64).reduce(|a, b| a + b)
}

/// Pending, waiting and held.
fn depth(system: &Value) -> [Option<u64>; 3] {
    ["pendingOrders", "waitingMessages", "heldMessages"].map(|field| sum(&system["partitions"], field))
}

/// Held, written and rescued.
fn work(system: &Value) -> [u64; 3] {
    ["heldMessages", "ordersWritten", "ordersRescued"].map(|field| sum(&system["processes"], field).unwrap_or(0))
}

fn names(system: &Value) -> Vec<String> {
    system["processes"].as_array().unwrap().iter().map(|process| text(&process["name"])).collect()
}

fn name_of(server: &Server) -> String {
    server.log().split_once(" process=").unwrap().1.lines().next().unwrap().into()
}

/// One after another, so that each has a message of its own.
async fn buy(api: &Server, vouchers: &[String], orders: usize) {
    for (number, voucher) in vouchers.iter().cycle().take(orders).enumerate() {
        assert_eq!(api.buyer(&format!("buyer-{number}")).outcome(voucher).await, "ACCEPTED");
    }
}

async fn consumers(site: &Site) -> BTreeSet<String> {
    let list = "local names = {} for i, it in ipairs(redis.call('XINFO', 'CONSUMERS', KEYS[1], 'writers')) do names[i] = it[2] end return names";
    site.redis::<Vec<String>>(&["EVAL", list, "1", &site.key("1", "queue:stream-group")]).await.into_iter().collect()
}

async fn fifty_orders_show_on_their_way(queue: &str) {
    fifty_orders(Site::new().await, queue).await;
}

async fn fifty_orders_show_on_a_cluster(queue: &str) {
    let nodes = start_cluster(Vec::new).await;
    fifty_orders(Site::on_redis(&format!("redis-cluster://127.0.0.1:{}", nodes[0].port)).await, queue).await;
}

async fn fifty_orders(site: Site, queue: &str) {
    let (site, kept) = (site.with("queue", queue), |count: u64| (queue != "pubsub").then_some(count));
    let api = site.serve(&[("role", "api")]).await;
    let mut vouchers = Vec::new();
    for _ in 0..5 {
        vouchers.push(api.admin().open_sale(10).await);
    }
    buy(&api, &vouchers, 50).await;
    let system = look(&api).await;
    assert_eq!(depth(&system), [Some(50), kept(50), kept(0)]);
    let [idle, busy] = [&system["partitions"][0], &system["partitions"][5]];
    assert_eq!((&busy["number"], &busy["pendingOrders"]), (&json!(5), &json!(10)));
    assert!(busy["oldestPendingSeconds"].is_f64() && idle["oldestPendingSeconds"].is_null());

    let workers = [site.serve(&WORKER).await, site.serve(&WORKER).await];
    let done = ([Some(0), kept(0), kept(0)], [0, 50, if queue == "pubsub" { 50 } else { 0 }], 3);
    until("all is written", async || {
        let system = look(&api).await;
        (depth(&system), work(&system), names(&system).len()) == done
    })
    .await;
    let system = look(&api).await;
    assert_eq!(names(&system), [&api, &workers[0], &workers[1]].map(name_of));
    let last = &system["processes"][2];
    assert_eq!([&last["role"], &last["queue"], &last["version"]], ["worker", queue, env!("CARGO_PKG_VERSION")]);
    assert!(text(&last["name"]).contains(&format!("-{}-", workers[1].process.id().unwrap())));
}

async fn a_process_counts_what_it_writes(mode: &str) {
    let site = Site::new().await.with("queue", "memory").with("mode", mode);
    let server = site.serve(&[]).await;
    buy(&server, &[server.admin().open_sale(50).await], 50).await;
    assert_eq!(server.buyer("buyer-0").outcome("1").await, "ALREADY_ORDERED");
    until("all is written", async || {
        let system = look(&server).await;
        (depth(&system), work(&system)) == ([Some(0), None, None], [0, 50, 0])
    })
    .await;
}

async fn a_dead_worker_leaves_the_list_and_another_writes_what_it_held(queue: &str) {
    let site = Site::new().await.with("queue", queue);
    let (_, mysql) = site.proxies().await;
    let api = site.serve(&[("role", "api")]).await;
    let mut doomed = site.serve(&[("role", "worker"), ("database_url", &mysql.url)]).await;
    let voucher = api.admin().open_sale(10).await;
    api.buyer("first").win(&voucher).await;
    site.check_promises(&api).await;
    mysql.set(Link::Frozen);
    buy(&api, std::slice::from_ref(&voucher), 1).await;
    until("it holds the message", async || work(&look(&api).await)[0] == 1).await;
    doomed.process.kill();

    within(Duration::from_secs(10), "it has left the list", async || names(&look(&api).await) == [name_of(&api)]).await;
    let is_kept = queue != "pubsub";
    assert_eq!(depth(&look(&api).await), [Some(1), is_kept.then_some(0), is_kept.then_some(1)]);
    match queue {
        "stream-group" => assert_eq!(consumers(&site).await, [name_of(&doomed)].into()),
        "list" => assert_eq!(site.keys(&format!("*:processing:{}", name_of(&doomed))).await.len(), 1),
        _ => {}
    }

    let heir = site.serve(&WORKER).await;
    until("it is written", async || work(&look(&api).await) == [0, 1, u64::from(!is_kept)]).await;
    assert_eq!(depth(&look(&api).await), [Some(0), is_kept.then_some(0), is_kept.then_some(0)]);
    if queue == "stream-group" {
        until("the group has forgotten it", async || consumers(&site).await == [name_of(&heir)].into()).await;
    }
}

#[tokio::test]
async fn looking_costs_the_same_whatever_the_backlog() {
    let site = Site::new().await;
    let (redis, _) = site.proxies().await;
    let api = site.serve(&[("role", "api"), ("redis_url", &redis.url)]).await;
    let voucher = api.admin().open_sale(500).await;
    look(&api).await;
    buy(&api, &[voucher], 200).await;
    // An API process names the queue's keys only to admit and to look.
    let requests = redis.counter(":queue:");
    assert_eq!(depth(&look(&api).await), [Some(200), Some(200), Some(0)]);
    assert!((1..=16).contains(&requests()), "{}", requests());
}

async fn an_order_s_id_finds_its_whole_way_in_the_log(queue: &str) {
    let site = Site::new().await.with("queue", queue).with("log_level", "debug");
    let api = site.serve(&[("role", "api")]).await;
    let worker = site.serve(&[("role", "worker"), ("log_format", "json")]).await;
    let quiet = site.serve(&[("role", "api"), ("log_level", "info")]).await;
    let voucher = api.admin().open_sale(5).await;
    let [order, other] = [api.buyer("annabel").win(&voucher).await, quiet.buyer("bob").win(&voucher).await];
    let lines =
        |server: &Server| Vec::from_iter(server.log().lines().filter(|line| line.contains(&order)).map(String::from));
    until("it is acknowledged", async || lines(&worker).len() == 4).await;

    let [admitted] = &lines(&api)[..] else { panic!("{}", api.log()) };
    let end = format!("DEBUG admission{{partition=1 buyers=1}}: admitted order={order} process={}", name_of(&api));
    assert!(admitted.ends_with(&end) && admitted.starts_with("20"), "{admitted}");
    let process = &names(&look(&api).await)[1];
    for (line, step) in lines(&worker).iter().zip(["delivered", "committed", "settled", "acknowledged"]) {
        let line: Value = serde_json::from_str(line).unwrap();
        let span = if step == "committed" { "shared commit" } else { "delivery" };
        assert_eq!(
            [&line["message"], &line["order"], &line["process"], &line["span"]["name"]],
            [step, &order, process, span]
        );
        assert!(line["timestamp"].is_string());
    }
    assert!(!quiet.log().contains(&other) && !(api.log() + &worker.log()).contains("annabel"));
}
