//! Order ids outside admission, from the same counters.

use super::{Gate, wire};
use crate::{
    domain::{
        error::{Error, Result},
        ids::{OrderId, VoucherId},
    },
    redis::script::{args, script},
};

impl Gate {
    /// Higher than every id of the sale so far. It works when Redis is full, since a stop needs one.
    pub async fn make_order_id(&self, sale: VoucherId) -> Result<OrderId> {
        let (script, partition) = (script!(drains, "lib/ids.lua", "gate/make_order_id.lua"), sale.partition());
        let hex: String =
            self.redis.eval(script, &[self.redis.keys().id_counter(partition)], args![partition.index()]).await?;
        wire::id_from_hex(&hex).ok_or_else(|| Error::internal("make_order_id.lua gave an unreadable answer"))
    }
}
