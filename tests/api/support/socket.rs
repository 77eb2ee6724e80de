//! A graphql-transport-ws client.

use futures_util::{SinkExt, StreamExt};
use tokio::net::TcpStream;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async,
    tungstenite::{Message, client::IntoClientRequest},
};

use super::{Client, PATIENCE, Value, json};

pub struct Socket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Socket {
    /// Connects, and says nothing yet.
    pub async fn connect(client: &Client) -> Self {
        let mut request = client.url.replace("http:", "ws:").into_client_request().unwrap();
        request.headers_mut().insert("sec-websocket-protocol", "graphql-transport-ws".parse().unwrap());
        Self(connect_async(request).await.unwrap().0)
    }

    /// Connects and introduces the caller. The server's answer is still to be read.
    pub async fn greet(client: &Client) -> Self {
        let mut socket = Self::connect(client).await;
        let payload = json!({ "Authorization": client.token.as_ref().map(|token| format!("Bearer {token}")) });
        socket.send(json!({ "type": "connection_init", "payload": payload })).await;
        socket
    }

    pub async fn open(client: &Client) -> Self {
        let mut socket = Self::greet(client).await;
        assert_eq!(socket.next().await["type"], "connection_ack");
        socket
    }

    pub async fn watching(client: &Client, query: &str) -> Self {
        let mut socket = Self::open(client).await;
        socket.subscribe("1", query).await;
        socket
    }

    pub async fn send(&mut self, message: impl ToString) {
        self.0.send(Message::text(message.to_string())).await.ok();
    }

    pub async fn subscribe(&mut self, id: &str, query: &str) {
        self.send(json!({ "type": "subscribe", "id": id, "payload": { "query": query } })).await;
    }

    /// Sends them in one write, as no honest client would.
    pub async fn flood(&mut self, count: usize, query: &str) {
        for id in 0..count {
            let message = json!({ "type": "subscribe", "id": id.to_string(), "payload": { "query": query } });
            self.0.feed(Message::text(message.to_string())).await.unwrap();
        }
        self.0.flush().await.unwrap();
    }

    /// The next message, or `{"closed": code}`.
    pub async fn next(&mut self) -> Value {
        loop {
            match tokio::time::timeout(PATIENCE, self.0.next()).await.expect("no message came") {
                Some(Ok(Message::Text(text))) => return serde_json::from_str(&text).unwrap(),
                Some(Ok(Message::Close(frame))) => return json!({ "closed": frame.map(|frame| u16::from(frame.code)) }),
                Some(Ok(_)) => {}
                _ => return json!({ "closed": null }),
            }
        }
    }

    /// The next result, or a refusal as HTTP would give it.
    pub async fn reply(&mut self) -> Value {
        let mut message = self.next().await;
        match message["type"].as_str() {
            Some("next") => message["payload"].take(),
            Some("error") => json!({ "errors": message["payload"] }),
            _ => panic!("not a reply: {message}"),
        }
    }

    /// The value of the next result's one root field.
    pub async fn event(&mut self) -> Value {
        let message = self.next().await;
        let data = message["payload"]["data"].as_object().unwrap_or_else(|| panic!("not a result: {message}"));
        data.values().next().unwrap().clone()
    }

    /// Skips events until one whose `field` has this value.
    pub async fn event_with(&mut self, field: &str, value: impl Into<Value>) -> Value {
        let value = value.into();
        loop {
            let event = self.event().await;
            if event[field] == value {
                return event;
            }
        }
    }
}
