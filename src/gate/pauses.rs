//! Pauses that the gate holds by itself while MySQL is away.

use std::collections::HashMap;

use futures_util::future::try_join_all;

use super::Gate;
use crate::{
    domain::{
        clock::{Time, from_micros},
        error::Result,
        ids::{Partition, VoucherId},
    },
    redis::script::{args, script},
};

impl Gate {
    /// False if the gate does not have the sale. `set_terms` ends the pause's stay here.
    pub async fn hold_pause(&self, sale: VoucherId) -> Result<bool> {
        let (keys, partition) = (self.redis.keys(), sale.partition());
        let keys = [keys.sale(sale), keys.held_pauses(partition), keys.id_counter(partition)];
        self.redis
            .eval(script!(drains, "lib/ids.lua", "gate/hold_pause.lua"), &keys, args![sale, partition.index()])
            .await
    }

    pub async fn held_pauses(&self) -> Result<Vec<(VoucherId, Time)>> {
        let partitions = try_join_all(Partition::all().map(|partition| async move {
            let key = self.redis.keys().held_pauses(partition);
            self.redis.command::<HashMap<i64, i64>>("HGETALL", &key, args![key]).await
        }));
        Ok(partitions.await?.into_iter().flatten().map(|(sale, at)| (VoucherId(sale), from_micros(at))).collect())
    }

    /// For a sale that has been deleted.
    pub async fn forget_pause(&self, sale: VoucherId) -> Result<()> {
        let key = self.redis.keys().held_pauses(sale.partition());
        self.redis.command("HDEL", &key, args![key, sale]).await
    }
}
