//! Makes a winner wait until MySQL has confirmed or rejected the orders, so that the answer is final.

use std::{collections::BTreeMap, sync::Arc};

use futures_util::future::{join_all, try_join_all};

use super::WaitingRoom;
use crate::{
    domain::{
        error::{Error, Result},
        ids::{BuyerId, VoucherId},
        order::{
            Order, Rejection,
            purchase::{Ask, Attempt, Outcome, Own},
        },
        sale::Closed,
    },
    ledger::Ledger,
    services::{Stores, health::Health, orders::OrderWatch},
};

pub struct Confirmer {
    watch: Arc<OrderWatch>,
    ledger: Ledger,
    health: Arc<Health>,
    waiting_room: WaitingRoom,
}

impl Confirmer {
    pub fn new(stores: &Stores, watch: Arc<OrderWatch>, health: Arc<Health>, waiting_room: WaitingRoom) -> Self {
        Self { watch, ledger: stores.ledger.clone(), health, waiting_room }
    }

    /// Whether one of the orders may still be pending, and MySQL is up. While MySQL is known to be away, waiting would
    /// only hold up the sale.
    pub fn is_worth_waiting_for(&self, attempt: &Attempt) -> bool {
        let is_open = |own: &Own| own.at_hand().is_none_or(|order| order.is_pending());
        attempt.orders.iter().any(is_open) && self.health.mysql.obstacle().is_none()
    }

    /// Waits for the ledger's decision on the orders, and gives the outcome that is then true.
    ///
    /// For a new winner it calls `leave`, which gives up the request's place in its lane, so that a crowd of winners
    /// keeps no buyer out. `backlog_limit` bounds that crowd. Nothing bounds how often a buyer presses again, so a
    /// repeated purchase keeps its place.
    pub async fn confirm(
        &self,
        (voucher, buyer, ask): (VoucherId, &BuyerId, Ask),
        Attempt { outcome, orders }: Attempt,
        leave: impl FnOnce(),
    ) -> Result<Attempt> {
        let new = Vec::from_iter(orders.iter().filter_map(|own| Some(own.at_hand()?.id)));
        let mut place = (new.len() < orders.len()).then(|| self.waiting_room.enter()).transpose()?;
        let orders = try_join_all(orders.into_iter().map(|own| self.read(own, buyer))).await?;
        if !new.is_empty() {
            drop(place.take());
            leave();
        }
        let decided = join_all(orders.into_iter().map(async |order| self.watch.decided(order?).await)).await;
        let stands = |order: &Arc<Order>| order.rejection.is_none();
        if decided.iter().all(|order| order.as_ref().is_some_and(stands)) {
            return Ok(Attempt { outcome, orders: decided.into_iter().flatten().map(Own::AtHand).collect() });
        }

        // An order was rejected or is gone, so the gate has lost data. Only the ledger knows all the buyer's orders.
        let is_sold_out = decided.iter().flatten().any(|order| order.rejection == Some(Rejection::SoldOut));
        let survivors = decided.into_iter().flatten().filter(stands).map(Arc::unwrap_or_clone);
        let mut own = BTreeMap::from_iter(survivors.map(|order| (order.id, order)));
        own.extend(Box::pin(self.ledger.orders_of(voucher, buyer)).await?.into_iter().map(|order| (order.id, order)));
        let outcome = match () {
            () if new.iter().any(|id| own.contains_key(id)) => Outcome::Accepted,
            () if own.len() >= ask.total() => Outcome::AlreadyOrdered,
            () if is_sold_out => Outcome::Closed(Closed::SoldOut),
            () => return Err(Error::unavailable("The order", "it was lost before its commit")),
        };
        Ok(Attempt::new(outcome, own.into_values()))
    }

    /// Reads an order of which the gate gave only the id. `None` if the order is gone, or is not this buyer's.
    async fn read(&self, own: Own, buyer: &BuyerId) -> Result<Option<Arc<Order>>> {
        Ok(match own {
            Own::AtHand(order) => Some(order),
            Own::Unread(id) => self.watch.finder().find(id).await?.filter(|it| it.buyer == *buyer).map(Arc::new),
        })
    }
}
