//! A merchant's endpoint for webhooks, which checks every signature.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use futures_util::{StreamExt, stream};
use hmac::{Hmac, KeyInit, Mac};
use poem::{Body, Request, Response, endpoint::make, http::StatusCode, listener::TcpAcceptor};
use sha2::Sha256;
use tokio_util::task::AbortOnDropHandle;

use super::{Value, until};

const KEY: [u8; 32] = [7; 32];

#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    Status(u16),
    /// With a Retry-After.
    Later(u16, &'static str),
    Never,
    /// 200, with a body that does not end.
    Endless,
}

type Policy = Box<dyn Fn(&Value) -> Answer + Send>;

struct State {
    policy: Policy,
    /// Each request's id, body and answer.
    requests: Vec<(String, Value, Answer)>,
    /// Each request that hangs holds it.
    hanging: Arc<()>,
    was_passed: bool,
}

pub struct Receiver {
    pub url: String,
    /// A key that is being retired, and the one that the receiver knows.
    pub secrets: String,
    state: Arc<Mutex<State>>,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

impl Receiver {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hook/private-path", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State {
            policy: Box::new(|_| Answer::Status(204)),
            requests: Vec::new(),
            hanging: Arc::default(),
            was_passed: false,
        }));
        let shared = state.clone();
        let server = poem::Server::new_with_acceptor(TcpAcceptor::from_tokio(listener).unwrap());
        let server = tokio::spawn(server.run(make(move |request| receive(request, shared.clone()))));
        let secrets = format!("whsec_{}, whsec_{}", BASE64_STANDARD.encode([1; 24]), BASE64_STANDARD.encode(KEY));
        Self { url, secrets, state, _server: AbortOnDropHandle::new(server) }
    }

    pub fn settings<'a>(&'a self, more: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
        [&[("webhook_url", &*self.url), ("webhook_secret", &self.secrets)], more].concat()
    }

    pub fn answer(&self, policy: impl Fn(&Value) -> Answer + Send + 'static) {
        self.state.lock().unwrap().policy = Box::new(policy);
    }

    /// Whether it has taken an event while a request for another was hanging.
    pub fn was_passed_while_hanging(&self) -> bool {
        self.state.lock().unwrap().was_passed
    }

    pub fn requests(&self) -> usize {
        self.state.lock().unwrap().requests.len()
    }

    /// How many ids it has been sent, whatever it answered.
    pub fn ids(&self) -> usize {
        BTreeSet::from_iter(self.state.lock().unwrap().requests.iter().map(|(id, ..)| id)).len()
    }

    /// Each order's id with each status that it has been sent, whatever it answered.
    pub fn changes(&self) -> BTreeSet<(String, String)> {
        let change = |data: &Value| (super::text(&data["id"]), super::text(&data["status"]));
        self.state.lock().unwrap().requests.iter().map(|(_, event, _)| change(&event["data"])).collect()
    }

    /// The events that it has taken, once each. An id must always come with the same body, and a body with the same id.
    pub fn taken(&self) -> Vec<Value> {
        let (state, mut by_id, mut by_body) = (self.state.lock().unwrap(), BTreeMap::new(), BTreeMap::new());
        for (id, body, _) in
            state.requests.iter().filter(|it| matches!(it.2, Answer::Status(200..300) | Answer::Endless))
        {
            assert_eq!(*by_id.entry(id).or_insert(body), body);
            assert_eq!(*by_body.entry(body.to_string()).or_insert(id), id);
        }
        let mut events = Vec::from_iter(by_id.into_values().cloned());
        events.sort_by_cached_key(|event| {
            super::text(&event["timestamp"]).parse::<chrono::DateTime<chrono::Utc>>().unwrap()
        });
        events
    }

    pub async fn until_taken(&self, events: usize) -> Vec<Value> {
        until(&format!("{events} events are taken"), async || {
            self.requests() >= events && self.taken().len() >= events
        })
        .await;
        self.taken()
    }
}

async fn receive(mut request: Request, state: Arc<Mutex<State>>) -> Response {
    let Ok(body) = request.take_body().into_string().await else { return StatusCode::BAD_REQUEST.into() };
    let [id, timestamp, signatures] =
        ["id", "timestamp", "signature"].map(|it| request.header(format!("webhook-{it}")).unwrap());
    let signature =
        Hmac::<Sha256>::new_from_slice(&KEY).unwrap().chain_update(format!("{id}.{timestamp}.{body}")).finalize();
    assert!(signatures.ends_with(&format!(" v1,{}", BASE64_STANDARD.encode(signature.into_bytes()))));

    let (event, is_redirected) = (serde_json::from_str(&body).unwrap(), request.uri().path() == "/moved");
    let (answer, _hanging) = {
        let state = &mut *state.lock().unwrap();
        let answer = if is_redirected { Answer::Status(200) } else { (state.policy)(&event) };
        state.requests.push((id.into(), event, answer));
        state.was_passed |= answer == Answer::Status(200) && Arc::strong_count(&state.hanging) > 1;
        (answer, (answer == Answer::Never).then(|| state.hanging.clone()))
    };
    match answer {
        Answer::Status(status) => {
            Response::builder().status(StatusCode::from_u16(status).unwrap()).header("location", "/moved").finish()
        }
        Answer::Later(status, pause) => {
            Response::builder().status(StatusCode::from_u16(status).unwrap()).header("retry-after", pause).finish()
        }
        Answer::Never => std::future::pending().await,
        Answer::Endless => Body::from_bytes_stream(stream::repeat(vec![0; 4096]).map(std::io::Result::Ok)).into(),
    }
}
