//! `mode = "queued"`: the gate decides in batches, and the writer follows.

use std::sync::Arc;

use async_trait::async_trait;

use super::{Admissions, Attempt, Checkout, REDIS_PATIENCE};
use crate::domain::{
    error::{Error, Result, within},
    ids::{BuyerId, VoucherId},
    order::Admitted,
    ports::{Admission, OrderBook, OrderQueue},
    sale::Closed,
    services::{Loader, Presence},
};

pub struct Queued {
    admissions: Admissions,
    loader: Arc<Loader>,
    book: Arc<dyn OrderBook>,
}

impl Queued {
    pub fn new(queue: Arc<dyn OrderQueue>, batch_size: usize, loader: Arc<Loader>, book: Arc<dyn OrderBook>) -> Self {
        Self { admissions: Admissions::new(queue, batch_size), loader, book }
    }

    /// `None` if the sale is not in the gate.
    async fn ask_gate(&self, voucher: VoucherId, buyer: &BuyerId) -> Result<Option<Attempt>> {
        Ok(Some(match self.admissions.ask(voucher, buyer.clone()).await? {
            Admission::Accepted(id) => {
                Attempt::Accepted(Admitted { id, voucher, buyer: buyer.clone() }.pending().into())
            }
            Admission::AlreadyOrdered(id) => Attempt::AlreadyOrdered(id),
            Admission::Closed(reason) => Attempt::Closed(reason),
            Admission::BacklogFull => return Err(Error::unavailable("The sale", "its backlog is full")),
            Admission::NotLoaded => return Ok(None),
        }))
    }

    async fn load_and_buy(&self, voucher: VoucherId, buyer: &BuyerId) -> Result<Attempt> {
        match self.loader.find(voucher).await? {
            Presence::Open => {
                let attempt = self.ask_gate(voucher, buyer).await?;
                attempt.ok_or_else(|| Error::unavailable("The sale", "it is being loaded"))
            }
            Presence::Missing => Ok(Attempt::Closed(Closed::NotFound)),
            Presence::Retired { listed } => Ok(match self.book.order_of(voucher, buyer).await? {
                Some(order) => Attempt::AlreadyOrdered(order.id),
                None => Attempt::Closed(if listed { Closed::Ended } else { Closed::NotFound }),
            }),
        }
    }
}

#[async_trait]
impl Checkout for Queued {
    async fn buy(&self, voucher: VoucherId, buyer: &BuyerId) -> Result<Attempt> {
        within(REDIS_PATIENCE, "The sale", async {
            match self.ask_gate(voucher, buyer).await? {
                Some(attempt) => Ok(attempt),
                // Boxed, so that the rare path does not enlarge every request's future.
                None => Box::pin(self.load_and_buy(voucher, buyer)).await,
            }
        })
        .await
    }
}
