//! Health checks: whether Redis answers, is recent enough, and takes writes.

use anyhow::ensure;
use futures_util::future::try_join_all;

use super::{
    Redis,
    script::{args, script},
};
use crate::domain::{
    error::{Error, Result},
    ids::Partition,
};

const TOO_OLD: &str = "Redis is older than 7.0: get a newer one from https://redis.io/downloads, or use Valkey";
const SPLIT: &str = "Redis is a cluster: begin redis_url with redis-cluster:// or rediss-cluster://";
const DENIED: &str = "Redis denies the user a write: allow `+@all -@dangerous` on the keys under redis_prefix";
/// Texts in Redis's refusals of a write, each with what to tell the operator.
const REFUSALS: [(&str, &str); 6] = [
    ("TOO_OLD", TOO_OLD),
    ("READONLY", "Redis is a replica: point redis_url at the primary, or at its Sentinels"),
    ("NOREPLICAS", "Redis has too few replicas to write: bring them back, or lower min-replicas-to-write"),
    ("MISCONF", "Redis cannot write to its disk: make room there, and see its log"),
    // Both mean that an ACL denies the write. The first is Redis 7.0's wording.
    ("can't run this command", DENIED),
    ("ACL", DENIED),
];

impl Redis {
    pub async fn require_recent(&self) -> anyhow::Result<()> {
        ensure!(!matches!(self.find_obstacle(false).await, Ok(Some(TOO_OLD))), TOO_OLD);
        Ok(())
    }

    /// Why a Redis that answers takes no writes, with the remedy. `None` if it takes them.
    ///
    /// A `thorough` check tries every partition, which is the only sure way to notice that a supposed lone server is
    /// one node of a cluster. If `redis_url` names a cluster, only one node is asked, so that the loss of another does
    /// not stop the sales on the rest.
    pub async fn find_obstacle(&self, thorough: bool) -> Result<Option<&'static str>> {
        let partitions = Partition::all().take(if thorough && !self.origin().is_cluster() { usize::MAX } else { 1 });
        let obstacles = try_join_all(partitions.map(|partition| self.try_write(partition))).await?;
        Ok(obstacles.into_iter().flatten().next())
    }

    /// Fails unless every partition's node answers.
    pub async fn reach_all(&self) -> Result<()> {
        let keys = Vec::from_iter(self.partitions_of_all_nodes().map(|partition| self.keys().probe(partition)));
        try_join_all(keys.iter().map(|key| self.command::<()>("EXISTS", key, args![key]))).await.map(drop)
    }

    async fn try_write(&self, partition: Partition) -> Result<Option<&'static str>> {
        let key = [self.keys().probe(partition)];
        match self.eval::<Option<String>>(script!(asks, "server/try_write.lua"), &key, args![]).await {
            Ok(None) => Ok(None),
            Ok(Some(refusal)) => match REFUSALS.iter().find(|(code, _)| refusal.contains(code)) {
                Some((_, obstacle)) => Ok(Some(obstacle)),
                None => Err(Error::unavailable("Redis", refusal)),
            },
            // If `redis_url` names a cluster, a redirection only means that the slot is moving.
            Err(error) if is_redirection(&error) => Ok((!self.origin().is_cluster()).then_some(SPLIT)),
            Err(error) => Err(error),
        }
    }
}

fn is_redirection(error: &Error) -> bool {
    ["MOVED ", "Too many redirections"].iter().any(|text| error.to_string().contains(text))
}
