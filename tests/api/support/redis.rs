//! Redis servers of a test's own, for the faults that would disturb other tests.

use std::ops::{Deref, DerefMut};

use flashgate::local::LocalRedis;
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
