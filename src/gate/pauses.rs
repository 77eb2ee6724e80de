//! Pauses that the gate holds by itself while MySQL is away.

use std::collections::HashMap;

use futures_util::future::try_join_all;

use super::Gate;
use crate::{
    domain::{
        clock::from_micros,
        error::Result,
        ids::{Partition, ShopId, VoucherId},
        sale::HeldPause,
    },
    redis::script::{args, script},
};

impl Gate {
    /// Pauses the sale in the gate alone. False if the gate does not have the sale. The gate holds the pause until it
    /// is given terms in which the ledger has decided on it.
    pub async fn hold_pause(&self, sale: VoucherId, by: &str) -> Result<bool> {
        let (keys, partition) = (self.redis.keys(), sale.partition());
        let keys = [keys.sale(sale), keys.held_pauses(partition), keys.id_counter(partition)];
        self.redis
            .eval(script!(drains, "lib/ids.lua", "gate/hold_pause.lua"), &keys, args![sale, partition.index(), by])
            .await
    }

    /// Notes the sale's shop, so that its managers can pause it while MySQL is away. A voucher never changes its shop.
    pub async fn note_shop(&self, sale: VoucherId, shop: ShopId) -> Result<()> {
        let key = [self.redis.keys().shops_of_sales(sale.partition())];
        self.redis.eval(script!(drains, "gate/note_shop.lua"), &key, args![sale, shop]).await
    }

    pub async fn shop_of(&self, sale: VoucherId) -> Result<Option<ShopId>> {
        let key = self.redis.keys().shops_of_sales(sale.partition());
        Ok(self.redis.command::<Option<i64>>("HGET", &key, args![key, sale]).await?.map(ShopId))
    }

    pub async fn held_pause(&self, sale: VoucherId) -> Result<Option<HeldPause>> {
        let key = self.redis.keys().held_pauses(sale.partition());
        let stored: Option<String> = self.redis.command("HGET", &key, args![key, sale]).await?;
        Ok(stored.and_then(|stored| read(sale, &stored)))
    }

    pub async fn held_pauses(&self) -> Result<Vec<HeldPause>> {
        let partitions = try_join_all(Partition::all().map(|partition| async move {
            let key = self.redis.keys().held_pauses(partition);
            self.redis.command::<HashMap<i64, String>>("HGETALL", &key, args![key]).await
        }));
        Ok(partitions.await?.into_iter().flatten().filter_map(|(sale, it)| read(VoucherId(sale), &it)).collect())
    }

    /// Drops the held pause of a sale that has been deleted.
    pub async fn forget_pause(&self, sale: VoucherId) -> Result<()> {
        let key = self.redis.keys().held_pauses(sale.partition());
        self.redis.command("HDEL", &key, args![key, sale]).await
    }
}

/// Parses `<time> <first time> <who was first>`, as hold_pause.lua writes it.
fn read(voucher: VoucherId, stored: &str) -> Option<HeldPause> {
    let mut parts = stored.splitn(3, ' ');
    let mut time = || parts.next()?.parse().ok().map(from_micros);
    let (held_at, since) = (time()?, time());
    Some(HeldPause { voucher, held_at, since: since.unwrap_or(held_at), by: parts.next().unwrap_or_default().into() })
}
