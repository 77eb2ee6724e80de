//! Pauses that the gate holds by itself while MySQL is away.

use std::collections::HashMap;

use futures_util::future::try_join_all;

use super::Gate;
use crate::{
    domain::{
        clock::{Time, from_micros},
        error::Result,
        ids::{Partition, ShopId, VoucherId},
    },
    redis::script::{args, script},
};

impl Gate {
    /// False if the gate does not have the sale. Setting terms ends the pause's stay here.
    pub async fn hold_pause(&self, sale: VoucherId) -> Result<bool> {
        let (keys, partition) = (self.redis.keys(), sale.partition());
        let keys = [keys.sale(sale), keys.held_pauses(partition), keys.id_counter(partition)];
        self.redis
            .eval(script!(drains, "lib/ids.lua", "gate/hold_pause.lua"), &keys, args![sale, partition.index()])
            .await
    }

    /// Notes whose managers may pause the sale. A voucher never changes its shop.
    pub async fn note_shop(&self, sale: VoucherId, shop: ShopId) -> Result<()> {
        let key = [self.redis.keys().shops_of_sales(sale.partition())];
        self.redis.eval(script!(drains, "gate/note_shop.lua"), &key, args![sale, shop]).await
    }

    pub async fn shop_of(&self, sale: VoucherId) -> Result<Option<ShopId>> {
        let key = self.redis.keys().shops_of_sales(sale.partition());
        Ok(self.redis.command::<Option<i64>>("HGET", &key, args![key, sale]).await?.map(ShopId))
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
