//! Reads a sale at one instant, and leases that reading.

use std::time::Duration;

use super::Gate;
use crate::{
    domain::{
        clock::{Time, from_micros},
        error::{Error, Result},
        fault::LoadedSale,
        ids::VoucherId,
        sale::{Tally, Terms},
    },
    redis::script::{args, script},
};

pub const LEASE_LIFE: Duration = Duration::from_millis(100);

type Reading = (String, Vec<i64>);

/// The gate's promise that a closed sale admits nobody for `life`.
pub struct SaleLease {
    pub sale: LoadedSale,
    pub granted_at: Time,
    pub life: Duration,
}

impl Gate {
    /// `None` unless the sale is open, which here means loaded, whatever its terms.
    pub async fn inspect(&self, sale: VoucherId) -> Result<Option<LoadedSale>> {
        let script = script!(reads, "lib/sale.lua", "lib/inspect.lua", "gate/inspect.lua");
        self.redis.eval::<Option<Reading>>(script, &self.reading_keys(sale), args![sale]).await?.map(read).transpose()
    }

    /// `None` if the sale could admit somebody, has an order pending, or has more than `most_buyers`.
    pub async fn lease(&self, sale: VoucherId, most_buyers: usize) -> Result<Option<SaleLease>> {
        let script = script!(drains, "lib/sale.lua", "lib/inspect.lua", "gate/lease.lua");
        let keys = [&self.reading_keys(sale)[..], &[self.redis.keys().leases(sale.partition())]].concat();
        let granted: Option<(Reading, i64, i64)> =
            self.redis.eval(script, &keys, args![sale, LEASE_LIFE.as_micros(), most_buyers]).await?;
        let Some((reading, now, end)) = granted else { return Ok(None) };
        Ok(Some(SaleLease {
            sale: read(reading)?,
            granted_at: from_micros(now),
            life: Duration::from_micros((end - now) as u64),
        }))
    }

    fn reading_keys(&self, sale: VoucherId) -> [String; 3] {
        let [key, unsettled] = self.sale_keys(sale);
        [key, unsettled, self.redis.keys().held_pauses(sale.partition())]
    }
}

fn read((rules, loaded): Reading) -> Result<LoadedSale> {
    let [version, stock, released, begins, ends, paused, listed, count, checksum, buyers, doubted, held] = loaded[..]
    else {
        return Err(Error::internal("inspect.lua gave an unreadable answer"));
    };
    let terms = Terms {
        version,
        stock: stock as i32,
        released,
        begins_at: from_micros(begins),
        ends_at: from_micros(ends),
        paused: paused == 1,
        listed: listed == 1,
        rules: serde_json::from_str(&rules).map_err(Error::internal)?,
    };
    Ok(LoadedSale {
        terms,
        buyers,
        settled: Tally { count, checksum: checksum as u32 },
        doubted: doubted == 1,
        holds_pause: held == 1,
    })
}
