//! `queue = "stream"`: whoever holds a partition's lock reads its stream from a stored position.

use async_stream::try_stream;
use async_trait::async_trait;
use futures_util::stream::BoxStream;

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

pub struct Stream(pub Parts);

impl Stream {
    fn key(&self, partition: Partition) -> String {
        self.0.redis.keys().queue("stream", partition)
    }

    /// The stream, the reader's position, and how many messages it holds.
    fn keys(&self, partition: Partition) -> [String; 3] {
        let keys = self.0.redis.keys();
        [self.key(partition), keys.stream_position(partition), keys.stream_held(partition)]
    }
}

#[async_trait]
impl OrderQueue for Stream {
    async fn admit(&self, applicants: &Applicants) -> Result<Vec<Admission>> {
        let (script, key) = (admit_script!("queue/stream/enqueue.lua"), self.key(applicants.partition));
        self.0.gate.admit(script, key, self.0.backlog_limit, applicants).await
    }

    async fn depth(&self, partition: Partition) -> Result<Option<Depth>> {
        self.0.redis.eval(script!(reads, "queue/stream/depth.lua"), &self.keys(partition), args![]).await.map(depth_of)
    }

    async fn oldest(&self, partition: Partition) -> Result<Option<OrderId>> {
        oldest_in_stream(&self.0.redis, &self.key(partition)).await
    }

    fn deliveries(&self, partition: Partition) -> BoxStream<'_, Result<Delivery>> {
        let redis = &self.0.redis;
        let keys = self.keys(partition);
        let [key, position_key, held_key] = keys.clone();
        Box::pin(try_stream! {
            let mut read_size = self.0.read_size();
            loop {
                let name = format!("read:stream:{}", partition.index());
                let Some(lock) = redis.lock(&name, RECLAIM_AFTER * 30).await? else { continue };
                let reader = redis.dedicated().await?;
                let (stored, held): (Option<String>, Option<usize>) = reader.command("MGET", &key, args![position_key, held_key]).await?;
                self.0.note_taken_over(held.unwrap_or(0));
                let mut position = stored.unwrap_or_else(|| "0".into());
                while lock.is_held() {
                    let args = args!["COUNT", read_size.messages, "BLOCK", LONGEST_READ.as_millis(), "STREAMS", key, position];
                    let Messages { mut ids, batch } = Messages::from_read(&reader.command("XREAD", &key, args).await?);
                    let messages = ids.len();
                    let Some(last) = ids.pop() else { continue };
                    read_size.learn(messages, &batch);
                    position.clone_from(&last);
                    reader.eval::<()>(script!(drains, "queue/stream/hold.lua"), &keys[2..], args![messages]).await?;
                    yield Delivery::new(batch, ack(redis.clone(), keys.clone(), last));
                }
            }
        })
    }
}

async fn ack(redis: Redis, keys: [String; 3], last: String) -> Result<()> {
    redis.eval(script!(drains, "queue/stream/ack.lua"), &keys, args![last]).await
}
