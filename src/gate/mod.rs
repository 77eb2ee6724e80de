//! The gate: the sales in Redis, where purchases are decided, and the orders that are on their way to the ledger.
//!
//! Each script in lua/gate/ is called by one function here, which usually has the same name.

mod admit;
mod buyers;
mod erasure;
mod ids;
mod inspect;
mod pauses;
mod rounds;
mod sales;
mod settle;
mod unsettled;
pub mod wire;

pub(crate) use self::admit::admit_script;
pub use self::{
    buyers::KnownOrders,
    inspect::{LEASE_LIFE, SaleLease},
    sales::{LoadNeed, ScanPage},
    unsettled::Backlog,
};
use crate::{domain::ids::VoucherId, redis::Redis};

#[derive(Clone)]
pub struct Gate {
    redis: Redis,
}

impl Gate {
    pub fn new(redis: Redis) -> Self {
        Self { redis }
    }

    /// The sale's hash, and its partition's unsettled set.
    fn sale_keys(&self, sale: VoucherId) -> [String; 2] {
        let keys = self.redis.keys();
        [keys.sale(sale), keys.unsettled(sale.partition())]
    }
}
