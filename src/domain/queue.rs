//! The way from admission to the writer.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::{future::BoxFuture, stream::BoxStream};

use super::{
    error::Result,
    ids::{BuyerId, OrderId, Partition, VoucherId},
    order::{
        Admitted, Order,
        purchase::{Ask, Attempt, Own},
    },
};

/// Enqueueing is atomic with admission, so both ends belong to one trait.
///
/// A backend may drop or repeat orders: the sweeper covers the first, and the ledger the second.
#[async_trait]
pub trait OrderQueue: Send + Sync {
    /// Decides each buyer in turn, sale by sale, and enqueues the winners.
    async fn admit(&self, applicants: &Applicants) -> Result<Vec<Admission>>;

    /// Batches, those reclaimed from dead workers included. After an error, ask for a new stream.
    fn deliveries(&self, partition: Partition) -> BoxStream<'_, Result<Delivery>>;

    /// `None` if it keeps no messages in Redis.
    async fn depth(&self, _partition: Partition) -> Result<Option<Depth>> {
        Ok(None)
    }

    /// The first order of the oldest message that Redis keeps, whether a worker has taken it or not. The sweeper leaves
    /// that order and all later ones to the queue.
    async fn oldest(&self, _partition: Partition) -> Result<Option<OrderId>> {
        Ok(None)
    }

    /// What waits inside this process for its delivery.
    fn buffered(&self, _partition: Partition) -> Held {
        Held::default()
    }
}

/// Some messages of one partition that a process has in its memory.
#[derive(Clone, Copy, Default)]
pub struct Held {
    pub messages: usize,
    pub oldest: Option<OrderId>,
}

impl Held {
    pub fn and(self, other: Self) -> Self {
        Self { messages: self.messages + other.messages, oldest: self.oldest.into_iter().chain(other.oldest).min() }
    }
}

/// A partition's messages.
#[derive(Clone, Copy)]
pub struct Depth {
    /// No worker has taken them.
    pub waiting: u64,
    /// A worker has, and has not acknowledged them.
    pub held: u64,
}

/// The buyers of one call to the gate.
pub struct Applicants {
    pub partition: Partition,
    /// A role that they all have, if a sale has asked for it.
    pub role: Option<Arc<str>>,
    /// Each sale comes once, with its buyers in the order of their arrival.
    pub sales: Vec<(VoucherId, Vec<(BuyerId, Ask)>)>,
}

impl Applicants {
    /// Whether any of them waits for the commit.
    pub fn await_commit(&self) -> bool {
        self.sales.iter().flat_map(|(_, buyers)| buyers).any(|(_, ask)| ask.waits)
    }
}

#[derive(Clone, Debug)]
pub enum Admission {
    /// The orders that are at hand are those that this call has made.
    Decided(Attempt),
    /// The sale has an audience. Roles go to the gate only then, so other sales do not pay for them.
    NeedsRole(Arc<str>, Vec<Own>),
    /// A unit is free, but some process still refuses buyers under a lease. Ask again in a moment.
    Leased,
    /// The buyer is being erased, or has just been. See `Ask::overtaken`.
    Overtaken,
    /// The sale admits nobody, but its line may just have given this buyer an order. Only the ledger knows.
    BehindLine,
    BacklogFull,
    NotLoaded,
}

impl Admission {
    pub fn new_orders(&self) -> impl Iterator<Item = &Order> {
        let orders = if let Self::Decided(attempt) = self { &attempt.orders[..] } else { &[] };
        orders.iter().filter_map(|own| Some(&**own.at_hand()?))
    }
}

#[derive(Default)]
pub struct Batch {
    pub orders: Vec<Admitted>,
    pub unreadable: Vec<Unreadable>,
    /// How many they came in.
    pub messages: usize,
    /// Whether a buyer may be waiting for one of the orders.
    pub is_awaited: bool,
}

impl Batch {
    pub fn oldest(&self) -> Option<OrderId> {
        self.orders.iter().map(|order| order.id).min()
    }
}

#[derive(Clone, Debug)]
pub struct Unreadable {
    pub message: Vec<u8>,
    pub reason: String,
}

pub struct Delivery {
    pub batch: Batch,
    /// To be awaited once the batch is written.
    pub ack: BoxFuture<'static, Result<()>>,
}

impl Delivery {
    pub fn new(batch: Batch, ack: impl Future<Output = Result<()>> + Send + 'static) -> Self {
        Self { batch, ack: Box::pin(ack) }
    }
}
