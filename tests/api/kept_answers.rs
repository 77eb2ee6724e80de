//! Whole answers, kept by the process and by a CDN.

use flashgate::local::{Process, free_port};
use futures_util::{StreamExt, stream};

use crate::support::*;

const HITS: &str = r#"flashgate_cache_reads_total{level="answer"}"#;
const PAGE: &str = "{ serverTime voucher(id: 1) { title sale { state } myOrder { status } } }";

/// Asks until the answer is one that was kept.
async fn kept(server: &Server, client: &Client, query: &str) -> Value {
    let (before, mut reply) = (server.metric(HITS).await, Value::Null);
    until("the answer is kept", async || {
        client.raw(query, json!({})).await;
        reply = client.raw(query, json!({})).await;
        server.metric(HITS).await > before
    })
    .await;
    reply["data"].take()
}

#[tokio::test]
async fn a_kept_answer_is_true_and_never_private() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, stranger, ann) = (server.admin(), server.anonymous(), server.buyer("ann"));
    let voucher = admin.open_sale(5).await;
    ann.win(&voucher).await;

    let mut last = String::new();
    for round in 0..20 {
        let (title, state) = (format!("Round {round}"), ["OPEN", "PAUSED"][round % 2]);
        kept(&server, &stranger, PAGE).await;
        admin.change("Voucher", &voucher, json!({ "title": title })).await;
        assert_eq!(stranger.raw(PAGE, json!({})).await["data"]["voucher"]["title"], title);
        admin.change("Sale", &voucher, json!({ "paused": state == "PAUSED" })).await;
        for (client, order) in
            [(&stranger, json!(null)), (&ann, json!({ "status": "CONFIRMED" })), (&stranger, json!(null))]
        {
            let data = client.raw(PAGE, json!({})).await["data"].take();
            assert_eq!(data["voucher"], json!({ "title": title, "sale": { "state": state }, "myOrder": order }));
            assert_ne!(std::mem::replace(&mut last, text(&data["serverTime"])), last);
        }
    }

    let public = "{ voucher(id: 1) { listed } }";
    kept(&server, &ann, public).await;
    assert_eq!(code(&server.with_token(Some("forged".into())).raw(public, json!({})).await), "UNAUTHENTICATED");
    admin.change("Voucher", &voucher, json!({ "listed": false })).await;
    for _ in 0..20 {
        assert_eq!(
            [admin.ask(public, json!({})).await, ann.ask(public, json!({})).await],
            [json!({ "listed": false }), Value::Null]
        );
    }
}

#[tokio::test]
async fn nothing_is_kept_with_the_cache_off() {
    let site = Site::new().await.with("cache", "off");
    let server = site.serve(&[]).await;
    server.admin().shop(json!({})).await;
    for name in ["A", "B", "C"] {
        site.execute(&format!("UPDATE shops SET name = '{name}'")).await;
        assert_eq!(server.anonymous().ask("{ shop(id: 1) { name } }", json!({})).await["name"], name);
    }
    assert_eq!(server.metric_if_any(HITS).await, None);
}

#[tokio::test]
async fn behind_the_docs_nginx_a_crowd_costs_a_few_requests_and_sees_nothing_private() {
    let site = Site::new().await.with("public_max_age_seconds", "600");
    let (server, folder, port) = (site.serve(&[]).await, tempfile::tempdir().unwrap(), free_port().unwrap());
    let voucher = server.admin().open_sale(5).await;
    server.buyer("ann").win(&voucher).await;
    let recipe = include_str!("../../docs/caching.md").split("```nginx").nth(1).unwrap().split("```").next().unwrap();
    let recipe = recipe.replace("127.0.0.1:8080", &server.address).replace(":8000", &format!(":{port}"));
    let paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|it| format!("{it}_temp_path {it};")).concat();
    let file = folder.path().join("nginx.conf");
    let frame = "daemon off; master_process off; pid pid; error_log stderr notice; events {}";
    std::fs::write(&file, format!("{frame} http {{ access_log off; {paths} {recipe} }}")).unwrap();
    let command = vec![
        "sh".into(),
        "-c".into(),
        r#"PATH=$PATH:/usr/sbin exec nginx -e stderr -p "$0" -c nginx.conf"#.into(),
        folder.path().into(),
    ];
    let _nginx = Process::start(command, &folder.path().join("log"), "event method").await.unwrap();

    let get = |host: &str, query: &str| {
        server.http.get(url::Url::parse_with_params(&format!("http://{host}/graphql"), [("query", query)]).unwrap())
    };
    let (cdn, page) = (format!("127.0.0.1:{port}"), "{ voucher(id: 1) { sale { state } myOrder { status } } }");
    let read = async |token: Option<String>| {
        let request = token.iter().fold(get(&cdn, page), |request, token| request.bearer_auth(token));
        request.send().await.unwrap().json::<Value>().await.unwrap()["data"]["voucher"].take()
    };
    until("nginx listens", async || get(&cdn, "{ serverTime }").send().await.is_ok()).await;
    let before = server.metric("flashgate_request_seconds_count").await;
    assert_eq!(read(server.buyer("ann").token).await["myOrder"]["status"], "CONFIRMED");
    let crowd = stream::iter(0..10_000).for_each_concurrent(32, async |_| {
        assert_eq!(read(None).await, json!({ "sale": { "state": "OPEN" }, "myOrder": null }));
    });
    crowd.await;
    assert_eq!(read(server.buyer("ann").token).await["myOrder"]["status"], "CONFIRMED");
    assert_eq!(read(server.buyer("bob").token).await["myOrder"], Value::Null);
    let requests = server.metric("flashgate_request_seconds_count").await - before;
    assert!(requests <= 8.0, "{requests} requests");

    let tag = get(&server.address, page).send().await.unwrap().headers()["etag"].clone();
    assert_eq!(get(&server.address, page).header("if-none-match", tag).send().await.unwrap().status(), 304);
    for query in ["{ serverTime }", "{ myOrders { __typename } }", "{ nonsense }"] {
        assert_eq!(get(&server.address, query).send().await.unwrap().headers()["cache-control"], "no-store");
    }
}
