//! A connection to Redis on which every call ends in time.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::Context;
use fred::{
    prelude::*,
    types::{
        ClusterHash, ConnectHandle, CustomCommand,
        config::{TlsConnector, UnresponsiveConfig},
    },
};
use rustls::{
    crypto::CryptoProvider,
    pki_types::{CertificateDer, pem::PemObject},
};
use tokio::{sync::Semaphore, time::timeout};
use tokio_util::task::TaskTracker;

use super::{
    keys::Keys,
    script::{Args, Script},
};
use crate::domain::error::{Error, Result, within};

/// Past this, a command's outcome is unknown.
const TIMEOUT: Duration = Duration::from_secs(2);
/// Bounds fred's buffer. Its own limit could refuse its own request to reconnect.
const MOST_IN_FLIGHT: usize = 8192;

#[derive(Clone)]
pub struct Redis(Arc<Connection>);

struct Connection {
    client: Client,
    router: ConnectHandle,
    builder: Builder,
    keys: Keys,
    turns: Semaphore,
    reconnecting: AtomicBool,
    lease_keepers: TaskTracker,
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.router.abort();
    }
}

impl Redis {
    pub async fn connect(url: &str, ca_file: Option<&Path>, prefix: &str) -> anyhow::Result<Self> {
        let mut config = Config::from_url(url).context("redis_url is not a Redis URL")?;
        if let Some(ca_file) = ca_file {
            anyhow::ensure!(config.tls.is_some(), "redis_ca_file needs a redis_url that begins with rediss");
            config.tls = Some(trusting(ca_file).context("cannot read redis_ca_file")?.into());
        }
        let hosts: Vec<_> = config.server.hosts().iter().map(ToString::to_string).collect();
        let keys = Keys::new(prefix, config.database.unwrap_or(0));
        let mut builder = Builder::from_config(config);
        builder
            .set_policy(ReconnectPolicy::new_exponential(0, 25, 500, 2))
            .with_performance_config(|config| {
                config.default_command_timeout = TIMEOUT;
            })
            .with_connection_config(|config| {
                config.connection_timeout = TIMEOUT;
                config.internal_command_timeout = TIMEOUT;
                config.tcp.nodelay = Some(true);
                config.unresponsive = UnresponsiveConfig { max_timeout: Some(TIMEOUT), interval: TIMEOUT / 2 };
            });
        Self::open(builder, keys).await.with_context(|| format!("cannot reach Redis at {}", hosts.join(", ")))
    }

    /// Another connection, for a blocking read that would hold up everything behind it.
    pub async fn dedicated(&self) -> Result<Self> {
        Box::pin(Self::open(self.0.builder.clone(), self.0.keys.clone())).await
    }

    /// Another connection, with room for bursts of published messages.
    pub(super) async fn for_subscriptions(&self) -> Result<Self> {
        let mut builder = self.0.builder.clone();
        builder.with_performance_config(|config| config.broadcast_channel_capacity = 4096);
        Box::pin(Self::open(builder, self.0.keys.clone())).await
    }

    async fn open(builder: Builder, keys: Keys) -> Result<Self> {
        let client = builder.build().map_err(Error::internal)?;
        let connection = Connection {
            router: client.connect(),
            client,
            builder,
            keys,
            turns: Semaphore::new(MOST_IN_FLIGHT),
            reconnecting: AtomicBool::new(false),
            lease_keepers: TaskTracker::new(),
        };
        within(TIMEOUT * 3, "Redis", async { connection.client.wait_for_connect().await.map_err(unavailable) }).await?;
        Ok(Self(Arc::new(connection)))
    }

    pub fn keys(&self) -> &Keys {
        &self.0.keys
    }

    pub(super) fn client(&self) -> &Client {
        &self.0.client
    }

    pub(super) fn lease_keepers(&self) -> &TaskTracker {
        &self.0.lease_keepers
    }

    /// Gives dropped leases a moment to free their locks, so that no successor waits them out.
    pub async fn close(&self) {
        self.0.lease_keepers.close();
        timeout(TIMEOUT / 4, self.0.lease_keepers.wait()).await.ok();
    }

    /// Runs a command on the node that holds `key`.
    pub async fn command<T: FromValue>(&self, name: &'static str, key: &str, args: Args) -> Result<T> {
        let slot = ClusterHash::Custom(fred::util::redis_keyslot(key.as_bytes()));
        self.call(self.0.client.custom(CustomCommand::new_static(name, slot, false), args)).await
    }

    pub async fn eval<T: FromValue>(&self, script: &Script, keys: &[String], args: Args) -> Result<T> {
        let client = &self.0.client;
        self.call(async {
            match client.evalsha(script.sha.as_str(), keys.to_vec(), args.clone()).await {
                // Not `evalsha_with_reload`, which stalls every node of a cluster.
                Err(error) if error.details().starts_with("NOSCRIPT") => {
                    client.eval(script.source, keys.to_vec(), args).await
                }
                other => other,
            }
        })
        .await
    }

    /// fred's futures take kilobytes each, so they are boxed rather than built into every caller's.
    pub(super) fn call<T>(&self, command: impl Future<Output = FredResult<T>>) -> impl Future<Output = Result<T>> {
        self.call_in_turn(Box::pin(command))
    }

    async fn call_in_turn<T>(&self, command: impl Future<Output = FredResult<T>>) -> Result<T> {
        let turn = within(TIMEOUT / 4, "Redis", async { self.0.turns.acquire().await.map_err(Error::internal) });
        let _turn = turn.await?;
        command.await.map_err(|error| {
            if *error.kind() == ErrorKind::Timeout {
                self.reconnect();
            }
            unavailable(error)
        })
    }

    /// Steady traffic hides a frozen server from fred, and only a new connection asks Sentinel or
    /// the cluster who has taken over.
    fn reconnect(&self) {
        if self.0.client.is_connected() && !self.0.reconnecting.swap(true, Ordering::SeqCst) {
            let connection = self.0.clone();
            tokio::spawn(async move {
                timeout(TIMEOUT, connection.client.force_reconnection()).await.ok();
                tokio::time::sleep(TIMEOUT).await;
                connection.reconnecting.store(false, Ordering::SeqCst);
            });
        }
    }
}

fn unavailable(error: fred::error::Error) -> Error {
    Error::unavailable("Redis", error)
}

fn trusting(ca_file: &Path) -> anyhow::Result<TlsConnector> {
    let mut roots = rustls::RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(ca_file)? {
        roots.add(certificate?)?;
    }
    anyhow::ensure!(!roots.is_empty(), "it holds no certificate");
    let tls = rustls::ClientConfig::builder_with_provider(
        CryptoProvider::get_default().context("TLS is not set up")?.clone(),
    );
    Ok(tls.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth().into())
}
