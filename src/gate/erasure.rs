//! The gate's part in erasing a buyer: fences, finding unsettled orders, and renaming. No step grows with the number of
//! sales.

use std::{collections::BTreeSet, time::Duration};

use bytes::Bytes;
use futures_util::future::try_join_all;

use super::{Gate, wire};
use crate::{
    domain::{
        clock::Time,
        error::Result,
        ids::{BuyerId, OrderId, Partition},
        order::Admitted,
        queue::Batch,
    },
    redis::script::{MOST_ITEMS, args, script},
};

/// How long a fence lasts if the erasing process dies. Normally the erasure lifts it when it ends.
const FENCE_LIFE: Duration = Duration::from_secs(300);

impl Gate {
    /// Fences the buyer. Until the fence is lifted, they get no further order in a sale in which they have one.
    pub async fn fence(&self, buyer: &BuyerId, began: Time) -> Result<()> {
        self.set_fences(buyer, began, true).await
    }

    /// Lifts the buyer's fence, unless an erasure that began after `began` has put it up again.
    pub async fn lift_fence(&self, buyer: &BuyerId, began: Time) -> Result<()> {
        self.set_fences(buyer, began, false).await
    }

    async fn set_fences(&self, buyer: &BuyerId, began: Time, is_up: bool) -> Result<()> {
        let field = &wire::order_field(buyer, 0);
        let set = Partition::all().map(|partition| async move {
            let args = args![field, began.timestamp_micros(), FENCE_LIFE.as_millis(), u8::from(is_up)];
            self.redis.eval::<()>(script!(drains, "gate/fence.lua"), &[self.redis.keys().fences(partition)], args).await
        });
        try_join_all(set).await.map(drop)
    }

    /// The buyer's orders that the writer has not settled. It reads the backlog, which `backlog_limit` bounds.
    pub async fn unsettled_of(&self, buyer: &BuyerId) -> Result<Vec<OrderId>> {
        let pattern = &format!("*:{}", String::from_iter(buyer.as_str().chars().flat_map(|letter| ['\\', letter])));
        let scans = Partition::all().map(|partition| async move {
            let (key, mut cursor, mut found) = (self.redis.keys().unsettled(partition), 0, Batch::default());
            loop {
                let args = args![key, cursor, "MATCH", pattern, "COUNT", MOST_ITEMS];
                let (next, with_scores): (u64, Vec<Bytes>) = self.redis.command("ZSCAN", &key, args).await?;
                with_scores.iter().step_by(2).for_each(|order_key| wire::add_order_key(&mut found, order_key));
                if next == 0 {
                    return Result::<_>::Ok(found.orders);
                }
                cursor = next;
            }
        });
        let own = try_join_all(scans).await?.into_iter().flatten().filter(|order| order.buyer == *buyer);
        // A scan can give a member twice.
        Ok(Vec::from_iter(BTreeSet::from_iter(own.map(|order| order.id))))
    }

    /// Moves an order from the buyer id `old` to `order.buyer`, the alias under which the ledger has it.
    pub async fn rename(&self, old: &BuyerId, order: &Admitted) -> Result<()> {
        let [old, new] = [old, &order.buyer].map(|buyer| wire::order_field(buyer, order.number));
        let args = args![order.voucher, wire::id_to_hex(order.id), old, new];
        let script = script!(drains, "lib/sale.lua", "gate/rename.lua");
        self.redis.eval::<()>(script, &self.sale_keys(order.voucher), args).await?;
        // A load that is under way may still bring back the old buyer id. The sale then has one order too many, which
        // the reconciler finds.
        self.settle(std::slice::from_ref(order)).await
    }
}
