//! `mode = "direct"`: one MySQL transaction for each winner.

use std::sync::Arc;

use async_trait::async_trait;

use super::{Attempt, Checkout};
use crate::domain::{
    error::Result,
    ids::{BuyerId, VoucherId},
    order::Admitted,
    ports::{Catalogue, Ledger, Mint},
    sale::Closed,
};

pub struct Direct {
    pub catalogue: Arc<dyn Catalogue>,
    pub mint: Arc<dyn Mint>,
    pub ledger: Arc<dyn Ledger>,
}

#[async_trait]
impl Checkout for Direct {
    async fn buy(&self, voucher: VoucherId, buyer: &BuyerId) -> Result<Attempt> {
        let (id, found) = tokio::try_join!(self.mint.order_id(voucher), self.catalogue.voucher(voucher))?;
        if found.is_none_or(|voucher| voucher.sale.is_none()) {
            return Ok(Attempt::Closed(Closed::NotFound));
        }
        self.ledger.sell(&Admitted { id, voucher, buyer: buyer.clone() }).await
    }
}
