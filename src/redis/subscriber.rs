//! A subscription to channels that outlives its connections.

use std::time::Duration;

use fred::{prelude::*, types::Message};
use tokio::{
    sync::broadcast::{Receiver, error::RecvError},
    time::{interval, sleep},
};

use super::Redis;
use crate::domain::error::{Error, Result};

const HEARTBEAT: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(250);

/// Messages published while it reconnects, or faster than it reads, are lost.
pub struct Subscriber {
    origin: Redis,
    channels: Vec<String>,
    link: Link,
}

struct Link {
    redis: Redis,
    messages: Receiver<Message>,
}

impl Subscriber {
    /// Returns once Redis has confirmed, so that nothing published later is missed.
    pub async fn start(redis: &Redis, channels: Vec<String>) -> Result<Self> {
        Ok(Self { link: Link::open(redis, &channels).await?, origin: redis.clone(), channels })
    }

    /// Passes on each message's channel and payload, and never returns.
    pub async fn forward(mut self, receive: impl Fn(&str, &[u8])) {
        loop {
            self.link.forward(&receive).await.ok();
            self.link = loop {
                match Link::open(&self.origin, &self.channels).await {
                    Ok(link) => break link,
                    Err(_) => sleep(PAUSE_AFTER_FAILURE).await,
                }
            };
        }
    }
}

impl Link {
    async fn open(origin: &Redis, channels: &[String]) -> Result<Self> {
        let redis = origin.for_subscriptions().await?;
        let messages = redis.client().message_rx();
        redis.call(redis.client().subscribe(channels.to_vec())).await?;
        // `subscribe` returns before the server has confirmed.
        redis.call(redis.client().ping::<()>(None)).await?;
        Ok(Self { redis, messages })
    }

    /// Ends when the subscription may be gone, as it is after fred has reconnected.
    async fn forward(&mut self, receive: &impl Fn(&str, &[u8])) -> Result<()> {
        let (redis, mut reconnects) = (&self.redis, self.redis.client().reconnect_rx());
        let heartbeats = async {
            let mut ticks = interval(HEARTBEAT);
            loop {
                ticks.tick().await;
                redis.call(redis.client().ping::<()>(None)).await?;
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
