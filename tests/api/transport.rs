//! What clients and operators see of HTTP. web/ runs the specification's own audits.

use std::io::Read;

use sha2::{Digest, Sha256};

use crate::support::{client::BUY, proxy::Link, *};

#[tokio::test]
async fn get_reads_and_never_changes() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    server.admin().open_sale(1).await;
    let get = async |operation: &str| {
        let query = "query Read($id: ID!) { voucher(id: $id) { title } } mutation Buy($id: ID!) { seckill(voucherId: $id) { outcome } }";
        let parameters =
            serde_urlencoded::to_string([("query", query), ("operationName", operation), ("variables", r#"{"id":1}"#)])
                .unwrap();
        server
            .http
            .get(server.url(&format!("/graphql?{parameters}")))
            .bearer_auth(sign(json!({ "sub": "ann" })))
            .send()
            .await
            .unwrap()
    };
    assert_eq!(
        get("Read").await.json::<Value>().await.unwrap(),
        json!({ "data": { "voucher": { "title": "Lunch" } } })
    );
    assert_eq!(get("Buy").await.status(), 405);
    assert_eq!(server.buyer("bob").outcome("1").await, "ACCEPTED");
}

#[tokio::test]
async fn a_reused_document_still_has_its_variables_checked() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let admin = server.admin();
    let two_shops = "mutation($a: CreateShopInput!, $b: CreateShopInput!) { a: createShop(input: $a) { shop { id } } b: createShop(input: $b) { shop { id } } }";
    let good = json!({ "name": "A", "address": "B" });
    admin.ask(two_shops, json!({ "a": good, "b": good })).await;

    for (bad, message) in [
        (Value::Null, "Variable $b of type CreateShopInput! is required."),
        (json!("text"), "Variable $b is not a valid CreateShopInput."),
        (json!({ "name": "A" }), "Variable $b.address of type String! is required."),
        (merged(good.clone(), json!({ "images": ["a", 1] })), "Variable $b.images.1 is not a valid String."),
        (merged(good.clone(), json!({ "colour": "red" })), "Variable $b.colour is not a field of CreateShopInput."),
    ] {
        let reply = admin.raw(two_shops, json!({ "a": good, "b": bad })).await;
        assert_eq!(reply, json!({ "errors": [{ "message": message, "extensions": { "code": "BAD_REQUEST" } }] }));
    }
    assert_eq!(site.count("shops").await, 2);
    for _ in 0..2 {
        assert_eq!(code(&admin.raw("{ shop(id: 1) { colour } }", json!({})).await), "BAD_REQUEST");
    }
    let by_default =
        admin.ask("query($all: Boolean = true) { shop(id: 1) { id name @include(if: $all) } }", json!({})).await;
    assert_eq!(by_default["name"], "A");
}

#[tokio::test]
async fn a_failing_field_propagates_null_and_hides_its_details() {
    let site = Site::new().await.with("cache", "off");
    let server = site.serve(&[]).await;
    let admin = server.admin();
    admin.voucher(&admin.shop(json!({})).await, json!({})).await;
    site.execute("ALTER TABLE shops RENAME COLUMN address TO secret_place").await;

    let mut reply =
        admin.raw("{ __typename shop(id: 1) { name } voucher(id: 1) { title shop { name } } }", json!({})).await;
    assert_eq!(reply["data"], json!({ "__typename": "Query", "shop": null, "voucher": null }));
    let errors = reply["errors"].as_array_mut().unwrap();
    errors.sort_by_key(|error| error["path"].to_string());
    let request_id = text(&errors[0]["extensions"]["requestId"]);
    insta::assert_snapshot!(serde_json::to_string(errors).unwrap().replace(&request_id, "ID").replace("},{\"e", "},\n{\"e"), @r#"
    [{"extensions":{"code":"INTERNAL","requestId":"ID"},"locations":[{"column":14,"line":1}],"message":"Something went wrong on our side.","path":["shop"]},
    {"extensions":{"code":"INTERNAL","requestId":"ID"},"locations":[{"column":58,"line":1}],"message":"Something went wrong on our side.","path":["voucher","shop"]}]
    "#);
    assert!(server.log().lines().any(|line| line.contains(&request_id) && line.contains("address")));
}

#[tokio::test]
async fn a_persisted_query_is_learned_once() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let query = "{ __typename }";
    let hash: String = Sha256::digest(query).iter().map(|byte| format!("{byte:02x}")).collect();
    let send = async |query: Option<&str>| {
        let body = json!({ "query": query, "extensions": { "persistedQuery": { "version": 1, "sha256Hash": hash } } });
        server.anonymous().post(&body).send().await.unwrap().json::<Value>().await.unwrap()
    };
    assert_eq!(code(&send(Some("{ serverTime }")).await), "BAD_REQUEST");
    assert_eq!(
        send(None).await["errors"],
        json!([{ "message": "PersistedQueryNotFound", "extensions": { "code": "PERSISTED_QUERY_NOT_FOUND" } }])
    );
    for text in [Some(query), None] {
        assert_eq!(send(text).await, json!({ "data": { "__typename": "Query" } }));
    }
}

#[tokio::test]
async fn only_listed_origins_are_let_in_and_large_answers_are_compressed() {
    let site = Site::new().await.with("cors_origins", "https://shop.example");
    let server = site.serve(&[]).await;
    for (origin, granted) in [("https://shop.example", true), ("https://shop.example.net", false)] {
        let preflight = server
            .http
            .request(reqwest::Method::OPTIONS, server.url("/graphql"))
            .header("access-control-request-headers", "authorization");
        let refused = server.with_token(Some("junk".into())).post(&json!({}));
        for request in [preflight, refused] {
            let response = request.header("origin", origin).send().await.unwrap();
            assert_eq!(response.headers().get("access-control-allow-origin").is_some_and(|it| it == origin), granted);
        }
    }

    let ask = async |query: &str, encodings: &str| {
        server.anonymous().post(&json!({ "query": query })).header("accept-encoding", encodings).send().await.unwrap()
    };
    let large = "{ __schema { types { name description } } }";
    for (query, encodings) in [("{ __typename }", "gzip"), (large, "gzip;q=0, br")] {
        assert!(!ask(query, encodings).await.headers().contains_key("content-encoding"));
    }
    let mut unpacked = String::new();
    flate2::read::GzDecoder::new(&*ask(large, "br, gzip").await.bytes().await.unwrap())
        .read_to_string(&mut unpacked)
        .unwrap();
    assert_eq!(unpacked, ask(large, "identity").await.text().await.unwrap());
}

#[tokio::test]
async fn introspection_and_the_playground_can_be_turned_off() {
    let site = Site::new().await;
    let tight = site.serve(&[("max_depth", "1"), ("max_fields", "1"), ("max_cost", "1")]).await;
    let off = site.serve(&[("introspection", "off"), ("playground", "off")]).await;
    let introspection = format!(
        "{{ __schema {{ types {{ fields {{ args {{ type {{ {} name {} }} }} }} }} }} }}",
        "ofType { ".repeat(9),
        "} ".repeat(9)
    );

    assert_eq!(code(&tight.anonymous().raw(&introspection, json!({})).await), "none");
    assert_eq!(code(&off.anonymous().raw(&introspection, json!({})).await), "FORBIDDEN");
    assert_eq!([tight.get("/playground").await.status(), off.get("/playground").await.status()], [200, 404]);
    assert_eq!(tight.get("/session.json").await.text().await.unwrap(), "{}");
}

#[tokio::test]
async fn readiness_follows_what_each_role_needs() {
    let site = Site::new().await;
    let (redis, mysql) = site.proxies().await;
    let site = site.with("redis_url", &redis.url).with("database_url", &mysql.url);
    let (api, worker) = (site.serve(&[("role", "api")]).await, site.serve(&[("role", "worker")]).await);
    let are = async |expected: [u16; 2]| {
        until("readiness follows", async || {
            [api.get("/readyz").await.status(), worker.get("/readyz").await.status()] == expected
        })
        .await;
        assert_eq!([api.get("/healthz").await.status(), worker.get("/healthz").await.status()], [200, 200]);
    };

    mysql.set(Link::Down);
    are([200, 503]).await;
    redis.set(Link::Down);
    are([503, 503]).await;
    mysql.set(Link::Up);
    redis.set(Link::Up);
    are([200, 200]).await;
}

#[tokio::test]
async fn operators_see_metrics_and_who_did_what() {
    let metrics_address = format!("127.0.0.1:{}", flashgate::local::free_port().unwrap());
    let site = Site::new().await.with("log_format", "json").with("metrics_listen", &metrics_address);
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_sale(1).await;
    server
        .with_claims(json!({ "sub": "eve\nforged", "roles": ["admin"] }))
        .change("Sale", &voucher, json!({ "stock": 2 }))
        .await;
    server.buyer("ann").win(&voucher).await;
    assert_eq!(code(&server.anonymous().raw(BUY, json!({ "id": voucher })).await), "UNAUTHENTICATED");

    assert_eq!(server.get("/metrics").await.status(), 404);
    for series in [
        "flashgate_seckill_total{outcome=\"ACCEPTED\"} 1",
        "flashgate_errors_total{code=\"UNAUTHENTICATED\"} 1",
        "flashgate_request_seconds_count 5",
        "flashgate_confirmation_seconds_count 1",
        "flashgate_admission_batch_size_sum 1",
        "flashgate_backlog_orders 0",
        "flashgate_mysql_waiters{pool=\"write\"} 0",
    ] {
        let page = async || {
            server.http.get(format!("http://{metrics_address}/metrics")).send().await.unwrap().text().await.unwrap()
        };
        until(series, async || page().await.lines().any(|line| line == series)).await;
    }
    let lines: Vec<Value> = server.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let changes: Vec<_> = lines
        .iter()
        .filter(|line| line["message"] == "admin mutation")
        .map(|line| json!([line["who"], line["mutation"], line["arguments"]]))
        .collect();
    let expected = json!([
        ["operator", "createShop", ""],
        ["operator", "createVoucher", ""],
        ["eve\nforged", "updateSale", "voucherId: \"1\", input: {stock: 2}"]
    ]);
    assert_eq!(json!(changes), expected);
    assert!(!server.log().contains("ann\""));
}

#[tokio::test]
async fn a_cdn_gets_one_vary_line_and_no_answer_without_its_cors_header() {
    let site = Site::new().await.with("public_max_age_seconds", "1");
    let large = String::from_iter((0..200).map(|alias| format!("a{alias}:__typename,")));
    for (origins, vary, granted) in [("https://shop.example", ", origin", None), ("*", "", Some("*"))] {
        let server = site.serve(&[("cors_origins", origins)]).await;
        for known in ["\"other\"", "*"] {
            let request = server.http.get(format!("http://{}/graphql?query={{{large}}}", server.address));
            let headers = request.header("if-none-match", known).send().await.unwrap().headers().clone();
            let lines = Vec::from_iter(headers.get_all("vary").iter().map(|line| line.to_str().unwrap()));
            assert_eq!(lines, [format!("authorization, accept, accept-encoding{vary}")]);
            assert_eq!(headers.get("access-control-allow-origin").map(|it| it.to_str().unwrap()), granted);
        }
    }
}

#[tokio::test]
async fn an_answer_that_a_token_would_change_is_never_public() {
    for cache in ["logical-expiry", "off"] {
        let site = Site::new().await.with("public_max_age_seconds", "1").with("cache", cache);
        let server = site.serve(&[]).await;
        server.admin().sale_with(1, json!({ "waitingList": true })).await;
        server.admin().voucher("1", json!({ "listed": false })).await;
        for (query, is_public) in [
            ("{voucher(id:1){title sale{state}}}", true),
            ("{vouchers(filter:{listed:true}){nodes{title}}}", true),
            ("{shops{nodes{name}}}", true),
            ("{voucher(id:1){myOrder{id}}}", false),
            ("{voucher(id:1){myOrders{id}}}", false),
            ("{voucher(id:1){myEntry{id}}}", false),
            ("{voucher(id:1){allowance{more}}}", false),
            ("{viewer{id}}", false),
            ("{voucher(id:2){title}}", false),
            ("{vouchers{nodes{title}}}", false),
        ] {
            // The second may be a kept answer.
            for _ in 0..2 {
                let response = server.get(&format!("/graphql?query={query}")).await;
                let control = response.headers()["cache-control"].to_str().unwrap().to_owned();
                assert!(response.json::<Value>().await.unwrap()["errors"].is_null(), "{query}");
                assert_eq!(control.starts_with("public"), is_public, "{query}");
            }
        }
    }
}

#[tokio::test]
async fn a_request_s_id_is_echoed_logged_and_in_its_errors() {
    let site = Site::new().await.with("log_format", "json");
    let (server, trace) = (site.serve(&[]).await, "4bf92f3577b34da6a3ce929d0e0e4736");
    let parent = format!("00-{trace}-00f067aa0ba902b7-01");
    for (header, value, expected) in [
        ("x-request-id", "checkout-17", json!("checkout-17")),
        ("traceparent", &parent, json!(trace)),
        ("x-request-id", r#"a","who":"forged"#, Value::Null),
    ] {
        let send = async |client: Client, query: &str| {
            client.post(&json!({ "query": query })).header(header, value).send().await.unwrap()
        };
        let response =
            send(server.admin(), r#"mutation { createShopType(input: { name: "Tea" }) { __typename } }"#).await;
        assert_eq!(json!(response.headers().get("x-request-id").map(|id| id.to_str().unwrap())), expected);
        let log = server.log();
        let line: Value =
            serde_json::from_str(log.lines().rfind(|line| line.contains("admin mutation")).unwrap()).unwrap();
        assert_eq!((&line["request_id"], &line["who"]), (&expected, &json!("operator")));
        let refusal: Value = send(server.anonymous(), "{ system { mode } }").await.json().await.unwrap();
        assert_eq!(refusal["errors"][0]["extensions"]["requestId"], expected);
    }
}
