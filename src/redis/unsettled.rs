//! Each partition's unsettled orders: a sorted set of entries, all with one score, and so in id order.

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::future::try_join_all;

use super::{
    Redis,
    script::{args, script},
    wire,
};
use crate::domain::{
    batcher::group_by,
    error::Result,
    ids::{OrderId, Partition},
    order::Admitted,
    ports::{Batch, Unsettled},
};

#[async_trait]
impl Unsettled for Redis {
    async fn find(&self, ids: &[OrderId]) -> Result<Vec<Admitted>> {
        let partitions = group_by(ids, |id| id.partition()).into_iter().map(|(partition, ids)| async move {
            let args = ids.into_iter().map(|id| wire::id_to_hex(*id).into()).collect();
            self.eval::<Vec<Bytes>>(
                script!(reads, "gate/find_unsettled.lua"),
                &[self.keys().unsettled(partition)],
                args,
            )
            .await
        });
        let mut batch = Batch::default();
        try_join_all(partitions).await?.iter().flatten().for_each(|entry| wire::add_entry(&mut batch, entry));
        Ok(batch.orders)
    }

    async fn count(&self, partition: Partition) -> Result<u64> {
        let key = self.keys().unsettled(partition);
        self.command("ZCARD", &key, args![key]).await
    }

    async fn oldest(&self, partition: Partition, count: usize) -> Result<Batch> {
        let key = self.keys().unsettled(partition);
        let entries: Vec<Bytes> = self.command("ZRANGE", &key, args![key, 0, count - 1]).await?;
        let mut batch = Batch::default();
        for entry in entries {
            wire::add_entry(&mut batch, &entry);
            // Settling would look for it in its own partition, and the sweeper would meet it for ever.
            if batch.orders.pop_if(|order| order.voucher.partition() != partition).is_some() {
                wire::set_aside(&mut batch, &entry, "in another sale's partition");
            }
        }
        Ok(batch)
    }

    async fn discard(&self, partition: Partition, entry: &[u8]) -> Result<()> {
        let key = self.keys().unsettled(partition);
        self.command("ZREM", &key, vec![key.as_str().into(), entry.into()]).await
    }
}
