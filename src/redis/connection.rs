//! A connection to Redis on which every call has a timeout, and which replaces its client after a failover.

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::Context;
use fred::prelude::*;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep, timeout},
};
use tokio_util::task::TaskTracker;

use super::{
    keys::Keys,
    link::{COMMAND_TIMEOUT, Link, Origin, unavailable},
    script::{Args, Script},
};
use crate::domain::error::{Error, Result, within};

/// The most calls in flight, which bounds the buffer of fred, the Redis client. fred's own limit is not used, since it
/// could refuse fred's own request to reconnect.
const MOST_IN_FLIGHT: usize = 8192;
/// How long a call waits for a cluster to finish moving its slot, and how often it asks.
const LONGEST_WAIT_FOR_SLOT: Duration = Duration::from_millis(1500);
const MOVE_PAUSE: Duration = Duration::from_millis(20);

/// A handle on one multiplexed connection. Clones share it.
#[derive(Clone)]
pub struct Redis(Arc<Connection>);

struct Connection {
    origin: Arc<Origin>,
    link: Mutex<Arc<Link>>,
    keys: Keys,
    /// One permit for each call in flight.
    turns: Semaphore,
    /// The tasks that renew and release this connection's locks.
    lock_renewals: TaskTracker,
}

impl Redis {
    pub async fn connect(url: &str, ca_file: Option<&Path>, prefix: &str) -> anyhow::Result<Self> {
        let origin = Origin::new(url, ca_file)?;
        let keys = Keys::new(prefix, origin.database());
        Self::open(origin.clone(), keys).await.with_context(|| format!("cannot reach Redis at {}", origin.hosts()))
    }

    /// Another connection, for a blocking read that would hold up everything behind it.
    pub fn dedicated(&self) -> BoxFuture<'static, Result<Self>> {
        Box::pin(Self::open(self.0.origin.clone(), self.0.keys.clone()))
    }

    async fn open(origin: Arc<Origin>, keys: Keys) -> Result<Self> {
        let link = Mutex::new(Arc::new(origin.connect(Link::FEW_MESSAGES).await?));
        let turns = Semaphore::new(MOST_IN_FLIGHT);
        Ok(Self(Arc::new(Connection { origin, link, keys, turns, lock_renewals: TaskTracker::new() })))
    }

    pub fn keys(&self) -> &Keys {
        &self.0.keys
    }

    pub(super) fn origin(&self) -> &Arc<Origin> {
        &self.0.origin
    }

    pub(super) fn lock_renewals(&self) -> &TaskTracker {
        &self.0.lock_renewals
    }

    /// Gives dropped locks a moment to free their keys, so that no successor waits them out.
    pub async fn close(&self) {
        self.0.lock_renewals.close();
        timeout(COMMAND_TIMEOUT / 4, self.0.lock_renewals.wait()).await.ok();
    }

    /// Runs a command on the node that holds `key`.
    pub async fn command<T: FromValue>(&self, name: &'static str, key: &str, args: Args) -> Result<T> {
        self.send_command(name, key, &args).await?.convert().map_err(unavailable)
    }

    pub async fn eval<T: FromValue>(&self, script: &Script, keys: &[String], args: Args) -> Result<T> {
        self.send_script(script, keys, &args).await?.convert().map_err(unavailable)
    }

    // fred's futures are large and of deeply nested types. The next two functions box them and are not generic, so that
    // they are compiled once, and the compiler need not prove them `Send` again inside every caller.
    fn send_command<'a>(&'a self, name: &'static str, key: &'a str, args: &'a Args) -> BoxFuture<'a, Result<Value>> {
        Box::pin(self.call(move |link| async move { link.command(name, key, args.clone()).await }))
    }

    fn send_script<'a>(
        &'a self,
        script: &'a Script,
        keys: &'a [String],
        args: &'a Args,
    ) -> BoxFuture<'a, Result<Value>> {
        Box::pin(self.call(move |link| async move {
            match link.client.evalsha(script.sha.as_str(), keys.to_vec(), args.clone()).await {
                // Not `evalsha_with_reload`, which stalls every node of a cluster.
                Err(error) if error.details().starts_with("NOSCRIPT") => {
                    link.client.eval(script.source, keys.to_vec(), args.clone()).await
                }
                other => other,
            }
        }))
    }

    async fn call<F: Future<Output = FredResult<Value>>>(&self, command: impl Fn(Arc<Link>) -> F) -> Result<Value> {
        let turn =
            within(COMMAND_TIMEOUT / 4, "Redis", async { self.0.turns.acquire().await.map_err(Error::internal) });
        let _turn = turn.await?;
        let began = Instant::now();
        loop {
            let mut link = self.0.link.lock().clone();
            if link.is_deposed() {
                link = self.replace(&link);
            }
            let error = match command(link.clone()).await {
                Ok(value) => return Ok(value),
                Err(error) => error,
            };
            if *error.kind() == ErrorKind::Timeout {
                self.replace(&link);
            }
            if !is_moving(&error) || began.elapsed() > LONGEST_WAIT_FOR_SLOT {
                return Err(if is_script_fault(&error) { Error::internal(error) } else { unavailable(error) });
            }
            sleep(MOVE_PAUSE).await;
        }
    }

    /// Replaces a link that has timed out or whose server is not the primary, and gives the link to use.
    ///
    /// fred cannot be left to reconnect: steady traffic hides a frozen server from it, and it keeps every command of an
    /// outage in memory. A new client asks Sentinel or the cluster who has taken over. The old one is dropped when its
    /// last call ends.
    fn replace(&self, bad: &Arc<Link>) -> Arc<Link> {
        let mut current = self.0.link.lock();
        if Arc::ptr_eq(&current, bad)
            && let Some(successor) = bad.successor()
        {
            *current = Arc::new(successor);
        }
        current.clone()
    }
}

/// Whether the cluster has refused the command without running it, because its slot has moved or is moving. A script
/// whose keys do not all exist runs on neither node until the move has ended.
fn is_moving(error: &fred::error::Error) -> bool {
    ["TRYAGAIN", "Too many redirections"].iter().any(|start| error.details().starts_with(start))
}

/// Whether a script has met a bug, or data that it cannot read, which no retry will mend. Redis also names the script's
/// line when it refuses a write, but then under a code of its own, such as OOM or READONLY.
fn is_script_fault(error: &fred::error::Error) -> bool {
    let details = error.details();
    let is_generic = details.starts_with("ERR ") || details.starts_with("WRONGTYPE ");
    is_generic && details.contains("user_script") && !details.contains("cluster")
}
