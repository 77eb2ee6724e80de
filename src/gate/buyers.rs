//! Looks up buyers' orders in a sale.

use serde::Deserialize;
use tokio::time::sleep;

use super::{Gate, LEASE_LIFE, wire};
use crate::{
    domain::{
        error::{Error, Result},
        ids::{BuyerId, OrderId, VoucherId},
        sale::limit::{Limit, MOST_ORDERS},
    },
    redis::script::{args, script},
};

/// What the gate knows of some buyers of a sale.
pub struct KnownOrders {
    /// The ids of each buyer's orders, with the buyers in the order in which they were given.
    pub ids: Vec<Vec<OrderId>>,
    /// The orders in `ids` that the ledger may not have yet.
    pub pending: Vec<OrderId>,
    pub is_loaded: bool,
    /// Whether `ids` is complete. The ledger may have more orders if the sale is not loaded, or its line is being
    /// served.
    pub is_whole: bool,
}

/// The part of a sale's terms that a lookup needs.
#[derive(Deserialize)]
struct Terms {
    #[serde(default)]
    limit: Limit,
    lined: bool,
}

impl Gate {
    pub async fn orders_of(&self, sale: VoucherId, buyers: &[BuyerId]) -> Result<KnownOrders> {
        let (key, mut numbers) = (self.redis.keys().sale(sale), 1);
        // First read only each buyer's order number 0. If the terms allow more orders, read again with all their
        // numbers. The loop ends, since `numbers` rises and has a limit.
        loop {
            let mut args = args![key, "status", "terms", "expected", "settled"];
            args.extend(buyers.iter().flat_map(|it| (0..numbers).map(|number| wire::order_field(it, number).into())));
            let values: Vec<Option<String>> = self.redis.command("HMGET", &key, args).await?;
            let [status, terms, expected, settled, values @ ..] = &values[..] else {
                return Err(Error::internal("HMGET is short"));
            };
            let terms = terms.as_deref().map(serde_json::from_str::<Terms>).transpose().map_err(Error::internal)?;
            // A sale that is being loaded has orders before it has terms, so assume the highest limit.
            let unknown = if status.is_some() { MOST_ORDERS } else { 1 };
            let allowed = terms.as_ref().map_or(unknown, |terms| terms.limit.most_orders()) as u8;
            if allowed <= numbers {
                let id = |value: &String| wire::id_from_hex(value.get(1..=wire::ID_DIGITS)?);
                let ids = values.chunks(numbers.into()).map(|own| own.iter().flatten().filter_map(id).collect());
                let pending = values.iter().flatten().filter(|value| value.starts_with('P')).filter_map(id).collect();
                let count = |text: &Option<String>| text.as_deref()?.parse::<i64>().ok();
                let is_behind_line = terms.is_some_and(|terms| terms.lined) && count(expected) > count(settled);
                let is_loaded = matches!(status.as_deref(), Some("open" | "sealed"));
                let is_whole = is_loaded && !is_behind_line;
                return Ok(KnownOrders { ids: ids.collect(), pending, is_loaded, is_whole });
            }
            numbers = allowed;
        }
    }

    /// Notes that a line is about to give out orders. Until the sale has `orders` settled ones, questions about a
    /// buyer's orders go to the ledger. It returns once no process can refuse a buyer under a lease.
    pub async fn expect_orders(&self, sale: VoucherId, orders: i64) -> Result<()> {
        let keys = [self.redis.keys().sale(sale), self.redis.keys().leases(sale.partition())];
        if self.redis.eval(script!(drains, "gate/expect_orders.lua"), &keys, args![sale, orders]).await? {
            sleep(LEASE_LIFE).await;
        }
        Ok(())
    }
}
