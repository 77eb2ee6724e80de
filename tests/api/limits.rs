//! Each limit, at its bound and past it.

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::support::{client::BUY, proxy::Trap, socket::Socket, *};

const PING: &str = "{ __typename }";

fn message(reply: &Value) -> &str {
    reply["errors"][0]["message"].as_str().unwrap_or_default()
}

/// Over HTTP and over a WebSocket, the first query runs and the second is refused in the setting's name.
async fn check_bound(client: &Client, setting: &str, at: &str, past: &str) {
    let mut socket = Socket::open(client).await;
    for (query, fits) in [(at, true), (past, false)] {
        socket.subscribe("1", query).await;
        let over_socket = socket.reply().await;
        if fits {
            assert_eq!(socket.next().await["type"], "complete");
        }
        for reply in [client.raw(query, json!({})).await, over_socket] {
            assert_eq!(
                (code(&reply), message(&reply).contains(setting)),
                if fits { ("none", false) } else { ("BAD_REQUEST", true) },
                "{setting}: {reply}"
            );
        }
    }
}

#[tokio::test]
async fn a_document_has_bounds() {
    let site = Site::new().await.with("max_value_depth", "2").with("max_cost", "10303");
    let server = site.serve(&[]).await;
    let ann = server.buyer("ann");

    let padded = |length: usize| format!("{PING:length$}");
    check_bound(&ann, "max_query_bytes", &padded(16_384), &padded(16_385)).await;
    let nested = |last: &str| {
        format!(
            "{{ {} {last} {} }}",
            "shop(id: 1) { vouchers(first: 1) { nodes { ".to_owned()
                + &"shop { vouchers(first: 1) { nodes { ".repeat(3),
            "} } } ".repeat(4)
        )
    };
    check_bound(
        &ann,
        "max_depth",
        &nested("shop { location { latitude } }"),
        &nested("shop { vouchers { nodes { id } } }"),
    )
    .await;
    let near = |longitude| {
        format!(
            "{{ shops(filter: {{ name: \"{{[(\", near: {{ longitude: {longitude}, latitude: 0 }} }}) {{ nodes {{ id }} }} }}"
        )
    };
    check_bound(&ann, "max_value_depth", &near("0"), &near("[0]")).await;
    let spread = |count| format!("{{ ...F ...F }} fragment F on Query {{ {} }}", aliases(count, "serverTime"));
    check_bound(&ann, "max_fields", &spread(499), &spread(500)).await;
    // 1 + 1 + 100 × (1 + 1 + 1 + 100) fields, and then the extra ones.
    let pages = |extra| {
        format!(
            "{{ {} shops(first: 100) {{ nodes {{ id vouchers(first: 100) {{ nodes {{ id }} }} }} }} }}",
            aliases(extra, "serverTime")
        )
    };
    check_bound(&ann, "max_cost", &pages(1), &pages(2)).await;
    let purchases = |count| format!("mutation {{ {} }}", aliases(count, "seckill(voucherId: 1) { outcome }"));
    check_bound(&ann, "max_purchases", &purchases(5), &purchases(6)).await;

    let sized = "query($n: Int = 100) { shops(first: $n) { nodes { vouchers(first: $n) { nodes { id title } } } } }";
    assert_eq!(code(&ann.raw(sized, json!({ "n": 50 })).await), "none");
    for variables in [json!({ "n": 100 }), json!({})] {
        assert!(message(&ann.raw(sized, variables).await).contains("max_cost"));
    }
    let filtered = "query($f: ShopFilter) { shops(filter: $f) { nodes { id } } }";
    assert_eq!(code(&ann.raw(filtered, json!({ "f": { "near": { "longitude": 0, "latitude": 0 } } })).await), "none");
    let shallow = site.serve(&[("max_value_depth", "1")]).await;
    assert!(
        message(&shallow.anonymous().raw(filtered, json!({ "f": { "near": {} } })).await).contains("max_value_depth")
    );
}

