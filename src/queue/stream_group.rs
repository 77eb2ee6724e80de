//! `queue = "stream-group"`: workers share a stream through a consumer group.

use std::time::Duration;

use async_stream::try_stream;
use async_trait::async_trait;
use futures_util::stream::BoxStream;
use tokio::time::Instant;

use super::{LONGEST_READ, Parts, RECLAIM_AFTER, depth_of, oldest_in_stream, stream_reply::Messages};
use crate::{
    domain::{
        error::Result,
        ids::{OrderId, Partition},
        queue::{Admission, Applicants, Delivery, Depth, OrderQueue},
    },
    gate::admit_script,
    redis::{
        Redis,
        script::{args, script},
    },
};

const GROUP: &str = "writers";
/// A consumer that holds no message and has been silent for this long is removed from the group.
const LONGEST_SILENCE: Duration = Duration::from_secs(9);

pub struct StreamGroup(pub Parts);

impl StreamGroup {
    fn key(&self, partition: Partition) -> String {
        self.0.redis.keys().queue("stream-group", partition)
    }
}

#[async_trait]
impl OrderQueue for StreamGroup {
    async fn admit(&self, applicants: &Applicants) -> Result<Vec<Admission>> {
        let (script, key) = (admit_script!("queue/stream/enqueue.lua"), self.key(applicants.partition));
        self.0.gate.admit(script, key, self.0.backlog_limit, applicants).await
    }

    async fn depth(&self, partition: Partition) -> Result<Option<Depth>> {
        let script = script!(reads, "queue/stream_group/depth.lua");
        self.0.redis.eval(script, &[self.key(partition)], args![GROUP]).await.map(depth_of)
    }

    async fn oldest(&self, partition: Partition) -> Result<Option<OrderId>> {
        oldest_in_stream(&self.0.redis, &self.key(partition)).await
    }

    fn deliveries(&self, partition: Partition) -> BoxStream<'_, Result<Delivery>> {
        Box::pin(try_stream! {
            let consumer = Consumer { redis: self.0.redis.dedicated().await?, key: self.key(partition), name: &self.0.name };
            let (mut read_size, mut next_claim, mut next_join) = (self.0.read_size(), Instant::now(), Instant::now());
            loop {
                // If the group is destroyed, the next read fails. The writer then calls `deliveries` again, and this
                // join creates the group anew.
                if Instant::now() >= next_join {
                    consumer.join().await?;
                    next_join = Instant::now() + LONGEST_SILENCE / 3;
                }
                let Messages { ids, batch } = if Instant::now() >= next_claim {
                    let claimed = consumer.claim(read_size.messages).await?;
                    self.0.note_taken_over(claimed.ids.len());
                    if claimed.ids.is_empty() {
                        next_claim = Instant::now() + LONGEST_READ / 2;
                    }
                    claimed
                } else {
                    consumer.read(read_size.messages).await?
                };
                if !ids.is_empty() {
                    read_size.learn(ids.len(), &batch);
                    yield Delivery::new(batch, ack(self.0.redis.clone(), consumer.key.clone(), ids));
                }
            }
        })
    }
}

struct Consumer<'a> {
    redis: Redis,
    key: String,
    name: &'a str,
}

impl Consumer<'_> {
    async fn join(&self) -> Result<()> {
        let (script, args) =
            (script!(drains, "queue/stream_group/join.lua"), args![GROUP, self.name, LONGEST_SILENCE.as_millis()]);
        self.redis.eval(script, std::slice::from_ref(&self.key), args).await
    }

    async fn read(&self, count: usize) -> Result<Messages> {
        let Self { redis, key, name } = self;
        let args = args!["GROUP", GROUP, name, "COUNT", count, "BLOCK", LONGEST_READ.as_millis(), "STREAMS", key, ">"];
        Ok(Messages::from_read(&redis.command("XREADGROUP", key, args).await?))
    }

    /// Takes over messages that a consumer has held for longer than `RECLAIM_AFTER`.
    async fn claim(&self, count: usize) -> Result<Messages> {
        let Self { redis, key, name } = self;
        let args = args![key, GROUP, name, RECLAIM_AFTER.as_millis(), "0-0", "COUNT", count];
        Ok(Messages::from_claim(&redis.command("XAUTOCLAIM", key, args).await?))
    }
}

async fn ack(redis: Redis, key: String, ids: Vec<String>) -> Result<()> {
    let args = args![GROUP].into_iter().chain(ids.into_iter().map(Into::into)).collect();
    redis.eval(script!(drains, "queue/stream_group/ack.lua"), &[key], args).await
}
