//! Tells the gate which orders the ledger has confirmed or rejected. Both calls are idempotent.

use futures_util::future::try_join_all;

use super::{Gate, wire};
use crate::{
    domain::{batcher::group_by, error::Result, order::Admitted},
    redis::script::{MOST_ITEMS, Script, args, script},
};

impl Gate {
    /// Records orders that are in the ledger.
    pub async fn settle(&self, orders: &[Admitted]) -> Result<()> {
        self.for_each_sale(script!(drains, "lib/sale.lua", "gate/settle.lua"), orders).await
    }

    /// Forgets orders that are not in the ledger, and frees their buyers.
    pub async fn evict(&self, orders: &[Admitted]) -> Result<()> {
        self.for_each_sale(script!(drains, "lib/sale.lua", "gate/evict.lua"), orders).await
    }

    /// Runs `script` on the orders of each partition, with the arguments that `for_each_sale` in lua/lib/sale.lua
    /// reads.
    async fn for_each_sale(&self, script: &Script, orders: &[Admitted]) -> Result<()> {
        let names = self.redis.keys();
        let partitions =
            group_by(orders, |order| order.voucher.partition()).into_iter().map(|(partition, orders)| async move {
                for orders in orders.chunks(MOST_ITEMS) {
                    let (mut keys, mut args) = (vec![names.unsettled(partition)], args![]);
                    for (sale, orders) in group_by(orders, |order| order.voucher) {
                        keys.push(names.sale(sale));
                        args.extend(args![sale, orders.len()]);
                        args.extend(orders.iter().flat_map(|it| {
                            [wire::id_to_hex(it.id).into(), wire::order_field(&it.buyer, it.number).into()]
                        }));
                    }
                    self.redis.eval::<()>(script, &keys, args).await?;
                }
                Ok(())
            });
        try_join_all(partitions).await.map(drop)
    }
}
