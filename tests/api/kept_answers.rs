//! Whole answers, kept by the process and by a CDN.

use flashgate::local::{Process, free_port};
use futures_util::{StreamExt, stream};

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

use crate::support::*;

suite!(queued = "queued", direct = "direct" => [each_sees_their_own_orders_at_once_on_another_server]);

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

async fn each_sees_their_own_orders_at_once_on_another_server(mode: &str) {
    const HOME: &str = "{ vouchers { nodes { id myOrder { id buyerId } myEntry { status } } } }";
    let site = Site::new().await.with("mode", mode);
    let (selling, showing) = (site.serve(&[]).await, site.serve(&[("role", "api")]).await);
    let admin = selling.admin();
    let sales = [admin.open_sale(1000).await, admin.open_sale(1000).await, admin.open_draw(1, json!({})).await];
    kept(&showing, &showing.buyer("nobody"), HOME).await;

    let visit = async |number: usize| {
        let (name, place) = (format!("buyer-{number}"), number % 3);
        let mut expected = sales.clone().map(|id| json!({ "id": id, "myOrder": null, "myEntry": null }));
        for step in [None, Some(place), Some((place + 1) % 3)] {
            match step {
                None => {}
                Some(2) => {
                    assert_eq!(selling.buyer(&name).join(&sales[2]).await, "JOINED");
                    expected[2]["myEntry"] = json!({ "status": "WAITING" });
                }
                Some(sale) => {
                    let id = selling.buyer(&name).buy(&sales[sale]).await["order"]["id"].take();
                    expected[sale]["myOrder"] = json!({ "id": id, "buyerId": name });
                }
            }
            let page = showing.buyer(&name).ask(HOME, json!({})).await;
            assert_eq!(page["nodes"], Value::from_iter(expected.iter().rev().cloned()));
        }
    };
    let before = showing.metric(HITS).await;
    stream::iter(0..320).for_each_concurrent(16, visit).await;
    assert!(showing.metric(HITS).await > before);
}

#[tokio::test]
async fn heavy_a_kept_answer_has_the_bytes_that_the_executor_gives() {
    let (site, mut rng) = (Site::new().await, StdRng::seed_from_u64(3));
    let (keeping, plain) = (site.serve(&[]).await, site.serve(&[("cache", "off")]).await);
    let admin = keeping.admin();
    let (open, lined) = (admin.open_sale(9).await, admin.sale_with(1, json!({ "waitingList": true })).await);
    admin.voucher("1", json!({ "listed": false })).await;
    admin.voucher("1", json!({})).await;
    keeping.buyer("winner").win(&open).await;
    keeping.buyer("winner").win(&lined).await;
    assert_eq!(keeping.buyer("waiting").join(&lined).await, "JOINED");
    let manager = keeping.with_claims(json!({ "sub": "boss", "roles": ["manager:1"] }));
    let mut callers = Vec::from(["winner", "waiting", "nobody"].map(|name| keeping.buyer(name)));
    callers.extend([keeping.anonymous(), manager, admin.clone()]);
    let fields = [
        "id",
        "listed",
        "myOrder { id }",
        "myEntry { status }",
        "sale { state stock }",
        "sale { timeline { __typename } }",
        r#"orderOf(buyerId: "winner") { id }"#,
        "shop { name type { name } }",
        "shop { vouchers { nodes { title myOrder { status } } } }",
    ];

    for case in 0..60 {
        let some = Vec::from_iter(fields.sample(&mut rng, 1 + case % 3).copied()).join(" ");
        let query = match rng.random_range(0..6) {
            0 => format!("{{ vouchers {{ nodes {{ {some} }} }} }}"),
            1 => format!("{{ shop(id: 1) {{ vouchers {{ nodes {{ {some} }} }} }} }}"),
            id => format!("{{ voucher(id: {}) {{ {some} }} }}", id - 1),
        };
        for turn in 0..16 {
            let name = format!("{case}-{turn}");
            match rng.random_range(0..24) {
                0 => admin.change("Shop", "1", json!({ "name": name })).await,
                1 => admin.change("Voucher", "4", json!({ "title": name, "listed": turn % 2 == 0 })).await,
                _ => {}
            }
            let caller = callers.choose(&mut rng).unwrap();
            let mut answers = Vec::new();
            for server in [&keeping, &plain] {
                let request = server.with_token(caller.token.clone()).post(&json!({ "query": query }));
                let bytes = request.send().await.unwrap().text().await.unwrap();
                // Errors come in the order in which they happened.
                let (errors, data) = bytes.split_once(r#""data":"#).unwrap();
                answers.push((errors.len(), data.to_owned()));
            }
            assert_eq!(answers[0], answers[1], "{query}");
        }
    }
    assert!(keeping.metric(HITS).await > 100.0);
}

#[tokio::test]
async fn a_change_spares_the_answers_that_do_not_show_it() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, ann) = (server.admin(), server.buyer("ann"));
    let (_, other) = (admin.open_sale(5).await, admin.open_sale(5).await);
    until("an answer outlasts another sale's change", async || {
        ann.raw(PAGE, json!({})).await;
        admin.change("Sale", &other, json!({ "paymentWindowSeconds": 600 + rand::random::<u8>() as u32 })).await;
        let before = server.metric(HITS).await;
        ann.raw(PAGE, json!({})).await;
        server.metric(HITS).await > before
    })
    .await;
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
    let (cdn, page) = (format!("127.0.0.1:{port}"), "{ voucher(id: 1) { sale { state } } }");
    let own = "{ voucher(id: 1) { myOrder { status } } }";
    let read = async |query: &str, token: Option<String>| {
        let request = token.iter().fold(get(&cdn, query), |request, token| request.bearer_auth(token));
        request.send().await.unwrap().json::<Value>().await.unwrap()["data"]["voucher"].take()
    };
    until("nginx listens", async || get(&cdn, "{ serverTime }").send().await.is_ok()).await;
    let before = server.metric("flashgate_request_seconds_count").await;
    assert_eq!(read(own, server.buyer("ann").token).await["myOrder"]["status"], "CONFIRMED");
    let crowd = stream::iter(0..10_000).for_each_concurrent(32, async |_| {
        assert_eq!(read(page, None).await, json!({ "sale": { "state": "OPEN" } }));
    });
    crowd.await;
    assert_eq!(read(own, None).await["myOrder"], Value::Null);
    assert_eq!(read(own, server.buyer("ann").token).await["myOrder"]["status"], "CONFIRMED");
    assert_eq!(read(own, server.buyer("bob").token).await["myOrder"], Value::Null);
    let requests = server.metric("flashgate_request_seconds_count").await - before;
    assert!(requests <= 9.0, "{requests} requests");

    let tag = get(&server.address, page).send().await.unwrap().headers()["etag"].clone();
    assert_eq!(get(&server.address, page).header("if-none-match", tag).send().await.unwrap().status(), 304);
    for query in ["{ serverTime }", "{ myOrders { __typename } }", "{ nonsense }"] {
        assert_eq!(get(&server.address, query).send().await.unwrap().headers()["cache-control"], "no-store");
    }
}
