//! Looks up buyers' orders in a sale.

use serde::Deserialize;

use super::{Gate, wire};
use crate::{
    domain::{
        error::{Error, Result},
        ids::{BuyerId, OrderId, VoucherId},
        sale::limit::{Limit, MOST_ORDERS},
    },
    redis::script::args,
};

/// What the gate knows of some buyers of a sale.
pub struct Roll {
    /// Of each buyer's orders.
    pub ids: Vec<Vec<OrderId>>,
    /// False unless the sale is loaded. The ledger may then have more.
    pub is_whole: bool,
}

/// The part of a sale's terms that a lookup needs.
#[derive(Deserialize)]
struct Terms {
    #[serde(default)]
    limit: Limit,
}

impl Gate {
    pub async fn orders_of(&self, sale: VoucherId, buyers: &[BuyerId]) -> Result<Roll> {
        let (key, mut numbers) = (self.redis.keys().sale(sale), 1);
        // Only a sale that allows a buyer several is read again. It ends, since `numbers` rises and has a limit.
        loop {
            let mut args = args![key, "status", "terms"];
            args.extend(buyers.iter().flat_map(|it| (0..numbers).map(|number| wire::order_field(it, number).into())));
            let values: Vec<Option<String>> = self.redis.command("HMGET", &key, args).await?;
            let [status, terms, values @ ..] = &values[..] else { return Err(Error::internal("HMGET is short")) };
            let terms = terms.as_deref().map(serde_json::from_str::<Terms>).transpose().map_err(Error::internal)?;
            // A load brings the orders before the terms.
            let unknown = if status.is_some() { MOST_ORDERS } else { 1 };
            let allowed = terms.as_ref().map_or(unknown, |terms| terms.limit.most_orders()) as u8;
            if allowed <= numbers {
                let id = |value: &String| wire::id_from_hex(value.get(1..=wire::ID_DIGITS)?);
                let ids = values.chunks(numbers.into()).map(|own| own.iter().flatten().filter_map(id).collect());
                return Ok(Roll { ids: ids.collect(), is_whole: matches!(status.as_deref(), Some("open" | "sealed")) });
            }
            numbers = allowed;
        }
    }
}
