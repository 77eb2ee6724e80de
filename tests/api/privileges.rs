//! The least rights that docs/configuration.md lists are enough.

use crate::support::{
    client::rush,
    redis::{Node, start_cluster, start_sentinel},
    socket::Socket,
    *,
};

/// Needs escaping in a URL.
const PASSWORD: &str = "pass/word";
const LOGIN: &str = "shop:pass%2Fword";

suite!(stream_group = "stream-group", stream = "stream", list = "list", pubsub = "pubsub", memory = "memory" => [
    a_sale_runs_on_the_least_rights,
]);

async fn add_user(redis: &Node, more: &[&str]) {
    let rules = ["ACL", "SETUSER", "shop", "on", &format!(">{PASSWORD}"), "~test_*", "&test_*", "+@all", "-@dangerous"];
    redis.ask::<()>(&[&rules, more].concat()).await;
}

async fn play_a_sale(site: &Site) {
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    let voucher = admin.open_sale(3).await;
    let id = ann.win(&voucher).await;
    let mut socket =
        Socket::watching(&ann, &format!("subscription {{ orderUpdated(id: \"{id}\") {{ status }} }}")).await;
    admin.act("cancel", &[("id", &id)]).await;
    socket.event_with("status", "CANCELLED").await;
    admin.change("Sale", &voucher, json!({ "stock": 5 })).await;
    assert_eq!(rush(&[&server], &voucher, 0..20).await.winners.len(), 5);
    assert_eq!(admin.delete("Shop", &admin.shop(json!({})).await).await["userErrors"], json!([]));

    site.check_promises(&server).await;
    assert_eq!(site.audit(&[]).await["ok"], true);
    assert_eq!(server.get("/readyz").await.status(), 200);
    let log = server.log();
    assert!(log.contains("cannot read INFO") && !log.contains("WARN"), "{log}");
}

async fn a_sale_runs_on_the_least_rights(queue: &str) {
    let redis = Node::start(&[]).await;
    add_user(&redis, &[]).await;
    let site = Site::on_redis(&format!("redis://{LOGIN}@127.0.0.1:{}", redis.port)).await.with("queue", queue);
    stdout(&site.run(&["migrate"], &[]).await);
    let url = site.mysql_user("SELECT, INSERT, UPDATE, DELETE").await;
    play_a_sale(&site.with("database_url", &url).with("auto_migrate", "false")).await;
}

#[tokio::test]
async fn a_cluster_needs_no_more_rights() {
    let nodes = start_cluster(Vec::new).await;
    for node in &nodes {
        add_user(node, &[]).await;
    }
    play_a_sale(&Site::on_redis(&format!("redis-cluster://{LOGIN}@127.0.0.1:{}", nodes[0].port)).await).await;
}

#[tokio::test]
async fn sentinel_has_a_password_of_its_own_and_needs_role() {
    let (primary, replica, folder) = (Node::start(&[]).await, Node::start(&[]).await, tempfile::tempdir().unwrap());
    replica.follow(&primary).await;
    add_user(&primary, &["+role"]).await;
    let (_sentinel, url) = start_sentinel(&primary, &folder, "requirepass watchword").await;
    let url = url.replace("://", &format!("://{LOGIN}@"));
    let site = Site::on_redis(&format!("{url}&sentinelPassword=watchword")).await;
    play_a_sale(&site).await;
    assert!(site.refusal(&[("redis_url", &url)]).await.contains("cannot reach Redis"));
}

#[tokio::test]
async fn a_user_who_may_only_read_is_not_ready() {
    let redis = Node::start(&[]).await;
    add_user(&redis, &["-@write"]).await;
    let site = Site::on_redis(&redis.url()).await;
    stdout(&site.run(&["migrate"], &[]).await);
    for (setting, url, remedy) in [
        ("database_url", site.mysql_user("SELECT").await, "grant SELECT, INSERT, UPDATE and DELETE"),
        ("redis_url", format!("redis://{LOGIN}@127.0.0.1:{}", redis.port), "allow `+@all -@dangerous`"),
    ] {
        let answer = site.serve(&[(setting, &url)]).await.get("/readyz").await.text().await.unwrap();
        assert!(answer.contains(remedy), "{answer}");
    }
}
