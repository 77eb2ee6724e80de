//! `flashgate bench` and `flashgate rush`, at sizes that show only that they work.

use crate::support::{redis::Node, *};

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

#[tokio::test]
async fn bench_runs_every_workload_on_given_servers_and_leaves_nothing() {
    let (redis, chart) = (Node::start(&[]).await, tempfile::NamedTempFile::new().unwrap());
    let site = Site::on_redis(&redis.url()).await;
    redis.ask::<()>(&["SET", "theirs", "1"]).await;
    let line = "bench --configured-servers --json --rounds 1 --buyers 300 --sales 2 --connections 8 \
        --workloads waits,wins,stampede,queue,reads,recovery --only direct,list,mutex --chart";
    let output = site.run(&[words(line), vec![chart.path().to_str().unwrap()]].concat(), &[]).await;
    let report: Value = serde_json::from_str(&stdout(&output)).unwrap();

    let rows = report["results"].as_array().unwrap();
    let has = |measure: &str| {
        let rows = rows.iter().filter(|row| row["figures"][measure]["median"].is_f64());
        Vec::from_iter(rows.map(|row| format!("{} {}", text(&row["workload"]), text(&row["configuration"])))).join(", ")
    };
    assert_eq!(
        has("confirmed_per_second"),
        "waits direct, waits list, wins direct, wins list, stampede direct, stampede list, recovery list"
    );
    assert_eq!(has("commit_p99_ms"), "waits list, wins list, stampede list, recovery list");
    assert_eq!([has("delivered_per_second"), has("mysql_loads_per_second")], ["queue list", "reads mutex"]);
    assert_eq!(rows.iter().filter(|row| row["not_applicable"] == "it has no queue").count(), 2);
    assert!(text(&report["environment"]["mysql"]).contains("innodb_flush_log_at_trx_commit=1"));
    assert!(std::fs::read_to_string(chart).unwrap().contains("confirmed in MySQL"));

    assert_eq!(redis.ask::<Vec<String>>(&["KEYS", "*"]).await, ["theirs"]);
    assert_eq!(site.count("information_schema.schemata WHERE schema_name LIKE 'flashgate\\_bench%'").await, 0);
    assert_eq!(site.count("information_schema.tables WHERE table_schema = DATABASE()").await, 0);
}

#[tokio::test]
async fn bench_starts_its_own_servers_and_prints_a_table() {
    let line =
        "bench --rounds 2 --buyers 200 --rate 2000 --workloads queue --only locked,unbatched,pubsub,stream,memory";
    let table = stdout(&Site::new().await.run(&words(line), &[("redis_url", ""), ("database_url", "")]).await);
    let row = |name: &str| table.lines().find(|line| line.starts_with(&format!("| {name} "))).unwrap();
    assert!(row("locked").contains("n/a") && table.contains("locked cannot apply: it has no queue"), "{table}");
    assert!(["unbatched", "pubsub", "stream", "memory"].iter().all(|name| !row(name).contains("n/a")), "{table}");
}

#[tokio::test]
async fn bench_sends_visitors_with_a_providers_tokens() {
    let line = "bench --json --rounds 1 --buyers 1200 --workloads visitors";
    let report: Value = serde_json::from_str(&stdout(&Site::new().await.run(&words(line), &[]).await)).unwrap();
    let rate = |name: &str| report["results"][0]["figures"][name]["median"].as_f64().unwrap();
    assert_eq!((rate("answers_per_second") / rate("visitors_per_second")).round(), 3.0, "{report}");
}

#[tokio::test]
async fn bench_holds_a_draw() {
    let line = "bench --json --rounds 1 --buyers 1200 --workloads draw";
    let report: Value = serde_json::from_str(&stdout(&Site::new().await.run(&words(line), &[]).await)).unwrap();
    let figures = &report["results"][0]["figures"];
    assert!(figures["entries_per_second"]["median"].is_f64() && figures["draw_seconds"]["median"].is_f64(), "{report}");
}

#[tokio::test]
async fn bench_raises_the_storms_and_counts_what_reaches_mysql() {
    let (site, chart) = (Site::new().await, tempfile::NamedTempFile::new().unwrap());
    let line = "bench --json --rounds 1 --buyers 400 --rate 100 --workloads absent,hot,avalanche \
        --only cache-off,logical-expiry --storm-chart";
    let output = site.run(&[words(line), vec![chart.path().to_str().unwrap()]].concat(), &[]).await;
    let report: Value = serde_json::from_str(&stdout(&output)).unwrap();
    let figure = |row: usize, name: &str| report["results"][row]["figures"][name]["median"].as_f64().unwrap();
    for off in [0, 2, 4] {
        let cached = off + 1;
        assert_eq!([figure(off, "mysql_loads"), figure(off, "stale_answers")], [400.0, 0.0], "{report}");
        assert!(
            (1.0..=400.0).contains(&figure(off, "mysql_queries")) && figure(off, "answer_p99_ms") >= 100.0,
            "{report}"
        );
        assert_eq!(figure(cached, "stale_answers") > 0.0, off > 0, "{report}");
    }
    assert!(figure(1, "mysql_loads") < 40.0 && figure(3, "mysql_loads") < 40.0, "{report}");
    assert!(std::fs::read_to_string(chart).unwrap().contains("stale answers"));
}

