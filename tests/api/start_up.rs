//! What a process needs in order to start, and what it does without.

use rustix::process::Signal;

use crate::support::{
    client::rush,
    proxy::Link,
    redis::{Node, start_cluster},
    *,
};

#[tokio::test]
async fn an_api_starts_without_mysql_and_sells_loaded_sales() {
    let site = Site::empty().await;
    let (_, mysql) = site.proxies().await;
    let worker = site.serve(&[]).await;
    let voucher = worker.admin().open_sale(5).await;
    let dead = format!("mysql://root@127.0.0.1:{}/none", flashgate::local::free_port().unwrap());

    for (buyer, url, link) in
        [("ann", &dead, Link::Up), ("bob", &mysql.url, Link::Down), ("cy", &mysql.url, Link::Frozen)]
    {
        mysql.set(link);
        let api = site.serve(&[("role", "api"), ("database_url", url)]).await;
        assert_eq!((api.get("/readyz").await.status().as_u16(), api.server_up("mysql").await), (200, 0.0));
        assert_eq!(api.buyer(buyer).outcome(&voucher).await, "ACCEPTED");
    }
    site.check_promises(&worker).await;
    assert_eq!(site.count("orders").await, 3);

    for other in [[("role", "worker"), ("mode", "queued")], [("role", "api"), ("mode", "direct")]] {
        let refusal = site.refusal(&[other[0], other[1], ("database_url", &dead)]).await;
        assert!(refusal.contains("cannot reach MySQL"), "{refusal}");
    }
}

#[tokio::test]
async fn an_api_still_stops_at_what_mysql_refuses() {
    let site = Site::empty().await.with("role", "api");
    for (setting, value, message) in [
        ("database_url", &*site.database_url.replace("root@", "root:wrong@"), "Access denied"),
        ("database_url", &site.database_url.replace(&site.prefix, "none"), "Unknown database"),
        ("database_url", "postgres://127.0.0.1/none", "database_url is not"),
        ("auto_migrate", "false", "run `flashgate migrate`"),
    ] {
        let refusal = site.refusal(&[(setting, value)]).await;
        assert!(refusal.contains(message), "{refusal}");
    }
}

#[tokio::test]
async fn migrations_are_seen_to_once_mysql_is_back() {
    for auto_migrate in ["true", "false"] {
        let site = Site::empty().await;
        let (_, mysql) = site.proxies().await;
        mysql.set(Link::Down);
        let api = site.serve(&[("role", "api"), ("database_url", &mysql.url), ("auto_migrate", auto_migrate)]).await;
        mysql.set(Link::Up);
        if auto_migrate == "false" {
            until("it asks for the migration", async || api.log().contains("run `flashgate migrate`")).await;
            assert_eq!((api.server_up("mysql").await, site.sql::<String>("SHOW TABLES").await), (0.0, Vec::new()));
            stdout(&site.run(&["migrate"], &[]).await);
        }
        until("MySQL is up", async || api.server_up("mysql").await == 1.0).await;
        assert_eq!(api.admin().shop(json!({})).await, "1");
    }
}

async fn only_one_mode_runs(site: Site) {
    let queued = site.serve(&[("role", "api")]).await;
    let voucher = queued.admin().open_sale(2).await;
    assert_eq!(queued.buyer("ann").outcome(&voucher).await, "ACCEPTED");
    let refusal = site.refusal(&[("mode", "direct")]).await;
    assert!(refusal.contains("a process of mode \"queued\" is running: stop them all"), "{refusal}");
    // Emptying the gate would have written the order.
    assert_eq!(site.count("orders").await, 0);

    drop(queued);
    let direct = site.serve(&[("mode", "direct")]).await;
    direct.buyer("bob").win(&voucher).await;
    assert!(site.refusal(&[]).await.contains("a process of mode \"direct\" is running"));
    site.check_promises(&direct).await;
}

#[tokio::test]
async fn only_one_mode_runs_on_a_lone_redis() {
    only_one_mode_runs(Site::empty().await).await;
}

#[tokio::test]
async fn only_one_mode_runs_on_a_cluster() {
    let nodes = start_cluster(Vec::new).await;
    only_one_mode_runs(Site::on_redis(&format!("redis-cluster://127.0.0.1:{}", nodes[0].port)).await).await;
}

#[tokio::test]
async fn a_mode_that_slips_in_after_a_wipe_leaves_again() {
    let site = Site::empty().await;
    let queued = site.serve(&[]).await;
    queued.process.signal(Signal::STOP);
    site.wipe_redis().await;
    let direct = site.serve(&[("mode", "direct")]).await;
    queued.process.signal(Signal::CONT);

    until("the newcomer leaves", async || direct.log().contains("error: a process of mode \"queued\"")).await;
    queued.buyer("ann").win(&queued.admin().open_sale(1).await).await;
}

#[tokio::test]
#[ignore = "needs Redis 6, which `scripts/test --servers redis6` installs"]
async fn an_old_redis_is_refused() {
    let folder = std::env::var("TEST_OLD_REDIS_FOLDER").unwrap();
    let (port, data) = (flashgate::local::free_port().unwrap().to_string(), tempfile::tempdir().unwrap());
    let program = format!("{folder}/redis-server");
    let command = [&*program, "--bind", "127.0.0.1", "--port", &port, "--save", ""].map(Into::into).into();
    let _old = flashgate::local::Process::start(command, &data.path().join("log"), "Ready to accept").await.unwrap();
    let refusal = Site::on_redis(&format!("redis://127.0.0.1:{port}")).await.refusal(&[]).await;
    assert!(refusal.contains("Redis is older than 7.0: get a newer one"), "{refusal}");

    let mut setup = tokio::process::Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/setup"));
    let output = setup.env("PATH", format!("{folder}:{}", std::env::var("PATH").unwrap())).output().await.unwrap();
    assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("Redis 7"), "{output:?}");
}

/// Redis 8.8 refuses it when full. An ACL does the same on any version.
#[tokio::test]
async fn a_process_starts_and_drains_while_redis_refuses_to_subscribe() {
    let redis = Node::start(&[]).await;
    let site = Site::on_redis(&redis.url()).await.with("queue", "pubsub");
    let api = site.serve(&[("role", "api")]).await;
    let voucher = api.admin().open_sale(20).await;
    rush(&[&api], &voucher, 0..20).await;
    redis.ask::<()>(&["ACL", "SETUSER", "default", "-subscribe"]).await;
    redis.ask::<()>(&["CONFIG", "SET", "maxmemory", "1"]).await;
    let _server = site.serve(&[]).await;
    until("the backlog is written", async || site.count("orders").await == 20).await;
}
