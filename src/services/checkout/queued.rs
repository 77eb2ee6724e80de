//! `mode = "queued"`: the gate decides in batches, and the writer follows.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::join_all;
use metrics::histogram;

use super::{Checkout, PURCHASE_TIMEOUT, WaitingRoom};
use crate::{
    domain::{
        batcher::{Batcher, group_by},
        error::{Error, Result, within},
        ids::{BuyerId, Partition, VoucherId},
        order::{Admitted, Attempt},
        queue::{Admission, OrderQueue},
        sale::Closed,
    },
    ledger::Ledger,
    services::sales::{Loader, Presence},
};

/// For each partition. More than one is in flight only when batches are full.
const MOST_CALLS: usize = 128;

pub struct Queued {
    pub admissions: Admissions,
    pub loader: Arc<Loader>,
    pub ledger: Ledger,
    pub waiting_room: WaitingRoom,
}

impl Queued {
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
        let _place = self.waiting_room.enter()?;
        match self.loader.find(voucher).await? {
            Presence::Open => {
                let attempt = self.ask_gate(voucher, buyer).await?;
                attempt.ok_or_else(|| Error::unavailable("The sale", "it is being loaded"))
            }
            Presence::Missing => Ok(Attempt::Closed(Closed::NotFound)),
            Presence::Retired { listed } => Ok(match self.ledger.order_of(voucher, buyer).await? {
                Some(order) => Attempt::AlreadyOrdered(order.id),
                None => Attempt::Closed(if listed { Closed::Ended } else { Closed::NotFound }),
            }),
        }
    }
}

#[async_trait]
impl Checkout for Queued {
    async fn buy(&self, voucher: VoucherId, buyer: &BuyerId) -> Result<Attempt> {
        within(PURCHASE_TIMEOUT, "The sale", async {
            match self.ask_gate(voucher, buyer).await? {
                Some(attempt) => Ok(attempt),
                // Boxed, so that the rare path does not enlarge every request's future.
                None => Box::pin(self.load_and_buy(voucher, buyer)).await,
            }
        })
        .await
    }
}

/// Gathers buyers into batches, one for each partition.
pub struct Admissions(Vec<Batcher<(VoucherId, BuyerId), Result<Admission>>>);

impl Admissions {
    pub fn new(queue: Arc<dyn OrderQueue>, batch_size: usize) -> Self {
        Self(Partition::all().map(|_| Batcher::new(batch_size, MOST_CALLS, queue.clone(), admit)).collect())
    }

    pub async fn ask(&self, sale: VoucherId, buyer: BuyerId) -> Result<Admission> {
        self.0[sale.partition().index()].ask((sale, buyer)).await?
    }
}

/// Makes one call for each sale in the batch, all at once.
async fn admit(queue: Arc<dyn OrderQueue>, batch: Vec<(VoucherId, BuyerId)>) -> Result<Vec<Result<Admission>>> {
    let mut answers = vec![Ok(Admission::NotLoaded); batch.len()];
    let sales = group_by(batch.into_iter().enumerate(), |(_, (sale, _))| *sale);
    let queue = &queue;
    let calls = sales.into_iter().map(|(sale, requests)| async move {
        let (turns, buyers): (Vec<_>, Vec<_>) = requests.into_iter().map(|(turn, (_, buyer))| (turn, buyer)).unzip();
        histogram!("flashgate_admission_batch_size").record(buyers.len() as f64);
        (turns, queue.admit(sale, &buyers).await)
    });
    for (turns, result) in join_all(calls).await {
        match result {
            Ok(admissions) => turns.into_iter().zip(admissions).for_each(|(turn, it)| answers[turn] = Ok(it)),
            Err(error) => turns.into_iter().for_each(|turn| answers[turn] = Err(error.clone())),
        }
    }
    Ok(answers)
}
