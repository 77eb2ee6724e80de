//! Changes to shops, vouchers and sales. Each goes to MySQL, then to the cache and the gate.

pub mod evictor;
pub mod measurer;
mod shops;
mod vouchers;

use std::sync::Arc;

use super::sales::Sales;
use crate::{cache::Cache, catalogue::Catalogue, domain::clock::Clock, services::Stores};

pub struct Merchant {
    catalogue: Catalogue,
    cache: Arc<Cache>,
    sales: Arc<Sales>,
    clock: Clock,
}

impl Merchant {
    pub fn new(stores: &Stores, sales: Arc<Sales>) -> Self {
        Self { catalogue: stores.catalogue.clone(), cache: stores.cache.clone(), clock: stores.clock.clone(), sales }
    }
}
