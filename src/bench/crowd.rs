//! The load generator: numbered requests, each with its token.

use std::{
    collections::BTreeMap,
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use anyhow::Context;
use bytes::Bytes;
use clap::value_parser;
use futures_util::future::{select_ok, try_join_all};
use http_body_util::{BodyExt, Full, Limited};
use hyper::{Request, client::conn::http1, header};
use hyper_util::rt::TokioIo;
use indicatif::ProgressBar;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::{
    net::TcpStream,
    task::JoinSet,
    time::{Instant, sleep_until, timeout},
};

use super::figures::Latencies;
use crate::{
    domain::ids::{OrderId, random_token},
    http::{self, auth::Signer},
};

pub const NO_ANSWER: &str = "NO_ANSWER";
/// The outcome of a read that found its shop or voucher.
pub const FOUND: &str = "FOUND";
pub const ABSENT: &str = "ABSENT";
const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
const TOKEN_LIFE: Duration = Duration::from_secs(600);
const MOST_REPLY_BYTES: usize = 1 << 20;

#[derive(clap::Args, Clone, Copy, Serialize)]
pub struct Pace {
    /// Connections, each with one request at a time
    #[arg(long, default_value_t = 128, value_parser = value_parser!(u16).range(1..=20_000))]
    pub connections: u16,
    /// Requests a second, timed from when each was due [default: as fast as they are answered]
    #[arg(long, value_parser = value_parser!(u32).range(1..))]
    pub rate: Option<u32>,
}

/// Hands out the buyers' numbers, each when it is due.
pub struct Turns {
    next: AtomicU64,
    buyers: u64,
    rate: Option<u32>,
    pub began: Instant,
}

impl Turns {
    pub fn new(buyers: u64, pace: Pace) -> Self {
        Self { next: AtomicU64::new(0), buyers, rate: pace.rate, began: Instant::now() }
    }

    /// At a fixed rate a late request counts from when it was due, or a stall would hide its own cost.
    pub async fn next(&self) -> Option<(u64, Instant)> {
        let number = Some(self.next.fetch_add(1, Ordering::Relaxed)).filter(|number| *number < self.buyers)?;
        let Some(rate) = self.rate else { return Some((number, Instant::now())) };
        let due = self.began + Duration::from_secs(number) / rate;
        if due > Instant::now() {
            sleep_until(due).await;
        }
        Some((number, due))
    }
}

pub fn buy(voucher: &str, waits: bool) -> Bytes {
    buy_several(voucher, 1, waits)
}

pub fn buy_several(voucher: &str, quantity: u8, waits: bool) -> Bytes {
    let query = "mutation($id: ID!, $quantity: Int, $waits: Boolean) {
        seckill(voucherId: $id, quantity: $quantity, awaitConfirmation: $waits) { outcome order { id } }
    }";
    json!({ "query": query, "variables": { "id": voucher, "quantity": quantity, "waits": waits } }).to_string().into()
}

pub fn join_line(voucher: &str) -> Bytes {
    let query = "mutation($id: ID!) { joinLine(voucherId: $id) { outcome } }";
    json!({ "query": query, "variables": { "id": voucher } }).to_string().into()
}

pub fn read_shop(shop: &str) -> Bytes {
    let query = "query($id: ID!) { shop(id: $id) { id name address } }";
    json!({ "query": query, "variables": { "id": shop } }).to_string().into()
}

/// For a shop whose name is the time at which MySQL read it.
pub fn read_dated_shop(shop: u64) -> Bytes {
    let query = "query($id: ID!) { shop(id: $id) { id readAt: name address } }";
    json!({ "query": query, "variables": { "id": shop } }).to_string().into()
}

pub fn read_page(voucher: &str) -> Bytes {
    let query = "query($id: ID!) { serverTime voucher(id: $id) { id title sale { state remaining beginsAt } myOrder { id status } } }";
    json!({ "query": query, "variables": { "id": voucher } }).to_string().into()
}

pub enum Tokens {
    /// Each request is from a new buyer.
    Fresh(Signer),
    /// One for each request.
    Given(Vec<Arc<str>>),
}

pub struct Crowd {
    /// The connections are dealt out among them.
    pub servers: Vec<SocketAddr>,
    pub host: String,
    pub tokens: Tokens,
    /// The buyers take these in turn.
    pub bodies: Vec<Bytes>,
    pub progress: ProgressBar,
}

pub struct Heard {
    /// Outcomes and error codes, with how many heard each.
    pub outcomes: BTreeMap<String, u64>,
    /// Each accepted order, with its buyer's number.
    pub winners: Vec<(OrderId, u64)>,
    /// Each `readAt`, with the time at which it was asked for.
    pub readings: Vec<(Instant, f64)>,
    pub latencies: Latencies,
    /// A buyer's id is this, and its number. No two crowds share one.
    pub name: String,
    pub began: Instant,
    pub took: Duration,
}

impl Heard {
    pub fn count(&self, outcome: &str) -> u64 {
        self.outcomes.get(outcome).copied().unwrap_or(0)
    }
}

type Connection = http1::SendRequest<Full<Bytes>>;

