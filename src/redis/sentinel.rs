//! Keeps asking Sentinel who the primary is. fred asks only when a connection breaks.

use std::time::Duration;

use fred::{prelude::*, types::config::Server};
use tokio::{sync::watch, time::sleep};
use tokio_util::task::AbortOnDropHandle;

use super::{
    link::{Link, Origin, unavailable},
    script::args,
};
use crate::domain::error::Result;

const PERIOD: Duration = Duration::from_millis(250);

pub struct PrimaryWatch {
    primary: watch::Receiver<Option<Server>>,
    _task: AbortOnDropHandle<()>,
}

impl PrimaryWatch {
    /// `None` unless `config` names Sentinels.
    pub fn start(config: &Config) -> Option<Self> {
        let ServerConfig::Sentinel { hosts, service_name, username, password } = config.server.clone() else {
            return None;
        };
        let login = Config { username, password, tls: config.tls.clone(), ..Config::default() };
        let (sender, primary) = watch::channel(None);
        let task = tokio::spawn(async move {
            for server in hosts.into_iter().cycle() {
                let config = Config { server: ServerConfig::Centralized { server }, ..login.clone() };
                follow(config, &service_name, &sender).await.ok();
                sender.send_replace(None);
                sleep(PERIOD).await;
            }
        });
        Some(Self { primary, _task: AbortOnDropHandle::new(task) })
    }

    /// `None` while no Sentinel answers.
    pub fn primary(&self) -> Option<Server> {
        self.primary.borrow().clone()
    }
}

/// Polls one Sentinel for the primary's address, until that Sentinel fails to answer.
async fn follow(sentinel: Config, service: &str, primary: &watch::Sender<Option<Server>>) -> Result<()> {
    let link = Origin::plain(sentinel).connect(Link::FEW_MESSAGES).await?;
    loop {
        let (host, port): (String, u16) =
            link.command("SENTINEL", service, args!["GET-MASTER-ADDR-BY-NAME", service]).await.map_err(unavailable)?;
        primary.send_replace(Some(Server::new(host, port)));
        sleep(PERIOD).await;
    }
}
