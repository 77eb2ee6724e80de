//! `queue = "pubsub"`: every worker hears every order, and whoever holds a partition's lock writes it.

use std::{sync::Arc, time::Duration};

use async_stream::try_stream;
use async_trait::async_trait;
use futures_util::stream::BoxStream;
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::{LONGEST_READ, Parts, inbox::Inbox};
use crate::{
    domain::{
        error::Result,
        ids::Partition,
        queue::{Admission, Applicants, Batch, Delivery, Held, OrderQueue},
    },
    gate::{admit_script, wire},
    redis::subscriber::Subscriber,
};

pub struct PubSub {
    parts: Parts,
    inbox: Arc<Inbox>,
    _listener: Option<AbortOnDropHandle<()>>,
}

impl PubSub {
    /// A process that runs the writer (`writes`) subscribes here, before it reports ready, since Redis does not keep
    /// published messages.
    pub async fn start(parts: Parts, writes: bool) -> Self {
        let inbox = Arc::new(Inbox::new(&parts));
        if !writes {
            return Self { parts, inbox, _listener: None };
        }
        let channels: Vec<_> = Partition::all().map(|partition| parts.redis.keys().queue_channel(partition)).collect();
        let (subscriber, target) = (Subscriber::start(&parts.redis, channels.clone()).await, inbox.clone());
        let listener = tokio::spawn(subscriber.forward(move |channel, message| {
            if let Some(partition) = Partition::all().find(|partition| channels[partition.index()] == channel) {
                let mut batch = Batch::default();
                wire::add_message(&mut batch, message);
                target.put(partition, batch);
            }
        }));
        Self { parts, inbox, _listener: Some(AbortOnDropHandle::new(listener)) }
    }
}

#[async_trait]
impl OrderQueue for PubSub {
    async fn admit(&self, applicants: &Applicants) -> Result<Vec<Admission>> {
        let (script, key) =
            (admit_script!("queue/pubsub/enqueue.lua"), self.parts.redis.keys().queue_channel(applicants.partition));
        self.parts.gate.admit(script, key, self.parts.backlog_limit, applicants).await
    }

    fn buffered(&self, partition: Partition) -> Held {
        self.inbox.held(partition)
    }

    fn deliveries(&self, partition: Partition) -> BoxStream<'_, Result<Delivery>> {
        let name = format!("read:pubsub:{}", partition.index());
        Box::pin(try_stream! {
            loop {
                let Some(lock) = self.parts.redis.lock(&name, Duration::ZERO).await? else {
                    // The lock's holder has received the same messages, and writes them.
                    self.inbox.clear(partition);
                    sleep(LONGEST_READ / 2).await;
                    continue;
                };
                while lock.is_held() {
                    if let Ok(delivery) = timeout(LONGEST_READ, self.inbox.take(partition)).await {
                        yield delivery;
                    }
                }
            }
        })
    }
}
