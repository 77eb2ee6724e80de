//! A link is one client of fred, the Redis library. This file configures links, and makes a new one when one goes bad.

use std::{
    path::Path,
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Context;
use fred::{
    prelude::*,
    types::{
        ClusterHash, ConnectHandle, CustomCommand,
        config::{ClusterDiscoveryPolicy, Server, UnresponsiveConfig},
    },
};
use futures_util::FutureExt;
use parking_lot::Mutex;
use rand::seq::SliceRandom;

use super::{script::Args, sentinel::PrimaryWatch, tls};
use crate::domain::error::{Error, Result, within};

/// How long a command may take. After a timeout, nobody knows whether it ran.
pub const COMMAND_TIMEOUT: Duration = Duration::from_secs(2);
/// How long connecting may take. It leaves time to try a node that does not answer, and then another.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(6);

/// Where Redis is and how to log in. All of a process's links share it.
pub struct Origin {
    config: Config,
    /// A cluster's primaries as last seen, since the node in the URL may be the one that fails.
    primaries: Mutex<Vec<Server>>,
    sentinel: Option<PrimaryWatch>,
}

pub struct Link {
    pub client: Client,
    origin: Arc<Origin>,
    /// fred's task that drives the connection. It is aborted when the link is dropped.
    router: ConnectHandle,
    made: Instant,
}

impl Origin {
    pub fn new(url: &str, ca_file: Option<&Path>) -> anyhow::Result<Arc<Self>> {
        let mut config = Config::from_url(url).context("redis_url is not a Redis URL")?;
        match config.tls {
            Some(_) => config.tls = Some(tls::connector(ca_file, &config.server.hosts())?.into()),
            None => anyhow::ensure!(ca_file.is_none(), "redis_ca_file needs a redis_url that begins with rediss"),
        }
        Ok(Arc::new(Self { sentinel: PrimaryWatch::start(&config), config, primaries: Mutex::default() }))
    }

    /// An origin for one fixed server, such as a Sentinel itself.
    pub(super) fn plain(config: Config) -> Arc<Self> {
        Arc::new(Self { config, sentinel: None, primaries: Mutex::default() })
    }

    pub fn database(&self) -> u8 {
        self.config.database.unwrap_or(0)
    }

    pub fn is_cluster(&self) -> bool {
        self.config.server.is_clustered()
    }

    pub fn hosts(&self) -> String {
        self.config.server.hosts().iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
    }

    /// `burst` is how many published messages may wait to be read.
    pub async fn connect(self: &Arc<Self>, burst: usize) -> Result<Link> {
        let client = self.client(true, burst);
        let mut connected = pin!(client.wait_for_connect());
        // The future listens only from its first poll. Poll it before connecting, or it can miss the connection.
        connected.as_mut().now_or_never();
        let link = self.link(client.clone());
        within(CONNECT_TIMEOUT, "Redis", async { connected.await.map_err(unavailable) }).await?;
        link.note_primaries();
        Ok(link)
    }

    fn link(self: &Arc<Self>, client: Client) -> Link {
        Link { router: client.connect(), client, origin: self.clone(), made: Instant::now() }
    }

    fn client(&self, fail_fast: bool, burst: usize) -> Client {
        let mut config = Config { fail_fast, ..self.config.clone() };
        match &mut config.server {
            ServerConfig::Clustered { hosts, policy } => {
                hosts.extend_from_slice(&self.primaries.lock());
                *policy = ClusterDiscoveryPolicy::UseCache;
            }
            // fred never gets past a frozen Sentinel at the head of the list.
            ServerConfig::Sentinel { hosts, .. } => hosts.shuffle(&mut rand::rng()),
            _ => {}
        }
        let performance = PerformanceConfig {
            default_command_timeout: COMMAND_TIMEOUT,
            broadcast_channel_capacity: burst,
            ..Default::default()
        };
        let connection = ConnectionConfig {
            connection_timeout: COMMAND_TIMEOUT,
            internal_command_timeout: COMMAND_TIMEOUT,
            tcp: TcpConfig { nodelay: Some(true), ..Default::default() },
            unresponsive: UnresponsiveConfig { max_timeout: Some(COMMAND_TIMEOUT), interval: COMMAND_TIMEOUT / 2 },
            // Follow no redirections. To follow ASK, fred takes whichever reply comes next as the reply to its ASKING,
            // and so can hand one command another's answer. It still learns the new slots from MOVED.
            max_redirections: 0,
            ..Default::default()
        };
        let policy = ReconnectPolicy::new_exponential(0, 25, 500, 2);
        Client::new(config, Some(performance), Some(connection), Some(policy))
    }
}

impl Link {
    /// The `burst` of a link that subscribes to nothing.
    pub const FEW_MESSAGES: usize = 32;

    /// Runs a command on the node that holds `key`.
    pub async fn command<T: FromValue>(&self, name: &'static str, key: &str, args: Args) -> FredResult<T> {
        let slot = ClusterHash::Custom(fred::util::redis_keyslot(key.as_bytes()));
        self.client.custom(CustomCommand::new_static(name, slot, false), args).await
    }

    /// Whether Sentinel now names another primary. The old one may take writes for a while yet.
    pub fn is_deposed(&self) -> bool {
        let named = self.origin.sentinel.as_ref().and_then(PrimaryWatch::primary);
        named.is_some_and(|named| self.client.sentinel_primary().is_some_and(|ours| ours != named))
    }

    /// Makes a replacement, which connects in the background. `None` if this link is too young to be given up.
    pub fn successor(&self) -> Option<Self> {
        let age = self.made.elapsed();
        (age > if self.client.is_connected() { COMMAND_TIMEOUT / 4 } else { CONNECT_TIMEOUT }).then(|| {
            self.note_primaries();
            self.origin.link(self.origin.client(false, Self::FEW_MESSAGES))
        })
    }

    fn note_primaries(&self) {
        if let Some(cluster) = self.client.cached_cluster_state() {
            *self.origin.primaries.lock() = cluster.unique_primary_nodes();
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.router.abort();
    }
}

pub fn unavailable(error: fred::error::Error) -> Error {
    Error::unavailable("Redis", error)
}