#[tokio::test]
async fn explosive_documents_are_refused() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let doubling: String = (0..50).map(|n| format!("fragment F{n} on Query {{ ...F{0} ...F{0} }} ", n + 1)).collect();
    let doubling = doubling + "fragment F50 on Query { serverTime }";
    for query in [
        format!("{{ ...F0 }} {doubling}"),
        format!("{PING} {doubling}"),
        "{ ...A } fragment A on Query { ...A }".into(),
        "{a".repeat(8000),
        format!("{{ shop(id: {}", "[".repeat(16_000)),
        format!("query($a: {}", "[".repeat(16_000)),
        format!("{{ __schema {{ types {{ {} name {} }} }} }}", "fields { type { ".repeat(3), "} } ".repeat(3)),
        format!("{{ __schema {{ types {{ {} }} }} }}", aliases(900, "name")),
        format!(
            "{{ __schema {{ types {{ fields {{ type {{ fields {{ {} }} }} }} }} }} }}",
            aliases(500, "description")
        ),
        format!("{{ __schema {{ types {{ fields {{ {}: name }} }} }} }}", "long".repeat(3000)),
    ] {
        assert_eq!(code(&server.anonymous().raw(&query, json!({})).await), "BAD_REQUEST", "{query:.80}");
    }
    let deep_variables = format!("{{\"query\":\"{PING}\",\"variables\":{{\"a\":{}", "[".repeat(200_000));
    assert_eq!(server.anonymous().post(&json!({})).body(deep_variables).send().await.unwrap().status(), 400);
}

#[tokio::test]
async fn a_body_and_a_batch_have_bounds() {
    let site = Site::new().await.with("max_body_bytes", "2000");
    let server = site.serve(&[]).await;
    let (ann, ping) = (server.buyer("ann"), json!({ "query": PING }));

    for (length, status) in [(2000, 200), (2001, 413)] {
        let body = format!("{:length$}", ping.to_string());
        assert_eq!(ann.post(&ping).body(body.clone()).send().await.unwrap().status(), status);
        let chunked = format!(
            "POST /graphql HTTP/1.1\r\nhost: x\r\ncontent-type: application/json\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n{length:x}\r\n{body}\r\n0\r\n\r\n"
        );
        assert!(exchange(&server, &chunked).await.starts_with(&format!("HTTP/1.1 {status}")));
    }
    let mut socket = Socket::watching(&ann, &format!("{PING:2001}")).await;
    assert!(socket.next().await.get("closed").is_some());

    let batch = async |operation: &Value, count| {
        ann.post(&json!(vec![operation; count])).send().await.unwrap().json::<Value>().await.unwrap()
    };
    assert_eq!(batch(&ping, 10).await, json!(vec![json!({ "data": { "__typename": "Query" } }); 10]));
    assert!(message(&batch(&ping, 11).await).contains("max_batch"));
    let buy = json!({ "query": BUY, "variables": { "id": "1" } });
    assert!(batch(&buy, 5).await.is_array());
    assert!(message(&batch(&buy, 6).await).contains("max_purchases"));
}

/// Sends these bytes, and reads until the server closes.
async fn exchange(server: &Server, request: &str) -> String {
    let (mut stream, mut reply) = (TcpStream::connect(&server.address).await.unwrap(), Vec::new());
    stream.write_all(request.as_bytes()).await.unwrap();
    tokio::time::timeout(PATIENCE, stream.read_to_end(&mut reply)).await.expect("the server keeps it open").ok();
    String::from_utf8(reply).unwrap()
}

#[tokio::test]
async fn slow_senders_are_cut_off() {
    let site = Site::new().await.with("header_timeout_seconds", "1").with("body_timeout_seconds", "1");
    let server = site.serve(&[]).await;
    let head = "POST /graphql HTTP/1.1\r\nhost: x\r\ncontent-type: application/json\r\ncontent-length: 100\r\n";
    assert!(!exchange(&server, head).await.contains("200"));
    assert!(exchange(&server, &format!("{head}\r\n{{")).await.starts_with("HTTP/1.1 408"));
    assert_eq!(Socket::connect(&server.anonymous()).await.next().await, json!({ "closed": 4408 }));
}

