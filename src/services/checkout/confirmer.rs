//! Holds a win back until MySQL has decided on it, and gives the outcome that is then true.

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

    /// With MySQL known to be away, a wait would only hold up the sale.
    pub fn is_worth_waiting_for(&self, attempt: &Attempt) -> bool {
        let is_open = |own: &Own| own.at_hand().is_none_or(|order| order.is_pending());
        attempt.orders.iter().any(is_open) && self.health.mysql.obstacle().is_none()
    }

    /// A new winner calls `leave` to give up the request's place, so that a crowd of them keeps no buyer out.
    /// `backlog_limit` bounds that crowd. Nothing bounds how often a buyer presses again, so a repeat keeps its place.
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

        // The gate has lost data, so only the ledger knows all that the buyer has.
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

    /// `None` if the order is gone.
    async fn read(&self, own: Own, buyer: &BuyerId) -> Result<Option<Arc<Order>>> {
        Ok(match own {
            Own::AtHand(order) => Some(order),
            Own::Unread(id) => self.watch.finder().find(id).await?.filter(|it| it.buyer == *buyer).map(Arc::new),
        })
    }
}
