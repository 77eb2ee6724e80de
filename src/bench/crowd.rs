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
use futures_util::future::try_join_all;
use http_body_util::{BodyExt, Full, Limited};
use hyper::{Request, header};
use indicatif::ProgressBar;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep_until, timeout},
};

use super::{
    figures::Latencies,
    requests::{self, Identified},
    target::{Connection, Target},
};
use crate::{
    domain::ids::{OrderId, random_token},
    http::{self, auth::Signer},
};

const NO_ANSWER: &str = "NO_ANSWER";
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

    /// The next number, and the time from which its latency counts. At a fixed rate a late request
    /// counts from when it was due, or a stall would hide its own cost.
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

/// Where each request gets its token.
pub enum Tokens {
    /// Each request is from a new buyer, who has these roles.
    Fresh(Signer, Vec<String>),
    /// One for each request.
    Given(Vec<Arc<str>>),
}

/// Many clients, and what they send.
pub struct Crowd {
    pub target: Target,
    pub tokens: Tokens,
    /// The buyers take these in turn.
    pub bodies: Vec<Bytes>,
    pub progress: ProgressBar,
}

/// What a crowd was answered.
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

impl Crowd {
    /// Opens all connections before the clock starts.
    pub async fn send(self, buyers: u64, pace: Pace) -> anyhow::Result<Heard> {
        http::raise_file_limit();
        let servers: Vec<_> = self.target.addresses.iter().copied().cycle().take(pace.connections.into()).collect();
        let connections = try_join_all(servers.iter().map(|server| self.target.connect(*server))).await?;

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
            Tokens::Fresh(signer, roles) => format!("Bearer {}", signer.sign(buyer, roles, TOKEN_LIFE)?),
            Tokens::Given(tokens) => {
                format!("Bearer {}", tokens.get(number as usize).context("a request has no token")?)
            }
        };
        let request = Request::post(&self.target.path)
            .header(header::HOST, &self.target.host)
            .header(header::CONTENT_TYPE, "application/json")
            .header(header::AUTHORIZATION, authorization)
            .body(Full::new(self.bodies[number as usize % self.bodies.len()].clone()))?;
        connection.ready().await?;
        let (head, body) = connection.send_request(request).await?.into_parts();
        let body = Limited::new(body, MOST_REPLY_BYTES).collect().await.map_err(anyhow::Error::from_boxed)?.to_bytes();
        Ok(requests::outcome_of(&body).unwrap_or_else(|| (format!("HTTP_{}", head.status.as_u16()), None)))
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
                connection = self.crowd.target.connect(server).await?;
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