#[tokio::test]
async fn connections_and_their_operations_have_bounds() {
    let site = Site::new().await.with("max_socket_operations", "2");
    let server = site.serve(&[("max_connections", "2")]).await;
    site.serve(&[]).await.admin().open_sale(1).await;
    let (client, watch) = (server.anonymous(), "subscription { saleUpdated(voucherId: 1) { stock } }");

    let mut socket = Socket::open(&client).await;
    for (id, error) in [("a", "none"), ("b", "none"), ("c", "BAD_REQUEST")] {
        socket.subscribe(id, watch).await;
        assert_eq!(code(&socket.reply().await), error);
    }
    socket.send(json!({ "type": "complete", "id": "a" })).await;
    socket.subscribe("d", watch).await;
    until("a freed place is used", async || socket.next().await["payload"]["data"]["saleUpdated"]["stock"] == 1).await;

    let mut second = Socket::open(&client).await;
    let refused = client.post(&json!({ "query": PING })).send().await.unwrap();
    assert_eq!(refused.status(), 503);
    assert_eq!(code(&refused.json().await.unwrap()), "UNAVAILABLE");
    let _silent = Vec::from_iter((0..300).map(|_| std::net::TcpStream::connect(&server.address).unwrap()));
    assert_eq!([server.get("/healthz").await.status(), server.get("/readyz").await.status()], [200, 503]);
    second.flood(1000, watch).await;
    until("a flood closes the socket", async || second.next().await.get("closed").is_some()).await;
    until("there is room again", async || server.get("/readyz").await.status() == 200).await;
}

#[tokio::test]
async fn work_in_flight_has_a_bound() {
    let site = Site::new().await;
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("max_in_flight", "1"), ("database_url", &mysql.url)]).await;
    let client = server.anonymous();

    mysql.trap("FROM `shops`", Trap::HoldReply);
    let excess = async {
        mysql.until_sprung().await;
        let refused = client.post(&json!({ "query": PING })).send().await.unwrap();
        assert_eq!((refused.status().as_u16(), refused.headers().contains_key("retry-after")), (503, true));
        assert_eq!(
            refused.json::<Value>().await.unwrap()["errors"][0]["extensions"],
            json!({ "code": "UNAVAILABLE", "retryAfterMs": 500 })
        );
        assert_eq!(code(&Socket::watching(&client, PING).await.reply().await), "UNAVAILABLE");
        assert_eq!(server.get("/readyz").await.status(), 200);
        mysql.release();
    };
    tokio::join!(client.ask("{ shops { nodes { id } } }", json!({})), excess);
    assert_eq!(client.ask(PING, json!({})).await, "Query");
}

/// How many requests in a row are served, and the refusal that ends the row.
async fn served(client: &Client, forwarded_for: impl Fn(usize) -> String) -> (usize, reqwest::Response) {
    for count in 0..200 {
        let response = client
            .post(&json!({ "query": PING }))
            .header("x-forwarded-for", forwarded_for(count))
            .send()
            .await
            .unwrap();
        if response.status() != 200 || count == 199 {
            return (count, response);
        }
    }
    unreachable!()
}

#[tokio::test]
async fn each_buyer_has_a_rate() {
    let site = Site::new().await.with("rate_limit", "on").with("buyer_rate", "3");
    let server = site.serve(&[]).await;

    for buyer in [server.buyer("ann"), server.buyer("bob")] {
        let (count, refused) = served(&buyer, |_| "192.0.2.1".into()).await;
        assert!(count >= 3 && refused.status() == 429 && refused.headers()["retry-after"] == "1");
        let reply: Value = refused.json().await.unwrap();
        let wait = reply["errors"][0]["extensions"]["retryAfterMs"].as_u64().unwrap();
        assert!(code(&reply) == "RATE_LIMITED" && (1..=335).contains(&wait), "{reply}");
        tokio::time::sleep(std::time::Duration::from_millis(wait)).await;
        assert_eq!(buyer.ask(PING, json!({})).await, "Query");
    }
    let purchases = |count| format!("mutation {{ {} }}", aliases(count, "seckill(voucherId: 1) { outcome }"));
    assert_eq!(code(&server.buyer("cat").raw(&purchases(3), json!({})).await), "none");
    assert_eq!(code(&server.buyer("dan").raw(&purchases(4), json!({})).await), "RATE_LIMITED");
    assert_eq!(code(&Socket::watching(&server.buyer("eve"), &purchases(4)).await.reply().await), "RATE_LIMITED");
    assert_eq!(served(&server.admin(), |_| "192.0.2.1".into()).await.1.status(), 200);
}

