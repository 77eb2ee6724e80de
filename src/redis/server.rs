//! Commands about a Redis server as a whole: its clock, its settings, and deleting keys by pattern.

use std::collections::HashMap;

use futures_util::future::try_join_all;

use super::{
    Redis,
    script::{MOST_ITEMS, args},
};
use crate::domain::{
    clock::{Time, from_micros},
    error::Result,
    ids::{Partition, VoucherId},
};

impl Redis {
    /// Redis's clock. In a cluster it is always that of the node which holds partition 0.
    pub async fn time(&self) -> Result<Time> {
        let (seconds, micros): (i64, i64) = self.command("TIME", &self.keys().sale(VoucherId(0)), args![]).await?;
        Ok(from_micros(seconds * 1_000_000 + micros))
    }

    pub async fn info(&self) -> Result<HashMap<String, String>> {
        self.info_at(VoucherId(0).partition()).await
    }

    async fn info_at(&self, partition: Partition) -> Result<HashMap<String, String>> {
        let text: String = self.command("INFO", &self.keys().unsettled(partition), args![]).await?;
        Ok(text
            .lines()
            .filter_map(|line| line.split_once(':'))
            .map(|(name, value)| (name.into(), value.into()))
            .collect())
    }

    /// The `appendfsync` setting, which says when the append-only file reaches the disk. Managed services may not tell,
    /// and then it is "unknown".
    pub async fn append_fsync(&self) -> String {
        let node = self.keys().sale(VoucherId(0));
        let reply = self.command::<(String, String)>("CONFIG", &node, args!["GET", "appendfsync"]);
        reply.await.map_or_else(|_| "unknown".into(), |(_, value)| value)
    }

    /// Enough partitions to reach every node that holds one: all in a cluster, and otherwise only the first.
    pub(super) fn partitions_of_all_nodes(&self) -> impl Iterator<Item = Partition> + use<> {
        Partition::all().take(if self.origin().is_cluster() { usize::MAX } else { 1 })
    }

    /// Deletes the keys that match from each node that has a partition.
    pub async fn erase(&self, pattern: &str) -> Result<()> {
        for partition in self.partitions_of_all_nodes() {
            let (node, mut cursor) = (self.keys().unsettled(partition), Some("0".to_owned()));
            while let Some(at) = cursor {
                let args = args![at, "MATCH", pattern, "COUNT", MOST_ITEMS];
                let (next, keys): (String, Vec<String>) = self.command("SCAN", &node, args).await?;
                try_join_all(keys.iter().map(|key| self.command::<()>("UNLINK", key, args![key]))).await?;
                cursor = Some(next).filter(|next| next != "0");
            }
        }
        Ok(())
    }

    /// Logs a warning if Redis's settings can lose orders. It reads INFO, since managed services often forbid CONFIG
    /// GET. In a cluster it checks every node that holds a partition.
    pub async fn warn_of_risks(&self) {
        let nodes = match try_join_all(Partition::all().map(|partition| self.info_at(partition))).await {
            Ok(nodes) => nodes,
            Err(error) => {
                let error = error.to_string();
                return tracing::info!(
                    error,
                    "cannot read INFO, so check `appendonly` and `maxmemory-policy` yourself"
                );
            }
        };
        let values = |name| nodes.iter().filter_map(move |info| info.get(name));
        if values("aof_enabled").any(|enabled| enabled == "0") {
            tracing::warn!("Redis has no append-only file, so a restart loses pending orders: set `appendonly yes`");
        }
        if let Some(policy) = values("maxmemory_policy").find(|policy| *policy != "noeviction") {
            tracing::warn!(policy, "Redis may evict sales and pending orders: set `maxmemory-policy noeviction`");
        }
    }
}
