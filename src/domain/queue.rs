//! The `OrderQueue` trait, which carries admitted orders from the gate to the writer, and the types that it exchanges.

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

/// Admits buyers, and delivers their orders to the writer. A queue in Redis enqueues in the same script that admits,
/// so both ends belong to one trait, and it has no `enqueue`.
///
/// A backend may drop or repeat orders. The sweeper writes an order that was dropped, and the ledger recognises a
/// repeat.
#[async_trait]
pub trait OrderQueue: Send + Sync {
    /// Decides each buyer in turn, sale by sale, and enqueues the winners.
    async fn admit(&self, applicants: &Applicants) -> Result<Vec<Admission>>;

    /// Streams a partition's batches, including those reclaimed from dead workers. After an error, ask for a new
    /// stream.
    fn deliveries(&self, partition: Partition) -> BoxStream<'_, Result<Delivery>>;

    /// Counts a partition's messages in Redis. `None` if this backend keeps no messages there.
    async fn depth(&self, _partition: Partition) -> Result<Option<Depth>> {
        Ok(None)
    }

    /// The first order of the oldest message that Redis keeps, whether a worker has taken it or not. The sweeper leaves
    /// that order and all later ones to the queue.
    async fn oldest(&self, _partition: Partition) -> Result<Option<OrderId>> {
        Ok(None)
    }

    /// The messages that wait in this process's memory to be delivered.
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

/// How many messages a partition has in Redis.
#[derive(Clone, Copy)]
pub struct Depth {
    /// Messages that no worker has taken.
    pub waiting: u64,
    /// Messages that a worker has taken, and has not acknowledged yet.
    pub held: u64,
}

/// The buyers of one call to the gate.
pub struct Applicants {
    pub partition: Partition,
    /// A role that all these buyers have. It is set only after a sale has answered `Admission::NeedsRole`.
    pub role: Option<Arc<str>>,
    /// Each sale comes once, with its buyers in the order of their arrival.
    pub sales: Vec<(VoucherId, Vec<(BuyerId, Ask)>)>,
}

impl Applicants {
    /// Whether any of the buyers waits for the commit.
    pub fn await_commit(&self) -> bool {
        self.sales.iter().flat_map(|(_, buyers)| buyers).any(|(_, ask)| ask.waits)
    }
}

/// The gate's answer for one buyer.
#[derive(Clone, Debug)]
pub enum Admission {
    /// The buyer has won or lost. The orders that this call has made are `Own::AtHand`, and earlier ones are only ids.
    Decided(Attempt),
    /// The sale is only for buyers with this role, so ask again with it if the buyer has it. The buyer's earlier orders
    /// come along. Roles are sent to the gate only on demand, so that sales without an audience do not pay for them.
    NeedsRole(Arc<str>, Vec<Own>),
    /// A unit is free, but some process still refuses buyers under a lease. Ask again in a moment.
    Leased,
    /// The buyer is being erased, or has just been. See `Ask::overtaken`.
    Overtaken,
    /// The sale admits nobody, but its line may just have given this buyer an order. Only the ledger knows.
    BehindLine,
    /// Too many orders are waiting for the writer. See the setting `backlog_limit`.
    BacklogFull,
    /// The gate does not have the sale open.
    NotLoaded,
}

impl Admission {
    pub fn new_orders(&self) -> impl Iterator<Item = &Order> {
        let orders = if let Self::Decided(attempt) = self { &attempt.orders[..] } else { &[] };
        orders.iter().filter_map(|own| Some(&**own.at_hand()?))
    }
}

/// What the writer takes from a queue at once.
#[derive(Default)]
pub struct Batch {
    pub orders: Vec<Admitted>,
    pub unreadable: Vec<Unreadable>,
    /// How many queue messages the batch was made from.
    pub messages: usize,
    /// Whether a buyer may be waiting for one of the orders.
    pub is_awaited: bool,
}

impl Batch {
    pub fn oldest(&self) -> Option<OrderId> {
        self.orders.iter().map(|order| order.id).min()
    }
}

/// A queue message that could not be parsed. The ledger keeps it for an operator to read.
#[derive(Clone, Debug)]
pub struct Unreadable {
    pub message: Vec<u8>,
    pub reason: String,
}

pub struct Delivery {
    pub batch: Batch,
    /// Acknowledges the batch to the queue. Await it once the batch is written.
    pub ack: BoxFuture<'static, Result<()>>,
}

impl Delivery {
    pub fn new(batch: Batch, ack: impl Future<Output = Result<()>> + Send + 'static) -> Self {
        Self { batch, ack: Box::pin(ack) }
    }
}