impl Crowd {
    /// Opens all connections before the clock starts.
    pub async fn send(self, buyers: u64, pace: Pace) -> anyhow::Result<Heard> {
        http::raise_file_limit();
        let servers: Vec<_> = self.servers.iter().copied().cycle().take(pace.connections.into()).collect();
        let connections = try_join_all(servers.iter().copied().map(connect)).await?;

        let (turns, name) = (Turns::new(buyers, pace), format!("crowd-{}-", &random_token()[..8]));
        let (outcomes, winners, latencies) = (BTreeMap::new(), Vec::new(), Latencies::new()?);
        let heard = Heard {
            outcomes,
            winners,
            readings: Vec::new(),
            latencies,
            name: name.clone(),
            began: turns.began,
            took: Duration::ZERO,
        };
        let shared = Arc::new(Sending { crowd: self, turns, name, heard: Mutex::new(heard) });
        let mut tasks: JoinSet<_> =
            servers.into_iter().zip(connections).map(|(server, it)| shared.clone().serve(server, it)).collect();
        while let Some(ended) = tasks.join_next().await {
            ended??;
        }
        let Sending { heard, turns, .. } = Arc::into_inner(shared).context("a connection is still at work")?;
        Ok(Heard { took: turns.began.elapsed(), ..heard.into_inner() })
    }

    async fn ask(
        &self,
        connection: &mut Connection,
        buyer: &str,
        number: u64,
    ) -> anyhow::Result<(String, Option<Identified>)> {
        let authorization = match &self.tokens {
            Tokens::Fresh(signer) => format!("Bearer {}", signer.sign(buyer, &[], TOKEN_LIFE)?),
            Tokens::Given(tokens) => {
                format!("Bearer {}", tokens.get(number as usize).context("a request has no token")?)
            }
        };
        let request = Request::post("/graphql")
            .header(header::HOST, &self.host)
            .header(header::CONTENT_TYPE, "application/json")
            .header(header::AUTHORIZATION, authorization)
            .body(Full::new(self.bodies[number as usize % self.bodies.len()].clone()))?;
        connection.ready().await?;
        let (head, body) = connection.send_request(request).await?.into_parts();
        let body = Limited::new(body, MOST_REPLY_BYTES).collect().await.map_err(anyhow::Error::from_boxed)?.to_bytes();
        let reply = serde_json::from_slice::<Reply>(&body).ok().and_then(Reply::into_outcome);
        Ok(reply.unwrap_or_else(|| (format!("HTTP_{}", head.status.as_u16()), None)))
    }
}

struct Sending {
    crowd: Crowd,
    turns: Turns,
    name: String,
    heard: Mutex<Heard>,
}

impl Sending {
    async fn serve(self: Arc<Self>, server: SocketAddr, mut connection: Connection) -> anyhow::Result<()> {
        while let Some((number, due)) = self.turns.next().await {
            if connection.is_closed() {
                connection = connect(server).await?;
            }
            let buyer = format!("{}{number}", self.name);
            let answer = timeout(REQUEST_TIMEOUT, self.crowd.ask(&mut connection, &buyer, number)).await;
            let (outcome, subject) = answer.ok().and_then(Result::ok).unwrap_or_else(|| (NO_ANSWER.into(), None));
            self.crowd.progress.inc(1);
            let mut heard = self.heard.lock();
            heard.latencies.record(due.elapsed());
            if let Some(Identified { id, read_at }) = subject {
                heard.winners.extend((outcome == "ACCEPTED").then(|| (OrderId::parse(&id), number)));
                heard.readings.extend(read_at.and_then(|time| Some((due, time.parse().ok()?))));
            }
            *heard.outcomes.entry(outcome).or_default() += 1;
        }
        Ok(())
    }
}

/// A name may have an address of a family on which the server does not listen.
pub async fn first_reachable(addresses: &[SocketAddr]) -> anyhow::Result<SocketAddr> {
    anyhow::ensure!(!addresses.is_empty(), "the server's name has no address");
    let attempts = addresses.iter().map(|address| Box::pin(async { connect(*address).await.map(|_| *address) }));
    Ok(select_ok(attempts).await?.0)
}

async fn connect(server: SocketAddr) -> anyhow::Result<Connection> {
    let connecting = async {
        let socket = timeout(REQUEST_TIMEOUT, TcpStream::connect(server)).await??;
        socket.set_nodelay(true)?;
        let (connection, driver) = http1::handshake(TokioIo::new(socket)).await?;
        tokio::spawn(driver);
        anyhow::Ok(connection)
    };
    connecting.await.with_context(|| format!("cannot reach a server at {server}"))
}

#[derive(Deserialize)]
struct Reply {
    data: Option<Data>,
    #[serde(default)]
    errors: Vec<serde_json::Value>,
}

#[derive(Deserialize)]
struct Data {
    #[serde(alias = "joinLine")]
    seckill: Option<Seckill>,
    #[serde(alias = "voucher")]
    shop: Option<Identified>,
}

#[derive(Deserialize)]
struct Seckill {
    outcome: String,
    order: Option<Identified>,
}

#[derive(Deserialize)]
struct Identified {
    id: String,
    #[serde(rename = "readAt")]
    read_at: Option<String>,
}

impl Reply {
    /// With the order or the shop.
    fn into_outcome(self) -> Option<(String, Option<Identified>)> {
        match self.data {
            Some(Data { seckill: Some(Seckill { outcome, order }), .. }) => Some((outcome, order)),
            Some(Data { shop: Some(shop), .. }) => Some((FOUND.into(), Some(shop))),
            Some(_) if self.errors.is_empty() => Some((ABSENT.into(), None)),
            _ => Some((self.errors.first()?["extensions"]["code"].as_str()?.into(), None)),
        }
    }
}
