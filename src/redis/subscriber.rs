//! A subscription to channels that outlives its connections.

use std::time::Duration;

use fred::{prelude::*, types::Message};
use tokio::{
    sync::broadcast::{Receiver, error::RecvError},
    time::{interval, sleep},
};

use super::{
    Redis,
    link::{Link, unavailable},
};
use crate::{
    domain::error::{Error, Result},
    telemetry::warn_sparingly,
};

/// How many published messages may wait to be read. Beyond that the oldest are lost.
const MOST_UNREAD: usize = 4096;
const HEARTBEAT: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(250);

/// A subscription that reconnects by itself. Messages published while it reconnects, or faster than it reads, are lost.
pub struct Subscriber {
    origin: Redis,
    channels: Vec<String>,
    subscription: Option<Subscription>,
}

struct Subscription {
    link: Link,
    messages: Receiver<Message>,
}

impl Subscriber {
    /// Subscribes, and returns once Redis has confirmed, so that nothing published later is missed. It also returns if
    /// Redis refuses, as a full one may, and `forward` then tries again.
    pub async fn start(redis: &Redis, channels: Vec<String>) -> Self {
        Self { subscription: Subscription::try_open(redis, &channels).await, origin: redis.clone(), channels }
    }

    /// Passes on each message's channel and payload, and never returns.
    pub async fn forward(mut self, receive: impl Fn(&str, &[u8])) {
        loop {
            match &mut self.subscription {
                Some(subscription) => _ = subscription.forward(&receive).await,
                None => sleep(PAUSE_AFTER_FAILURE).await,
            }
            self.subscription = Subscription::try_open(&self.origin, &self.channels).await;
        }
    }
}

impl Subscription {
    async fn try_open(origin: &Redis, channels: &[String]) -> Option<Self> {
        Self::open(origin, channels).await.inspect_err(|error| warn_sparingly("subscribing", error)).ok()
    }

    async fn open(origin: &Redis, channels: &[String]) -> Result<Self> {
        let link = Box::pin(origin.origin().connect(MOST_UNREAD)).await?;
        let messages = link.client.message_rx();
        Box::pin(link.client.subscribe(channels.to_vec())).await.map_err(unavailable)?;
        // `subscribe` returns before the server has confirmed.
        check(&link).await?;
        Ok(Self { link, messages })
    }

    /// Passes messages on until the subscription may be gone, as it is after fred has reconnected.
    async fn forward(&mut self, receive: &impl Fn(&str, &[u8])) -> Result<()> {
        let (link, mut reconnects) = (&self.link, self.link.client.reconnect_rx());
        let heartbeats = async {
            let mut ticks = interval(HEARTBEAT);
            loop {
                ticks.tick().await;
                check(link).await?;
            }
        };
        let messages = async {
            loop {
                match self.messages.recv().await {
                    Ok(message) => receive(&message.channel, message.value.as_bytes().unwrap_or_default()),
                    Err(RecvError::Lagged(_)) => {}
                    Err(closed) => return Err(Error::unavailable("Redis", closed)),
                }
            }
        };
        tokio::select! {
            biased;
            ended = messages => ended,
            ended = heartbeats => ended,
            _ = reconnects.recv() => Ok(()),
        }
    }
}

/// Pings the server that has the subscription. In a cluster, that is the node to which the client's id hashes.
async fn check(link: &Link) -> Result<()> {
    if link.is_deposed() {
        return Err(Error::unavailable("Redis", "Sentinel names another primary"));
    }
    Box::pin(link.command("PING", link.client.id(), Vec::new())).await.map_err(unavailable)
}
