//! `mode = "queued"`: the gate decides in batches, and the writer follows.

use std::sync::Arc;

use async_trait::async_trait;
use metrics::histogram;

use super::{Checkout, PURCHASE_TIMEOUT, WaitingRoom};
use crate::{
    domain::{
        batcher::{Batcher, call_by_group},
        caller::Caller,
        clock::Clock,
        error::{Error, Result, within},
        ids::{BuyerId, Partition, VoucherId},
        order::{Admitted, Attempt},
        queue::{Admission, Door, OrderQueue},
        sale::Closed,
    },
    ledger::Ledger,
    services::sales::{Loader, Presence},
};

/// For each partition. More than one is in flight only when batches are full.
const MOST_CALLS: usize = 128;
/// A member asks twice: without a role, and with the one that the gate names.
const MOST_DOORS: usize = 3;

pub struct Queued {
    pub admissions: Admissions,
    pub loader: Arc<Loader>,
    pub ledger: Ledger,
    pub clock: Clock,
    pub waiting_room: WaitingRoom,
}

impl Queued {
    /// `None` if the sale is not in the gate.
    async fn ask_gate(&self, voucher: VoucherId, caller: &Caller) -> Result<Option<Attempt>> {
        let mut door = Door::from(voucher);
        for _ in 0..MOST_DOORS {
            return Ok(Some(match self.admissions.ask(door, caller.buyer.clone()).await? {
                Admission::Accepted(id) => {
                    Attempt::Accepted(Admitted { id, voucher, buyer: caller.buyer.clone() }.pending().into())
                }
                Admission::AlreadyOrdered(id) => Attempt::AlreadyOrdered(id),
                Admission::Closed(reason) => Attempt::Closed(reason),
                Admission::NeedsRole(role) if caller.has_role(&role) => {
                    door = Door { sale: voucher, role: Some(role) };
                    continue;
                }
                Admission::NeedsRole(_) => Attempt::Closed(Closed::NotEligible),
                Admission::BacklogFull => return Err(Error::unavailable("The sale", "its backlog is full")),
                Admission::NotLoaded => return Ok(None),
            }));
        }
        Err(Error::unavailable("The sale", "its audience keeps changing"))
    }

    async fn load_and_buy(&self, voucher: VoucherId, caller: &Caller) -> Result<Attempt> {
        let _place = self.waiting_room.enter()?;
        match self.loader.find(voucher).await? {
            Presence::Open => {
                let attempt = self.ask_gate(voucher, caller).await?;
                attempt.ok_or_else(|| Error::unavailable("The sale", "it is being loaded"))
            }
            Presence::Missing => Ok(Attempt::Closed(Closed::NotFound)),
            Presence::Retired(terms) => Ok(match self.ledger.order_of(voucher, &caller.buyer).await? {
                Some(order) => Attempt::AlreadyOrdered(order.id),
                None => Attempt::Closed(terms.closed_to(caller, self.clock.now(), 0).unwrap_or(Closed::Ended)),
            }),
        }
    }
}

#[async_trait]
impl Checkout for Queued {
    async fn buy(&self, voucher: VoucherId, caller: &Caller) -> Result<Attempt> {
        within(PURCHASE_TIMEOUT, "The sale", async {
            match self.ask_gate(voucher, caller).await? {
                Some(attempt) => Ok(attempt),
                // Boxed, so that the rare path does not enlarge every request's future.
                None => Box::pin(self.load_and_buy(voucher, caller)).await,
            }
        })
        .await
    }
}

/// Gathers buyers into batches, one for each partition.
pub struct Admissions(Vec<Batcher<(Door, BuyerId), Result<Admission>>>);

impl Admissions {
    pub fn new(queue: Arc<dyn OrderQueue>, batch_size: usize) -> Self {
        Self(Partition::all().map(|_| Batcher::new(batch_size, MOST_CALLS, queue.clone(), admit)).collect())
    }

    pub async fn ask(&self, door: Door, buyer: BuyerId) -> Result<Admission> {
        self.0[door.sale.partition().index()].ask((door, buyer)).await?
    }
}

/// Makes one call for each door in the batch, all at once.
async fn admit(queue: Arc<dyn OrderQueue>, batch: Vec<(Door, BuyerId)>) -> Result<Vec<Result<Admission>>> {
    let queue = &queue;
    let call = |door, buyers: Vec<_>| async move {
        histogram!("flashgate_admission_batch_size").record(buyers.len() as f64);
        queue.admit(&door, &buyers).await
    };
    Ok(call_by_group(batch, call).await)
}
