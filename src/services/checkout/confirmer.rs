//! Holds a win back until MySQL has decided on it, and gives the outcome that is then true.

use std::sync::Arc;

use futures_util::future::try_join_all;

use crate::{
    domain::{
        error::{Error, Result},
        ids::BuyerId,
        order::{
            Order, Rejection,
            purchase::{Ask, Attempt, Outcome, Own},
        },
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
        !attempt.orders.is_empty() && self.health.mysql_obstacle().is_none()
    }

    pub async fn confirm(&self, attempt: Attempt, buyer: &BuyerId, ask: Ask) -> Result<Attempt> {
        let orders = try_join_all(attempt.orders.into_iter().map(|own| self.decided(own, buyer))).await?;
        let has = |rejection| orders.iter().any(|order| order.rejection == Some(rejection));
        let Some(rejected) = orders.iter().find(|order| order.rejection.is_some()) else {
            return Ok(Attempt { orders: orders.into_iter().map(Own::AtHand).collect(), ..attempt });
        };
        // The gate has lost data, so only the ledger knows what the buyer has.
        match Box::pin(self.ledger.orders_of(rejected.voucher, buyer)).await? {
            own if own.len() >= ask.total() => Ok(Attempt::new(Outcome::AlreadyOrdered, own)),
            own if has(Rejection::SoldOut) => Ok(Attempt::new(Outcome::Closed(Closed::SoldOut), own)),
            _ => Err(lost()),
        }
    }

    async fn decided(&self, own: Own, buyer: &BuyerId) -> Result<Arc<Order>> {
        let order = match own {
            Own::AtHand(order) => Some(order),
            Own::Unread(id) => self.watch.finder().find(id).await?.filter(|it| it.buyer == *buyer).map(Arc::new),
        };
        self.watch.decided(order.ok_or_else(lost)?).await.ok_or_else(lost)
    }
}

fn lost() -> Error {
    Error::unavailable("The order", "it was lost before its commit")
}
