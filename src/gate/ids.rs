//! Makes order ids without admitting anybody. They come from the same counters as those of admit.lua.

use super::{Gate, wire};
use crate::{
    domain::{
        error::{Error, Result},
        ids::{OrderId, VoucherId},
    },
    redis::script::{args, script},
};

impl Gate {
    /// Makes ids that are higher than every id of the sale so far. It works when Redis is full, since a stop takes its
    /// cut-off time from a new id.
    pub async fn make_order_ids(&self, sale: VoucherId, count: usize) -> Result<Vec<OrderId>> {
        let (script, partition) = (script!(drains, "lib/ids.lua", "gate/make_order_ids.lua"), sale.partition());
        let ids: Vec<String> = self
            .redis
            .eval(script, &[self.redis.keys().id_counter(partition)], args![partition.index(), count])
            .await?;
        ids.iter().map(|hex| wire::id_from_hex(hex).ok_or_else(unreadable)).collect()
    }

    pub async fn make_order_id(&self, sale: VoucherId) -> Result<OrderId> {
        self.make_order_ids(sale, 1).await?.pop().ok_or_else(unreadable)
    }
}

fn unreadable() -> Error {
    Error::internal("make_order_ids.lua gave an unreadable answer")
}
