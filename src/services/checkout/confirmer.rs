//! Holds a win back until MySQL has decided on it, and gives the outcome that is then true.

use std::sync::Arc;

use crate::{
    domain::{
        error::{Error, Result},
        ids::BuyerId,
        order::{Attempt, Order, Rejection},
        sale::Closed,
    },
    ledger::Ledger,
    services::{Stores, monitor::Health, orders::OrderWatch},
};

pub struct Confirmer {
    watch: Arc<OrderWatch>,
    ledger: Ledger,
    health: Arc<Health>,
}

impl Confirmer {
    pub fn new(stores: &Stores, watch: Arc<OrderWatch>, health: Arc<Health>) -> Self {
        Self { watch, ledger: stores.ledger.clone(), health }
    }

    /// With MySQL known to be away, a wait would only hold up the sale.
    pub fn is_worth_waiting_for(&self, attempt: &Attempt) -> bool {
        !matches!(attempt, Attempt::Closed(_)) && self.health.mysql_obstacle().is_none()
    }

    pub async fn confirm(&self, attempt: Attempt, buyer: &BuyerId) -> Result<Attempt> {
        let (order, won): (_, fn(Arc<Order>) -> Attempt) = match attempt {
            Attempt::Closed(_) => return Ok(attempt),
            Attempt::Accepted(order) => (Some(order), Attempt::Accepted),
            Attempt::Repeated(order) => (Some(order), Attempt::Repeated),
            Attempt::AlreadyOrdered(id) => (
                self.watch.finder().find(id).await?.filter(|order| order.buyer == *buyer).map(Arc::new),
                Attempt::Repeated,
            ),
        };
        let lost = || Error::unavailable("The order", "it was lost before its commit");
        let order = self.watch.decided(order.ok_or_else(lost)?).await.ok_or_else(lost)?;
        match order.rejection {
            None => Ok(won(order)),
            Some(Rejection::SoldOut) => Ok(Attempt::Closed(Closed::SoldOut)),
            Some(Rejection::Duplicate) => {
                Ok(Attempt::Repeated(self.ledger.order_of(order.voucher, buyer).await?.ok_or_else(lost)?.into()))
            }
            Some(Rejection::Other) => Err(lost()),
        }
    }
}
