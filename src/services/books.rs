//! Reports and statistics of orders, for staff.

use std::ops::Range;

use crate::{
    domain::{
        clock::Time,
        error::Result,
        ids::{ShopId, VoucherId},
        money::Money,
        order::{
            Status,
            books::{ReportRow, Timeline},
        },
        page::{Page, PageRequest},
    },
    ledger::Ledger,
};

pub struct Books(Ledger);

impl Books {
    pub fn new(ledger: Ledger) -> Self {
        Self(ledger)
    }

    /// A page of the report for a period. With `by_shop`, each shop's scans have a row of their own.
    pub async fn report(
        &self,
        period: Range<Time>,
        shop: Option<ShopId>,
        by_shop: bool,
        page: PageRequest,
    ) -> Result<Page<ReportRow>> {
        self.0.report(period, shop, by_shop, page).await
    }

    /// How many orders a report may have to read.
    pub async fn size(&self) -> Result<u64> {
        Ok(self.0.count_committed().await? as u64)
    }

    /// How the sale's orders came in over time. `None` for a sale without orders.
    pub async fn timeline(&self, sale: VoucherId) -> Result<Option<Timeline>> {
        self.0.timeline(sale).await
    }

    /// How many of the sale's orders have each status. It counts in MySQL, so pending orders are left out.
    pub async fn count_orders(&self, sale: VoucherId) -> Result<Vec<(Status, i64)>> {
        self.0.count_orders(sale).await
    }

    /// What the buyers of a sale that was called off must still get back. `None` for any other sale.
    pub async fn owed(&self, sale: VoucherId) -> Result<Option<Money>> {
        let Some(sale) = self.0.sale(sale).await?.filter(|it| it.terms.called_off_at.is_some()) else {
            return Ok(None);
        };
        self.0.held_for_unused(sale.voucher, &sale.deal.price).await.map(Some)
    }

    pub async fn sold_out_at(&self, sale: VoucherId) -> Result<Option<Time>> {
        Ok(self.0.sale(sale).await?.and_then(|sale| sale.sold_out_at))
    }
}
