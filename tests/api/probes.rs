//! /readyz and `server_up` tell whether anything can be written, and what to do if not.

use flashgate::local::LocalMysql;

use crate::support::{
    proxy::Link,
    redis::{Node, start_cluster},
    *,
};

async fn until_fails(server: &Server, part: &str, remedy: &str) {
    until_says(server, 503, part, remedy).await;
}

/// A process that has worked stays ready through an outage in which no other works either.
async fn until_says(server: &Server, status: u16, part: &str, remedy: &str) {
    until(&format!("/readyz and the log say {remedy:?}"), async || {
        let response = server.get("/readyz").await;
        response.status() == status && response.text().await.unwrap().contains(remedy) && server.log().contains(remedy)
    })
    .await;
    assert_eq!(server.server_up(part).await, 0.0);
}

async fn until_sells(server: &Server) {
    server.until_ready().await;
    assert_eq!([server.server_up("redis").await, server.server_up("mysql").await], [1.0; 2]);
    server.buyer("ann").win(&server.admin().open_sale(1).await).await;
}

#[tokio::test]
async fn a_redis_replica_is_not_ready() {
    let (primary, redis) = (Node::start(&[]).await, Node::start(&[]).await);
    let site = Site::on_redis(&redis.url()).await;
    let early = site.serve(&[]).await;
    redis.follow(&primary).await;
    let late = site.serve(&[]).await;
    assert_eq!(late.get("/readyz").await.status(), 503);

    let remedy = "Redis is a replica: point redis_url at the primary";
    until_says(&early, 200, "redis", remedy).await;
    until_fails(&late, "redis", remedy).await;
    assert!(site.refusal(&[("mode", "direct")]).await.contains(remedy));
    redis.ask::<()>(&["REPLICAOF", "NO", "ONE"]).await;
    until_sells(&early).await;
    until_sells(&late).await;
}

#[tokio::test]
async fn too_few_replicas_are_an_outage_and_a_full_redis_is_none() {
    let redis = Node::start(&[]).await;
    let site = Site::on_redis(&redis.url()).await;
    let server = site.serve(&[]).await;
    redis.ask::<()>(&["CONFIG", "SET", "min-replicas-to-write", "1"]).await;
    until_says(&server, 200, "redis", "lower min-replicas-to-write").await;

    redis.ask::<()>(&["CONFIG", "SET", "maxmemory", "1", "min-replicas-to-write", "0"]).await;
    server.until_ready().await;
    assert_eq!(server.server_up("redis").await, 1.0);
    assert_eq!(site.serve(&[]).await.get("/readyz").await.status(), 200);
}

#[tokio::test]
async fn a_redis_that_cannot_save_is_named() {
    let redis = Node::start(&["--save", "3600 1"]).await;
    let server = Site::on_redis(&redis.url()).await.serve(&[]).await;
    let (_, folder): (String, String) = redis.ask(&["CONFIG", "GET", "dir"]).await;
    std::fs::create_dir(format!("{folder}/dump.rdb")).unwrap();
    redis.ask::<()>(&["BGSAVE"]).await;
    until_says(&server, 200, "redis", "Redis cannot write to its disk").await;
}

#[tokio::test]
async fn a_cluster_behind_a_plain_url_is_not_ready_on_any_node() {
    let nodes = start_cluster(Vec::new).await;
    for node in &nodes[..3] {
        let server = Site::on_redis(&node.url()).await.serve(&[]).await;
        until_fails(&server, "redis", "begin redis_url with redis-cluster://").await;
    }
}

#[tokio::test]
async fn a_mysql_that_takes_no_writes_is_not_ready() {
    let folder = tempfile::tempdir().unwrap();
    let mysql = LocalMysql::start(folder.path(), &["--log-bin=binlog", "--server-id=1"]).await.unwrap();
    let site = Site::on(&site::shared_url("TEST_REDIS_URL"), &mysql.url()).await;
    // Root writes through `read_only`.
    let url = site.mysql_user("ALL").await;
    let site = site.with("database_url", &url);
    let server = site.serve(&[]).await;

    for (fault, cure, remedy) in [
        ("read_only = ON", "read_only = OFF", "MySQL is read-only: point database_url at the primary"),
        ("binlog_format = STATEMENT", "binlog_format = ROW", "set binlog_format=ROW"),
    ] {
        site.execute(&format!("SET GLOBAL {fault}")).await;
        until_fails(&site.serve(&[]).await, "mysql", remedy).await;
        until("it follows", async || server.get("/readyz").await.text().await.unwrap().contains(remedy)).await;
        let api = site.serve(&[("role", "api")]).await;
        assert_eq!((api.get("/readyz").await.status().as_u16(), api.server_up("mysql").await), (200, 0.0));
        site.execute(&format!("SET GLOBAL {cure}")).await;
        until_sells(&server).await;
    }

    until("it is at rest", async || site.count("outdated_items").await == 0).await;
    drop(server);
    site.execute("SET GLOBAL binlog_format = MIXED").await;
    let logged = async || format!("{:?}", site.sql::<mysql_async::Row>("SHOW BINARY LOGS").await);
    let before = logged().await;
    // An API process would stamp its uptime.
    site.serve(&[("role", "worker")]).await.until_ready().await;
    assert_eq!(logged().await, before, "a probe has written");
}

#[tokio::test]
async fn metrics_need_an_admin_wherever_the_api_is_served() {
    let site = Site::new().await;
    let apart = format!("127.0.0.1:{}", flashgate::local::free_port().unwrap());
    let (api, _other) = (site.serve(&[]).await, site.serve(&[("metrics_listen", &apart)]).await);
    let worker = site.serve(&[("role", "worker")]).await;
    let status = async |address: &str, client: Client| {
        let request = api.http.get(format!("http://{address}/metrics"));
        client.token.iter().fold(request, |request, token| request.bearer_auth(token)).send().await.unwrap().status()
    };
    for (client, expected) in [(api.anonymous(), 401), (api.with_role("ann", "payments"), 403), (api.admin(), 200)] {
        assert_eq!(status(&api.address, client).await, expected);
    }
    assert_eq!([status(&apart, api.anonymous()).await, status(&worker.address, api.anonymous()).await], [200; 2]);
}

#[tokio::test]
async fn a_shared_outage_leaves_the_tills_open_and_one_who_is_cut_off_alone_drops_out() {
    let site = Site::new().await.with("role", "api");
    let links = [Proxy::to(&site.redis_url).await, Proxy::to(&site.redis_url).await];
    let apis = [site.serve(&[("redis_url", &links[0].url)]).await, site.serve(&[("redis_url", &links[1].url)]).await];
    let _worker = site.serve(&[("role", "worker")]).await;
    let order = apis[0].buyer("ann").win(&apis[0].admin().open_sale(1).await).await;
    let until_they_answer = async |expected: [(u16, &str); 2]| {
        for (api, (status, text)) in apis.iter().zip(expected) {
            until("readiness follows", async || {
                let response = api.get("/readyz").await;
                response.status() == status && response.text().await.unwrap() == text
            })
            .await;
        }
    };

    links[0].set(Link::Down);
    until_they_answer([(503, "Redis is out of reach"), (200, "ok")]).await;
    links[1].set(Link::Down);
    until_they_answer([(200, "Redis is out of reach"); 2]).await;
    assert_eq!(apis[0].admin().pay(&order, "first").await["order"]["status"], "PAID");
    links[0].set(Link::Up);
    until_they_answer([(200, "ok"), (503, "Redis is out of reach")]).await;
}
