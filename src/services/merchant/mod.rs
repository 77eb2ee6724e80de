//! Changes to shops, vouchers and sales. Each goes to MySQL, then to the cache and the gate.

pub mod blocker;
pub mod evictor;
pub mod measurer;
mod shops;
mod vouchers;

use std::sync::Arc;

use super::sales::Sales;
use crate::{
    cache::Cache,
    catalogue::Catalogue,
    domain::{
        catalogue::{history::Change, voucher::Voucher},
        clock::Clock,
        error::Result,
        ids::{ShopId, VoucherId},
        page::{Page, PageRequest},
    },
    ledger::Ledger,
    services::Stores,
};

pub struct Merchant {
    catalogue: Catalogue,
    ledger: Ledger,
    cache: Arc<Cache>,
    sales: Arc<Sales>,
    clock: Clock,
}

impl Merchant {
    pub fn new(stores: &Stores, sales: Arc<Sales>) -> Self {
        let Stores { catalogue, ledger, cache, clock, .. } = stores;
        Self { catalogue: catalogue.clone(), ledger: ledger.clone(), cache: cache.clone(), clock: clock.clone(), sales }
    }

    /// The voucher as MySQL has it now, bypassing the cache.
    pub async fn voucher(&self, id: VoucherId) -> Result<Option<Arc<Voucher>>> {
        self.catalogue.voucher(id).await
    }

    /// The shop that a sale belongs to, if the gate knows it. This needs no MySQL, so a manager's right to pause a sale
    /// can be checked while MySQL is away.
    pub async fn shop_of_sale(&self, sale: VoucherId) -> Result<Option<ShopId>> {
        self.sales.keeper().shop_of(sale).await
    }

    /// Who has changed the voucher or its sale, newest first.
    pub async fn history(&self, voucher: VoucherId, page: PageRequest) -> Result<Page<Arc<Change>>> {
        self.ledger.history(voucher, page).await
    }
}
