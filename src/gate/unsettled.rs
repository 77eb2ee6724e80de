//! The orders that the gate has admitted and the writer has not settled. Each partition keeps its own in a
//! sorted set, all with one score, and so in id order.

use std::collections::BTreeSet;

use bytes::Bytes;
use futures_util::future::try_join_all;

use super::{Gate, wire};
use crate::{
    domain::{
        batcher::group_by,
        clock::Time,
        error::Result,
        ids::{OrderId, Partition, VoucherId},
        order::Admitted,
        queue::Batch,
        sale::fault::LoadedSale,
    },
    redis::script::{MOST_ITEMS, args, script},
};

/// How many orders are unsettled, and the oldest of them.
#[derive(Default)]
pub struct Backlog {
    pub orders: u64,
    pub oldest: Option<OrderId>,
}

impl Backlog {
    pub fn age_seconds(&self, now: Time) -> Option<f64> {
        self.oldest.map(|id| (now - id.time()).as_seconds_f64().max(0.0))
    }
}

impl Gate {
    pub async fn find_unsettled(&self, ids: &[OrderId]) -> Result<Vec<Admitted>> {
        let partitions = group_by(ids, |id| id.partition()).into_iter().map(|(partition, ids)| async move {
            let args = ids.into_iter().map(|id| wire::id_to_hex(*id).into()).collect();
            self.redis
                .eval::<Vec<Bytes>>(
                    script!(reads, "gate/find_unsettled.lua"),
                    &[self.redis.keys().unsettled(partition)],
                    args,
                )
                .await
        });
        let mut batch = Batch::default();
        try_join_all(partitions)
            .await?
            .iter()
            .flatten()
            .for_each(|order_key| wire::add_order_key(&mut batch, order_key));
        Ok(batch.orders)
    }

    pub async fn backlog(&self) -> Result<Backlog> {
        let partitions = try_join_all(Partition::all().map(|partition| self.backlog_of(partition))).await?;
        Ok(Backlog {
            orders: partitions.iter().map(|it| it.orders).sum(),
            oldest: partitions.iter().filter_map(|it| it.oldest).min(),
        })
    }

    pub async fn backlog_of(&self, partition: Partition) -> Result<Backlog> {
        let key = self.redis.keys().unsettled(partition);
        let (orders, oldest) =
            tokio::try_join!(self.redis.command("ZCARD", &key, args![key]), self.oldest_unsettled(partition, 1))?;
        Ok(Backlog { orders, oldest: oldest.orders.first().map(|order| order.id) })
    }

    /// The sales that have no unit left, though the ledger may not know it yet.
    pub async fn exhausted(&self, now: Time) -> Result<Vec<VoucherId>> {
        let partitions = Partition::all().map(async |partition| {
            let keys = [self.redis.keys().unsettled(partition), self.redis.keys().exhausted(partition)];
            self.redis.eval::<Vec<i64>>(script!(reads, "gate/exhausted.lua"), &keys, args![MOST_ITEMS]).await
        });
        let sales = BTreeSet::from_iter(try_join_all(partitions).await?.into_iter().flatten().map(VoucherId));
        // A sale may have been restocked since its last unit went, so check each one.
        let loaded = try_join_all(sales.iter().map(|sale| self.inspect(*sale))).await?;
        let is_empty = |loaded: LoadedSale| loaded.terms.remaining(now, loaded.orders) == 0;
        Ok(sales.into_iter().zip(loaded).filter_map(|(sale, loaded)| is_empty(loaded?).then_some(sale)).collect())
    }

    pub async fn oldest_unsettled(&self, partition: Partition, count: usize) -> Result<Batch> {
        let key = self.redis.keys().unsettled(partition);
        let order_keys: Vec<Bytes> = self.redis.command("ZRANGE", &key, args![key, 0, count - 1]).await?;
        let mut batch = Batch::default();
        for order_key in order_keys {
            wire::add_order_key(&mut batch, &order_key);
            // An order in the wrong partition can never be settled, since settling looks in the right one. Set it
            // aside, or the sweeper would meet it for ever.
            if batch.orders.pop_if(|order| order.voucher.partition() != partition).is_some() {
                wire::set_aside(&mut batch, &order_key, "in another sale's partition");
            }
        }
        Ok(batch)
    }

    /// Removes an unreadable entry from the unsettled set.
    pub async fn discard_unsettled(&self, partition: Partition, order_key: &[u8]) -> Result<()> {
        let key = self.redis.keys().unsettled(partition);
        self.redis.command("ZREM", &key, vec![key.as_str().into(), order_key.into()]).await
    }
}