#[tokio::test]
async fn reading_leaves_the_rate_for_buying() {
    let site = Site::new().await.with("rate_limit", "on").with("buyer_rate", "1");
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_sale(10).await;
    let both = "query Page { voucher(id: 1) { myOrder { id } } } mutation Buy { seckill(voucherId: 1) { outcome } }";
    let (page, buy) =
        (json!({ "query": both, "operationName": "Page" }), json!({ "query": both, "operationName": "Buy" }));
    let send =
        async |buyer: &Client, body: &Value| buyer.post(body).send().await.unwrap().json::<Value>().await.unwrap();
    let busy = async |name: &str| {
        let buyer = server.buyer(name);
        until("its pages are refused", async || code(&send(&buyer, &page).await) == "RATE_LIMITED").await;
        send(&buyer, &json!({ "query": "{ mistaken }" })).await;
        buyer
    };
    send(&server.admin(), &page).await;

    // By a new text, a known one, and a known body.
    assert_eq!(busy("ann").await.outcome(&voucher).await, "ACCEPTED");
    for name in ["bob", "cat"] {
        assert_eq!(send(&busy(name).await, &buy).await["data"]["seckill"]["outcome"], "ACCEPTED");
    }
    let batch = send(&busy("dan").await, &json!([page, page, buy])).await;
    assert_eq!((code(&batch[1]), &batch[2]["data"]["seckill"]["outcome"]), ("RATE_LIMITED", &json!("ACCEPTED")));
    assert_eq!(server.buyer("eve").post(&json!([page, page])).send().await.unwrap().status(), 429);

    let eager = server.buyer("fay");
    until("its purchases are refused", async || code(&send(&eager, &buy).await) == "RATE_LIMITED").await;
    assert_eq!(code(&send(&eager, &page).await), "none");
}

#[tokio::test]
async fn only_a_trusted_proxy_can_name_the_address() {
    let site = Site::new().await.with("rate_limit", "on").with("address_rate", "2");
    let (direct, proxied) = (site.serve(&[("trusted_proxies", "")]).await, site.serve(&[]).await);
    let behind_a_cdn = site.serve(&[("trusted_proxies", "private, 198.51.100.0/24")]).await;

    assert_eq!(served(&direct.anonymous(), |n| format!("192.0.2.{n}")).await.1.status(), 429);
    assert_eq!(direct.buyer("ann").ask(PING, json!({})).await, "Query");
    assert_eq!(served(&proxied.anonymous(), |n| format!("192.0.2.{n}, 10.1.1.1")).await.1.status(), 200);
    assert_eq!(served(&proxied.anonymous(), |n| format!("192.0.2.{n}, 198.51.100.7")).await.1.status(), 429);
    assert_eq!(served(&behind_a_cdn.anonymous(), |n| format!("192.0.2.{n}, 198.51.100.7")).await.1.status(), 200);
    assert_eq!(served(&proxied.anonymous(), |n| format!("2001:db8::{n:x}")).await.1.status(), 429);
}

