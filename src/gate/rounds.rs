//! What the reconciler needs to go through all sales, a few at a time.

use std::time::Duration;

use super::Gate;
use crate::{
    domain::{
        error::Result,
        ids::{Partition, VoucherId},
    },
    redis::script::{MOST_ITEMS, args, script},
};

impl Gate {
    /// Takes the reconciler's next round, and gives the voucher after which the last round stopped. `None` if a worker
    /// has taken a round within `length`.
    pub async fn take_round(&self, length: Duration) -> Result<Option<VoucherId>> {
        let (script, keys) = (script!(drains, "gate/take_round.lua"), self.redis.keys().rounds());
        let cursor: Option<String> = self.redis.eval(script, &keys, args![length.as_millis()]).await?;
        Ok(cursor.as_deref().map(VoucherId::parse))
    }

    pub async fn note_cursor(&self, cursor: VoucherId) -> Result<()> {
        self.redis.eval(script!(drains, "gate/note_cursor.lua"), &self.redis.keys().rounds()[1..], args![cursor]).await
    }

    /// One page of the sales on the Redis node that holds `partition`. The cursor starts and ends at 0.
    pub async fn scan_sales(&self, partition: Partition, cursor: u64) -> Result<(u64, Vec<VoucherId>)> {
        let (keys, args) = (self.redis.keys(), args![cursor, "MATCH", "*}:sale:*", "COUNT", MOST_ITEMS]);
        let (cursor, found): (u64, Vec<bytes::Bytes>) =
            self.redis.command("SCAN", &keys.unsettled(partition), args).await?;
        Ok((cursor, found.iter().filter_map(|key| keys.voucher_of_sale(str::from_utf8(key).ok()?)).collect()))
    }
}
