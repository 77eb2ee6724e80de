//! `mode = "locked"`: `direct` under a lock for each buyer and voucher, so that a double click does not reach MySQL
//! twice at once.

use async_trait::async_trait;

use super::{Direct, PURCHASE_TIMEOUT, Seller};
use crate::{
    domain::{
        caller::Caller,
        error::{Result, within},
        ids::VoucherId,
        order::purchase::{Ask, Attempt},
    },
    redis::Redis,
    services::Stores,
};

pub struct Locked {
    direct: Direct,
    redis: Redis,
}

impl Locked {
    pub fn new(stores: &Stores) -> Self {
        Self { direct: Direct::new(stores), redis: stores.redis.clone() }
    }
}

#[async_trait]
impl Seller for Locked {
    async fn buy(&self, voucher: VoucherId, caller: &Caller, ask: Ask) -> Result<Attempt> {
        let name = format!("buy:{voucher}:{}", caller.buyer.as_str());
        // MySQL's unique key prevents a second order even without the lock, so a click that waits too long goes ahead.
        let lock = within(PURCHASE_TIMEOUT, "Redis", self.redis.lock(&name, PURCHASE_TIMEOUT / 2)).await?;
        let attempt = self.direct.buy(voucher, caller, ask).await;
        drop(lock);
        attempt
    }
}