#[tokio::test]
async fn heavy_mangled_requests_get_coded_answers() {
    use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};

    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, mut random) = (server.admin(), StdRng::seed_from_u64(7));
    admin.open_sale(5).await;
    let documents = [
        r#"query Q ( $n : Int = 2 $a : String ) { shops ( first : $n after : $a filter : { name : "a" near : { longitude : 1.5 latitude : 2 } } ) { nodes { ... F } } } fragment F on Shop { id name @skip ( if : false ) }"#,
        r#"mutation { updateSale ( voucherId : 1 input : { stock : 7 endsAt : "2099-01-01T00:00:00Z" } ) { voucher { id } } seckill ( voucherId : "1" ) { order { id } } }"#,
        r#"{ orders ( filter : { statuses : [ PAID ] updatedSince : "2020-01-01T00:00:00Z" buyerId : "a" } ) { nodes { id } } orderByCode ( code : "x" ) { id } __type ( name : "Shop" ) { name } }"#,
    ];
    let oddities = r#"null -1 0 2147483648 1e999 99999999999999999999 "" "\ud800" "\u0000" """a""" "é🎉" [ ] { } $n $x ... # Upload __typename on ! @include"#;
    let words: Vec<_> = documents.iter().chain([&oddities; 3]).flat_map(|text| text.split(' ')).collect();
    let values = [json!(null), json!(-1), json!(1e300), json!("x"), json!([[]]), json!({ "a": 1 }), json!(3)];

    let mut answered = 0;
    for _ in 0..2000 {
        let mut query: Vec<_> = documents.choose(&mut random).unwrap().split(' ').collect();
        for _ in 0..random.random_range(0..3) {
            let place = random.random_range(0..query.len());
            query[place] = words.choose(&mut random).unwrap();
        }
        let (query, variables) =
            (query.join(" "), json!({ "n": values.choose(&mut random), "a": values.choose(&mut random) }));
        let reply = admin.raw(&query, variables).await;
        assert!(
            code(&reply) == "BAD_REQUEST" || (code(&reply) == "none" && reply["data"].is_object()),
            "{query}: {reply}"
        );
        answered += usize::from(code(&reply) == "none");
    }
    assert!((200..1800).contains(&answered), "{answered} of 2000 were answered, and the rest refused");
}

#[tokio::test]
async fn reports_are_charged_for_the_orders_that_they_may_read() {
    let site = Site::new().await.damaged_on_purpose();
    let server = site.serve(&[]).await;
    server.admin().open_sale(1).await;
    let error = async |query: &str| code(&server.admin().raw(query, json!({})).await).to_owned();
    let reports = |count| {
        let report = |year| {
            format!(
                r#"a{year}: salesReport(from: "{year}-01-01T00:00:00Z", until: "2999-01-01T00:00:00Z") {{ __typename }} "#
            )
        };
        format!("{{ {} }}", String::from_iter((2000..).take(count).map(report)))
    };
    assert_eq!(error(&reports(20)).await, "none");

    site.execute("UPDATE sales SET stock = 1000000, recorded = 1000000, retired = TRUE").await;
    assert_eq!([error(&reports(5)).await, error(&reports(20)).await], ["none", "BAD_REQUEST"]);
    assert_eq!(error("{ vouchers(first: 100) { nodes { sale { orderCounts { count } } } } }").await, "none");
}

#[tokio::test]
async fn a_variable_counts_for_each_use() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (admin, ids) = (server.admin(), json!({ "ids": vec!["1"; 50_000] }));
    let pay = |times| {
        format!(
            "mutation($ids: [ID!]!) {{ {} }}",
            aliases(times, r#"payOrders(ids: $ids, paymentReference: "a") { __typename }"#)
        )
    };
    assert_eq!(code(&admin.raw(&pay(1), ids.clone()).await), "none");
    assert!(message(&admin.raw(&pay(20), ids).await).contains("max_body_bytes"));

    let nested = "query($buyer: ID!) { vouchers { nodes { orderOf(buyerId: $buyer) { id } } } }";
    assert_eq!(code(&admin.raw(nested, json!({ "buyer": "b".repeat(1000) })).await), "none");
    assert!(message(&admin.raw(nested, json!({ "buyer": "b".repeat(200_000) })).await).contains("buyerId is longer"));
}
