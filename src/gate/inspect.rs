//! Reads a sale at one instant, with or without a lease. src/services/checkout/refusals.rs explains leases by example.

use std::time::Duration;

use serde::Deserialize;

use super::Gate;
use crate::{
    domain::{
        clock::{Time, from_micros},
        error::{Error, Result},
        ids::VoucherId,
        sale::{Tally, Terms, fault::LoadedSale},
    },
    redis::script::{args, script},
};

/// The longest that a lease lasts, and so how long a change to a leased sale waits before it answers.
pub const LEASE_LIFE: Duration = Duration::from_millis(100);

/// What `inspect` in lua/lib/inspect.lua returns.
#[derive(Deserialize)]
struct Reading {
    /// The terms as JSON text. Lua would round their times if it decoded and encoded them.
    terms: String,
    /// Whether a pause that MySQL does not have yet overrides the terms.
    held: bool,
    /// Whether that pause is also still in the partition's hash of held pauses.
    holds_pause: bool,
    orders: i64,
    settled: Tally,
    needs_repair: bool,
}

/// The gate's promise that a closed sale admits nobody for `life`.
pub struct SaleLease {
    pub sale: LoadedSale,
    pub granted_at: Time,
    pub life: Duration,
}

impl Gate {
    /// Reads the sale. `None` unless its status is "open", which means loaded and not sealed, whatever its terms say.
    pub async fn inspect(&self, sale: VoucherId) -> Result<Option<LoadedSale>> {
        let script = script!(reads, "lib/inspect.lua", "gate/inspect.lua");
        self.redis.eval::<Option<String>>(script, &self.reading_keys(sale), args![sale]).await?.map(read).transpose()
    }

    /// Takes a lease. `None` if the sale is not open, could admit somebody, has an order pending, has more than
    /// `most_orders` orders, or has yet to hear of orders that its line gave out.
    pub async fn lease(&self, sale: VoucherId, most_orders: usize) -> Result<Option<SaleLease>> {
        let script = script!(drains, "lib/terms.lua", "lib/inspect.lua", "gate/lease.lua");
        let keys = [&self.reading_keys(sale)[..], &[self.redis.keys().leases(sale.partition())]].concat();
        let granted: Option<(String, i64, i64)> =
            self.redis.eval(script, &keys, args![sale, LEASE_LIFE.as_micros(), most_orders]).await?;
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

fn read(json: String) -> Result<LoadedSale> {
    let Reading { terms, held, holds_pause, orders, settled, needs_repair } =
        serde_json::from_str(&json).map_err(Error::internal)?;
    let mut terms: Terms = serde_json::from_str(&terms).map_err(Error::internal)?;
    terms.paused |= held;
    Ok(LoadedSale { terms, orders, settled, needs_repair, holds_pause })
}
