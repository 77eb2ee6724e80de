//! The graphql-transport-ws protocol itself.

use crate::support::{socket::Socket, *};

const WATCH: &str = "subscription { saleUpdated(voucherId: 1) { stock } }";

fn subscribe(id: &str) -> String {
    json!({ "type": "subscribe", "id": id, "payload": { "query": WATCH } }).to_string()
}

#[tokio::test]
async fn a_breach_of_the_protocol_closes_with_its_code() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    server.admin().open_sale(1).await;
    let (init, long_id) = (r#"{"type":"connection_init"}"#, subscribe(&"🌮".repeat(100)));
    for (messages, closed) in [
        (&[&*subscribe("1")][..], 4401),
        (&[init, init], 4429),
        (&[init, &long_id, &long_id], 4409),
        (&["not JSON"], 4400),
        (&[r#"{"type":"connection_init","payload":"text"}"#], 4400),
        (&[init, r#"{"type":"shout"}"#], 4400),
        (&[init, r#"{"type":"connection_terminate"}"#], 4400),
        (&[init, r#"{"type":"next","id":"1","payload":{}}"#], 4400),
        (&[init, &subscribe("")], 4400),
        (&[init, &subscribe("1").replace("subscribe", "start")], 4400),
        (&[init, r#"{"type":"subscribe","id":1,"payload":{"query":"{a}"}}"#], 4400),
        (&[init, r#"{"type":"subscribe","id":"1","payload":{"query":"{a}","variables":[]}}"#], 4400),
    ] {
        let (mut socket, mut last) = (Socket::connect(&server.anonymous()).await, Value::Null);
        for message in messages {
            socket.send(message).await;
        }
        until("it closes", async || {
            last = socket.next().await;
            last.get("closed").is_some()
        })
        .await;
        assert_eq!(last["closed"], closed, "{messages:?}");
    }
}

#[tokio::test]
async fn nothing_follows_the_end_of_an_operation_and_its_id_is_free_again() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    server.admin().open_sale(1).await;
    let mut socket = Socket::watching(&server.anonymous(), "subscription { colour }").await;
    let refusal = socket.next().await;
    assert_eq!(
        [&refusal["type"], &refusal["id"], &refusal["payload"][0]["extensions"]["code"]],
        ["error", "1", "BAD_REQUEST"]
    );

    for _ in 0..2 {
        socket.send(json!({ "type": "ping" })).await;
        assert_eq!(socket.next().await, json!({ "type": "pong" }));
        socket.send(subscribe("1")).await;
        assert_eq!(socket.event().await["stock"], 1);
        socket.send(json!({ "type": "complete", "id": "1" })).await;
        socket.send(json!({ "type": "complete", "id": "never used" })).await;
    }
    for _ in 0..2 {
        socket.subscribe("1", "{ __typename }").await;
        assert_eq!(
            [socket.event().await, socket.next().await],
            [json!("Query"), json!({ "type": "complete", "id": "1" })]
        );
    }
}

#[tokio::test]
async fn the_older_protocol_is_refused_with_the_remedy() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let mut request = server.http.get(server.url("/graphql")).header("sec-websocket-protocol", "graphql-ws");
    for (name, value) in [
        ("connection", "upgrade"),
        ("upgrade", "websocket"),
        ("sec-websocket-version", "13"),
        ("sec-websocket-key", "AAAAAAAAAAAAAAAAAAAAAA=="),
    ] {
        request = request.header(name, value);
    }
    let response = request.send().await.unwrap();
    assert_eq!(response.status(), 400);
    assert!(response.text().await.unwrap().contains("graphql-transport-ws"));
}

#[tokio::test]
async fn a_winner_who_waits_is_answered_before_sigterm_closes_the_socket() {
    let site = Site::new().await;
    let (_, mysql) = site.proxies().await;
    let server = site.serve(&[("database_url", &mysql.url)]).await;
    server.admin().open_sale(1).await;
    mysql.trap("INSERT INTO `orders`", proxy::Trap::HoldReply);
    let mut socket =
        Socket::watching(&server.buyer("ann"), "mutation { seckill(voucherId: 1) { order { status } } }").await;
    mysql.until_held().await;
    server.process.signal(rustix::process::Signal::TERM);
    until("it hears the signal", async || server.log().contains("stopping")).await;
    mysql.release();
    assert_eq!(socket.next().await["payload"]["data"]["seckill"]["order"]["status"], "CONFIRMED");
    assert_eq!(socket.next().await["type"], "complete");
    assert_eq!(socket.next().await, json!({ "closed": 1001 }));
}
