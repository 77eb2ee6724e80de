//! `mode = "direct"`: one MySQL transaction for each winner.

use std::sync::Arc;

use async_trait::async_trait;

use super::Seller;
use crate::{
    cache::Cache,
    domain::{
        caller::Caller,
        error::Result,
        ids::VoucherId,
        order::purchase::{Ask, Attempt, Outcome, Own},
        sale::Closed,
    },
    gate::Gate,
    ledger::Ledger,
    services::{
        Stores,
        processes::{Activity, Carrier},
    },
};

pub struct Direct {
    cache: Arc<Cache>,
    /// Used only to make order ids. This mode loads no sale into Redis.
    gate: Gate,
    ledger: Ledger,
    activity: Arc<Activity>,
}

impl Direct {
    pub fn new(stores: &Stores) -> Self {
        Self {
            cache: stores.cache.clone(),
            gate: stores.gate.clone(),
            ledger: stores.ledger.clone(),
            activity: stores.activity.clone(),
        }
    }
}

#[async_trait]
impl Seller for Direct {
    async fn buy(&self, voucher: VoucherId, caller: &Caller, ask: Ask) -> Result<Attempt> {
        let (ids, found) =
            tokio::try_join!(self.gate.make_order_ids(voucher, ask.quantity.into()), self.cache.voucher(voucher))?;
        if found.is_none_or(|voucher| voucher.sale.is_none()) {
            return Ok(Closed::NotFound.into());
        }
        let attempt = self.ledger.sell(voucher, caller, ask, &ids).await?;
        if attempt.outcome == Outcome::Accepted {
            let new = Vec::from_iter(attempt.orders.iter().map(Own::id).filter(|id| ids.contains(id)));
            self.activity.note_written(Carrier::Direct, new.into_iter());
        }
        Ok(attempt)
    }
}
