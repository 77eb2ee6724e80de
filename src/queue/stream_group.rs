//! `queue = "stream-group"`: workers share a stream through a consumer group.

use async_stream::try_stream;
use async_trait::async_trait;
use futures_util::stream::BoxStream;
use tokio::time::Instant;

use super::{LONGEST_READ, Parts, RECLAIM_AFTER, stream_reply::Messages};
use crate::{
    domain::{
        error::Result,
        ids::Partition,
        queue::{Admission, Applicants, Delivery, OrderQueue},
    },
    gate::admit_script,
    redis::{
        Redis,
        script::{args, script},
    },
};

const GROUP: &str = "writers";
/// Messages are reclaimed by their age, so all workers can share a name, and none is left behind.
const CONSUMER: &str = "writer";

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

    fn deliveries(&self, partition: Partition) -> BoxStream<'_, Result<Delivery>> {
        Box::pin(try_stream! {
            let (reader, key) = (self.0.redis.dedicated().await?, self.key(partition));
            // A destroyed group fails the next read, and the next stream makes it anew.
            create_group(&reader, &key).await?;
            let (mut appetite, mut next_claim) = (self.0.appetite(), Instant::now());
            loop {
                let Messages { ids, batch } = if Instant::now() >= next_claim {
                    let claimed = claim(&reader, &key, appetite.messages).await?;
                    if claimed.ids.is_empty() {
                        next_claim = Instant::now() + LONGEST_READ / 2;
                    }
                    claimed
                } else {
                    read(&reader, &key, appetite.messages).await?
                };
                if !ids.is_empty() {
                    appetite.learn(ids.len(), &batch);
                    yield Delivery::new(batch, ack(self.0.redis.clone(), key.clone(), ids));
                }
            }
        })
    }
}

async fn create_group(redis: &Redis, key: &str) -> Result<()> {
    redis.eval(script!(drains, "queue/stream_group/create_group.lua"), &[key.into()], args![GROUP]).await
}

async fn read(reader: &Redis, key: &str, count: usize) -> Result<Messages> {
    let args = args!["GROUP", GROUP, CONSUMER, "COUNT", count, "BLOCK", LONGEST_READ.as_millis(), "STREAMS", key, ">"];
    Ok(Messages::from_read(&reader.command("XREADGROUP", key, args).await?))
}

async fn claim(reader: &Redis, key: &str, count: usize) -> Result<Messages> {
    let args = args![key, GROUP, CONSUMER, RECLAIM_AFTER.as_millis(), "0-0", "COUNT", count];
    Ok(Messages::from_claim(&reader.command("XAUTOCLAIM", key, args).await?))
}

async fn ack(redis: Redis, key: String, ids: Vec<String>) -> Result<()> {
    let args = args![GROUP].into_iter().chain(ids.into_iter().map(Into::into)).collect();
    redis.eval(script!(drains, "queue/stream_group/ack.lua"), &[key], args).await
}
