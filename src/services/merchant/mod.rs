//! Changes to shops, vouchers and sales. Each goes to MySQL, then to the cache and the gate.

pub mod evictor;
pub mod measurer;
mod shops;
mod vouchers;

use std::sync::Arc;

use super::sales::Sales;
use crate::{cache::Cache, catalogue::Catalogue, domain::clock::Clock};

pub struct Merchant {
    pub catalogue: Catalogue,
    pub cache: Arc<Cache>,
    pub sales: Arc<Sales>,
    pub clock: Clock,
}
