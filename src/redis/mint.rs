//! Order ids for the modes that bypass the gate, from the same counters as the gate's.

use async_trait::async_trait;

use super::{
    Redis,
    script::{args, script},
    wire,
};
use crate::domain::{
    error::{Error, Result},
    ids::{OrderId, VoucherId},
    ports::Mint,
};

#[async_trait]
impl Mint for Redis {
    async fn order_id(&self, sale: VoucherId) -> Result<OrderId> {
        let (script, partition) = (script!(grows, "lib/ids.lua", "mint.lua"), sale.partition());
        let hex: String = self.eval(script, &[self.keys().id_counter(partition)], args![partition.index()]).await?;
        wire::id_from_hex(&hex).ok_or_else(|| Error::internal("mint.lua gave an unreadable answer"))
    }
}
