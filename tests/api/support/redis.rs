//! Redis servers of a test's own, for the faults that would disturb other tests.

use std::ops::{Deref, DerefMut};

use flashgate::local::{LocalRedis, Process, free_port};
use fred::{
    prelude::{Builder, ClientLike, Config, Error, ErrorKind, FredResult, FromValue},
    types::{ClusterHash, CustomCommand},
};
use tempfile::TempDir;
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use super::{PATIENCE, until};

pub async fn command<T: FromValue>(url: &str, words: &[&str]) -> FredResult<T> {
    let client = Builder::from_config(Config::from_url(url)?).build()?;
    let exchange = async {
        let _router = AbortOnDropHandle::new(client.init().await?);
        client.custom(CustomCommand::new(words[0], ClusterHash::FirstKey, false), words[1..].to_vec()).await
    };
    timeout(PATIENCE / 4, exchange).await.unwrap_or_else(|_| Err(Error::new(ErrorKind::Timeout, "no answer")))
}

pub struct Node(LocalRedis, #[expect(dead_code, reason = "removed on drop")] TempDir);

impl Node {
    pub async fn start(options: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let options = [&["--repl-diskless-sync-delay", "0"], options].concat();
        Self(LocalRedis::start(folder.path(), &options).await.unwrap(), folder)
    }

    pub async fn ask<T: FromValue>(&self, words: &[&str]) -> T {
        command(&self.url(), words).await.unwrap_or_else(|error| panic!("{words:?}: {error}"))
    }

    /// How often it has been sent a command. Redis leaves out one that it has never had, so first wait for a count above 0.
    pub async fn calls(&self, command: &str) -> u64 {
        let stats: String = self.ask(&["INFO", "commandstats"]).await;
        let count = stats.split(&format!("cmdstat_{command}:calls=")).nth(1).unwrap_or("0");
        count.split(',').next().unwrap().parse().unwrap()
    }

    /// Waits until the reply to a command holds `text`. A promotion cuts connections on the way.
    pub async fn until_says(&self, words: &[&str], text: &str) {
        let says = async || command::<String>(&self.url(), words).await.is_ok_and(|reply| reply.contains(text));
        until(&format!("{words:?} says {text}"), says).await;
    }

    pub async fn follow(&self, primary: &Self) {
        self.ask::<()>(&["REPLICAOF", "127.0.0.1", &primary.port.to_string()]).await;
        self.until_in_step().await;
    }

    pub async fn until_in_step(&self) {
        self.until_says(&["INFO", "replication"], "master_link_status:up").await;
    }
}

impl Deref for Node {
    type Target = LocalRedis;

    fn deref(&self) -> &LocalRedis {
        &self.0
    }
}

impl DerefMut for Node {
    fn deref_mut(&mut self) -> &mut LocalRedis {
        &mut self.0
    }
}

/// `more` is further lines of its configuration.
pub async fn start_sentinel(primary: &Node, folder: &TempDir, more: &str) -> (Process, String) {
    let (port, file) = (free_port().unwrap(), folder.path().join("sentinel.conf"));
    let lines = [
        format!("bind 127.0.0.1\nport {port}\ndir {:?}\n{more}", folder.path()),
        format!("sentinel monitor main 127.0.0.1 {} 1", primary.port),
        "sentinel down-after-milliseconds main 2000\nsentinel failover-timeout main 5000\n".into(),
    ];
    std::fs::write(&file, lines.join("\n")).unwrap();
    let command = vec![LocalRedis::program().unwrap().into(), file.into(), "--sentinel".into()];
    let process = Process::start(command, &folder.path().join("log"), "+slave").await.unwrap();
    (process, format!("redis-sentinel://127.0.0.1:{port}?sentinelServiceName=main"))
}

/// Three primaries, and a replica of the first. Each is given what `more_options` returns.
pub async fn start_cluster(more_options: impl Fn() -> Vec<String>) -> Vec<Node> {
    let mut nodes = Vec::<Node>::new();
    for slots in [Some(["0", "5460"]), Some(["5461", "10922"]), Some(["10923", "16383"]), None] {
        let bus = free_port().unwrap().to_string();
        let options = ["--cluster-enabled", "yes", "--cluster-port", &bus, "--cluster-node-timeout", "3000"];
        let more = more_options();
        let node = Node::start(&Vec::from_iter(options.into_iter().chain(more.iter().map(String::as_str)))).await;
        node.ask::<()>(&["CLUSTER", "SET-CONFIG-EPOCH", &(nodes.len() + 1).to_string()]).await;
        if let Some([first, last]) = slots {
            node.ask::<()>(&["CLUSTER", "ADDSLOTSRANGE", first, last]).await;
        }
        for other in &nodes {
            other.ask::<()>(&["CLUSTER", "MEET", "127.0.0.1", &node.port.to_string(), &bus]).await;
        }
        nodes.push(node);
    }
    for node in &nodes {
        node.until_says(&["CLUSTER", "INFO"], "cluster_state:ok").await;
    }
    nodes[3].ask::<()>(&["CLUSTER", "REPLICATE", &nodes[0].ask::<String>(&["CLUSTER", "MYID"]).await]).await;
    nodes[3].until_in_step().await;
    for node in &nodes {
        node.until_says(&["CLUSTER", "NODES"], "slave").await;
    }
    nodes
}