#[tokio::test]
async fn a_quick_bench_is_one_smaller_round_and_tells_the_time_left() {
    let output = Site::new().await.run(&words("bench --quick --json --only direct"), &[]).await;
    let report: Value = serde_json::from_str(&stdout(&output)).unwrap();
    assert_eq!([&report["plan"]["rounds"], &report["results"][0]["buyers"]], [1, 1250]);
    let progress = String::from_utf8_lossy(&output.stderr);
    assert!(progress.contains("1/2  about ") && progress.contains("seconds left  waits, direct"), "{progress}");
}

#[tokio::test]
async fn bench_shows_what_a_queue_loses() {
    let line = "bench --json --workloads faults --only list,pubsub --connections 16";
    let report: Value = serde_json::from_str(&stdout(&Site::new().await.run(&words(line), &[]).await)).unwrap();
    let outcome = |queue: &str, fault: &str| {
        report["faults"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["configuration"] == queue && it["fault"] == fault)
            .unwrap()
    };
    assert_eq!([&outcome("list", "no_worker")["delivered"], &outcome("pubsub", "no_worker")["lost"]], [1000; 2]);
    assert_eq!([&outcome("pubsub", "dies_holding")["lost"], &outcome("pubsub", "dies_before_ack")["twice"]], [1000, 0]);
    assert!(outcome("list", "dies_before_ack")["twice"].as_u64() > Some(0), "{report}");
}

#[tokio::test]
async fn bench_says_why_a_plan_cannot_run() {
    let site = Site::new().await;
    for (line, message) in [
        ("bench --workloads reads --only list", "nothing to run"),
        ("bench --workloads queue --chart unwritten.svg", "--chart draws the workload `wins`"),
        ("bench --workloads queue --storm-chart unwritten.svg", "--storm-chart draws"),
        ("bench --only kafka", "stream-group"),
        ("bench --buyers 0", "--buyers"),
    ] {
        assert!(complaint(&site.run(&words(line), &[]).await).contains(message), "{line}");
    }
}

#[tokio::test]
async fn a_rush_sells_out_with_new_buyers_each_time() {
    let site = Site::new().await.with("rate_limit", "on");
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_sale(450).await;
    let rush = async |flags: &str, settings: &[(&str, &str)]| {
        site.run(&words(&format!("rush {flags}")), &[&[("listen", &*server.address)], settings].concat()).await
    };

    let first = rush(&format!("{voucher} --buyers 300"), &[]).await;
    assert!(
        stdout(&first).contains(" 300  ACCEPTED\n") && String::from_utf8_lossy(&first.stderr).contains("real orders")
    );
    assert_eq!(site.count("orders").await, 300, "the crowd has waited");
    let by_url = format!("{voucher} --no-wait --buyers 200 --rate 2000 --url {}", server.url(""));
    let second = stdout(&rush(&by_url, &[("listen", "127.0.0.1:0")]).await);
    assert!(second.contains(" 150  ACCEPTED\n") && second.contains(" 50  SOLD_OUT\n"), "{second}");
    site.check_promises(&server).await;

    let pairs = server.admin().sale_with(21, json!({ "perBuyer": 2 })).await;
    let couples = stdout(&rush(&format!("{pairs} --buyers 15 --quantity 2"), &[]).await);
    assert!(couples.contains(" 10  ACCEPTED\n") && couples.contains(" 5  NOT_ENOUGH\n"), "{couples}");

    let draw = server.admin().sale_with(5, json!({ "beginsAt": in_seconds(600), "draw": {} })).await;
    let entered = rush(&format!("{draw} --buyers 40 --line"), &[]).await;
    assert!(stdout(&entered).contains(" 40  JOINED\n"));
    assert!(String::from_utf8_lossy(&entered.stderr).contains("real entries"));

    assert!(complaint(&rush("99 --buyers 5", &[]).await).contains("voucher 99 has no sale"));
    assert!(complaint(&rush("1", &[("jwt_secret", "")]).await).contains("jwt_secret is not set"));
    assert!(complaint(&rush("1 --buyers 5", &[("jwt_secret", &"x".repeat(32))]).await).contains("another jwt_secret"));
}

/// A mapped address does not count as loopback, yet leads only to our own server if the question is skipped.
#[tokio::test]
async fn a_rush_asks_before_it_leaves_loopback() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (voucher, url) = (server.admin().open_sale(5).await, server.url("").replace("127.0.0.1", "[::ffff:127.0.0.1]"));
    let said = complaint(&site.run(&["rush", &voucher, "--url", &url], &[]).await);
    assert!(said.contains("Go on?") && said.contains("nothing was sent"), "{said}");
    // The series appears with the first purchase, and this one is to be the only one.
    server.buyer("ann").win(&voucher).await;
    assert_eq!(server.metric("flashgate_seckill_total").await, 1.0);
}
