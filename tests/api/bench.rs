//! `flashgate bench`, at sizes that show only that it works.

use crate::support::{redis::Node, *};

pub fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

async fn json_of(site: &Site, line: &str) -> Value {
    serde_json::from_str(&stdout(&site.run(&words(line), &[]).await)).unwrap()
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
    let report = json_of(&Site::new().await, line).await;
    let rate = |name: &str| report["results"][0]["figures"][name]["median"].as_f64().unwrap();
    assert_eq!((rate("answers_per_second") / rate("visitors_per_second")).round(), 3.0, "{report}");
}

#[tokio::test]
async fn bench_times_a_reload() {
    let report = json_of(&Site::new().await, "bench --json --rounds 1 --buyers 500 --workloads reload").await;
    assert!(report["results"][0]["figures"]["reload_seconds"]["median"].is_f64(), "{report}");
}

#[tokio::test]
async fn bench_holds_a_draw() {
    let line = "bench --json --rounds 1 --buyers 1200 --workloads draw";
    let report = json_of(&Site::new().await, line).await;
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
async fn a_quick_bench_is_about_the_queues_and_ends_with_a_verdict() {
    let line = "bench --quick --only list,pubsub --rounds 3 --buyers 200 --connections 16";
    let output = Site::new().await.run(&words(line), &[]).await;
    let (printed, progress) = (stdout(&output), String::from_utf8_lossy(&output.stderr));
    let verdict = printed.split_once("\nVerdict\n").unwrap().1;
    for sentence in
        ["With one order in a message, ", "pubsub lost up to 1,000 orders", "list lost none", "Choose list:"]
    {
        assert!(verdict.contains(sentence), "{printed}");
    }
    assert!(!printed.contains("n/a") && !printed.contains("storm") && printed.contains("workers=0"), "{printed}");
    assert!(
        progress.contains("1/22  about ") && progress.contains(" left  batches, 1 in a message, list"),
        "{progress}"
    );
}

#[tokio::test]
async fn a_quick_bench_also_runs_a_mode_or_a_cache_that_is_named() {
    let line = "bench --quick --json --rounds 1 --buyers 200 --only direct,mutex";
    let report = json_of(&Site::new().await, line).await;
    let runs = Vec::from_iter(report["results"].as_array().unwrap().iter().map(|row| text(&row["workload"])));
    assert_eq!((runs, &report["verdict"]), (vec!["waits".to_owned(), "hot".into()], &Value::Null));
}

#[tokio::test]
async fn bench_shows_where_the_queues_part() {
    let line = "bench --json --rounds 1 --buyers 600 --rate 3000 --connections 16 --only stream,memory \
        --workloads batches,load,workers,backlog,fsync --p99-bound 60000";
    let report = json_of(&Site::new().await, line).await;
    let figures = |workload: &str, queue: &str, measure: &str| {
        let rows = report["results"].as_array().unwrap().iter();
        let rows = rows.filter(|row| row["workload"] == workload && row["configuration"] == queue);
        Vec::from_iter(rows.filter_map(|row| row["figures"][measure]["median"].as_f64()))
    };
    assert_eq!(figures("batches", "memory", "delivered_per_second").len(), 4);
    assert!(figures("load", "stream", "arrival_p99_ms")[0] > 0.0);
    assert!(text(&report["verdict"]).contains("is 3,000 for stream and 3,000 for memory"), "{report}");
    assert_eq!(figures("workers", "stream", "busy_workers"), [1.0; 3], "the others stand by");
    assert!(
        figures("backlog", "stream", "redis_bytes_per_order")[0] > 50.0
            && figures("backlog", "stream", "drain_seconds")[0] > 0.0
    );
    assert_eq!(
        [figures("workers", "memory", "busy_workers"), figures("backlog", "memory", "drain_seconds")]
            .map(|it| it.len()),
        [0; 2]
    );
    assert_eq!(figures("fsync", "memory", "confirmed_per_second").len(), 1);
    assert_eq!(report["plan"]["workers"], 1);
}

#[tokio::test]
async fn a_bench_is_kept_as_a_page_and_compared_with_an_earlier_one() {
    let (site, folder) = (Site::new().await, tempfile::tempdir().unwrap());
    let [old, page] = ["old.json", "report.html"].map(|name| folder.path().join(name).display().to_string());
    let line = "bench --workloads batches --quick --rounds 3 --buyers 200 --only list,stream";
    let mut earlier = json_of(&site, &format!("{line} --json --label <b>old</b>")).await;
    assert_eq!(earlier["label"], "<b>old</b>");
    assert!(chrono::DateTime::parse_from_rfc3339(&text(&earlier["date"])).is_ok());
    let mut set = |row: usize, min, median, max| {
        earlier["results"][row]["figures"]["delivered_per_second"] =
            json!({ "min": min, "median": median, "max": max });
    };
    set(0, 1.0, 1.0, 1.0);
    set(1, 1.0, 1.0, 1e12);
    (earlier["environment"]["machine"], earlier["plan"]["sales"]) = (json!("900 cores"), json!(7));
    std::fs::write(&old, format!("\u{feff}{earlier}")).unwrap();

    let printed = stdout(&site.run(&words(&format!("{line} --compare {old} --report {page}")), &[]).await);
    let change = |queue| printed.lines().rfind(|it| it.contains(queue) && it.contains("delivered/s")).unwrap();
    assert!(change("| list ").ends_with(" better |") && change("| stream ").ends_with(" within noise |"), "{printed}");
    assert!(
        printed.contains("The machines differ: machine was \"900 cores\"")
            && printed.contains("sales was 7, and is now 1")
    );
    let page = std::fs::read_to_string(page).unwrap();
    for part in ["<h2>Verdict", "<svg", "<table>", "<h2>The machine", "<h2>Method", "&#60;b&#62;old"] {
        assert!(page.contains(part), "{part} is not in {page}");
    }
    assert!(!page.contains("src=") && !page.contains("<b>") && !page.contains("href=\"http"), "{page}");
}

#[tokio::test]
async fn bench_shows_what_a_queue_loses() {
    let line = "bench --json --workloads faults --only list,pubsub --connections 16";
    let report = json_of(&Site::new().await, line).await;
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
        ("bench --workloads caches --queue-chart unwritten.svg", "--queue-chart draws"),
        ("bench --quick --report /no/such/folder/report.html", "a folder that exists"),
        ("bench --quick --compare Cargo.toml", "as the output of `bench --json`"),
        ("bench --only kafka", "stream-group"),
        ("bench --buyers 0", "--buyers"),
    ] {
        assert!(complaint(&site.run(&words(line), &[]).await).contains(message), "{line}");
    }
}
