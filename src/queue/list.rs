//! `queue = "list"`: workers move messages from a list to processing lists of their own.

use async_stream::try_stream;
use async_trait::async_trait;
use bytes::Bytes;
use futures_util::{future::try_join_all, stream::BoxStream};
use tokio::time::{Instant, sleep};

use super::{LONGEST_READ, Parts, RECLAIM_AFTER};
use crate::{
    domain::{
        error::Result,
        ids::{OrderId, Partition},
        queue::{Admission, Applicants, Batch, Delivery, Depth, OrderQueue},
    },
    gate::{admit_script, wire},
    redis::{
        Redis,
        script::{MOST_ITEMS, args, script},
    },
};

pub struct List(pub Parts);

#[async_trait]
impl OrderQueue for List {
    async fn admit(&self, applicants: &Applicants) -> Result<Vec<Admission>> {
        let (script, key) =
            (admit_script!("queue/list/enqueue.lua"), self.0.redis.keys().queue("list", applicants.partition));
        self.0.gate.admit(script, key, self.0.backlog_limit, applicants).await
    }

    async fn depth(&self, partition: Partition) -> Result<Option<Depth>> {
        let redis = &self.0.redis;
        let length = async |key: String| redis.command::<u64>("LLEN", &key, args![key]).await;
        let held = try_join_all(processing_lists(redis, partition).await?.into_iter().map(length)).await?;
        Ok(Some(Depth { waiting: length(redis.keys().queue("list", partition)).await?, held: held.iter().sum() }))
    }

    async fn oldest(&self, partition: Partition) -> Result<Option<OrderId>> {
        let (redis, mut oldest) = (&self.0.redis, Batch::default());
        let item =
            async |key: String, index: i8| redis.command::<Option<Bytes>>("LINDEX", &key, args![key, index]).await;
        // Read the shared list first. Messages move from there to the workers' lists, so none is missed.
        let waiting = item(redis.keys().queue("list", partition), -1).await?;
        let held = try_join_all(processing_lists(redis, partition).await?.into_iter().map(|key| item(key, 0))).await?;
        held.into_iter().chain([waiting]).flatten().for_each(|message| wire::add_message(&mut oldest, &message));
        Ok(oldest.oldest())
    }

    fn deliveries(&self, partition: Partition) -> BoxStream<'_, Result<Delivery>> {
        Box::pin(try_stream! {
            let worker = Worker { redis: self.0.redis.dedicated().await?, partition, name: self.0.name.clone() };
            let (mut read_size, mut next_reclaim) = (self.0.read_size(), Instant::now());
            loop {
                if Instant::now() >= next_reclaim {
                    match worker.find_silent().await? {
                        Some(silent) => self.0.note_taken_over(worker.reclaim(&silent).await?),
                        None => next_reclaim = Instant::now() + LONGEST_READ / 2,
                    }
                }
                let messages = worker.take(read_size.messages).await?;
                if messages.is_empty() {
                    worker.wait().await;
                    continue;
                }
                let mut batch = Batch::default();
                messages.iter().for_each(|message| wire::add_message(&mut batch, message));
                read_size.learn(messages.len(), &batch);
                yield Delivery::new(batch, worker.clone().ack());
            }
        })
    }
}

/// The keys of the processing lists of the workers that hold messages.
pub async fn processing_lists(redis: &Redis, partition: Partition) -> Result<Vec<String>> {
    let busy = redis.keys().list_busy_workers(partition);
    let workers: Vec<String> = redis.command("ZRANGE", &busy, args![busy, 0, MOST_ITEMS]).await?;
    Ok(workers.iter().map(|worker| redis.keys().list_processing(partition, worker)).collect())
}

#[derive(Clone)]
struct Worker {
    redis: Redis,
    partition: Partition,
    name: String,
}

impl Worker {
    /// The list, the named worker's processing list, and the set of busy workers.
    fn keys(&self, worker: &str) -> [String; 3] {
        let (keys, partition) = (self.redis.keys(), self.partition);
        [keys.queue("list", partition), keys.list_processing(partition, worker), keys.list_busy_workers(partition)]
    }

    async fn take(&self, count: usize) -> Result<Vec<Bytes>> {
        let script = script!(drains, "lib/clock.lua", "queue/list/take.lua");
        self.redis.eval(script, &self.keys(&self.name), args![self.name, count]).await
    }

    /// Blocks until the list has a message. BLMOVE from the list's end onto the same end waits without taking anything.
    async fn wait(&self) {
        let [list, ..] = self.keys(&self.name);
        let args = args![list, list, "RIGHT", "RIGHT", LONGEST_READ.as_secs_f64()];
        // A full Redis refuses BLMOVE, and then we poll. Any other fault fails the next `take`.
        if self.redis.command::<()>("BLMOVE", &list, args).await.is_err() {
            sleep(LONGEST_READ / 8).await;
        }
    }

    async fn ack(self) -> Result<()> {
        self.redis.eval(script!(drains, "queue/list/ack.lua"), &self.keys(&self.name)[1..], args![self.name]).await
    }

    async fn find_silent(&self) -> Result<Option<String>> {
        let script = script!(reads, "lib/clock.lua", "queue/list/find_silent.lua");
        self.redis.eval(script, &self.keys(&self.name)[2..], args![RECLAIM_AFTER.as_millis()]).await
    }

    async fn reclaim(&self, silent: &str) -> Result<usize> {
        self.redis.eval(script!(drains, "queue/list/reclaim.lua"), &self.keys(silent), args![silent]).await
    }
}
