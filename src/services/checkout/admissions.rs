//! Gathers buyers into batches, one for each partition, whatever their sales.

use std::sync::Arc;

use metrics::histogram;
use tokio::sync::Semaphore;
use tracing::{Instrument, debug_span};

use crate::{
    domain::{
        batcher::{Batcher, call_by_group},
        error::{Error, Result},
        ids::{BuyerId, Partition, VoucherId},
        order::purchase::Ask,
        queue::{Admission, Applicants, OrderQueue},
    },
    redis::script::MOST_ITEMS,
    telemetry::trace,
};

/// The most calls to the gate that one partition has in flight. It has more than one only when batches are full.
const MOST_CALLS: usize = 128;
/// The most calls in flight with a batch that is not full, over all partitions. Redis runs one script at a time, and
/// much of a call's cost is fixed, so waiting for a fuller batch is cheaper.
const MOST_THIN_CALLS: usize = 2;

/// The role that a buyer shows to the gate. It is `None` until a sale with an audience asks for one.
type Role = Option<Arc<str>>;
type Applicant = (VoucherId, BuyerId, Ask);

/// One batcher for each partition. Buyers who arrive during one call to the gate share the next.
pub struct Admissions(Vec<Batcher<(Role, Applicant), Result<Admission>>>);

impl Admissions {
    pub fn new(queue: Arc<dyn OrderQueue>, batch_size: usize) -> Self {
        let thin_calls = Arc::new(Semaphore::new(MOST_THIN_CALLS));
        let batcher = |partition| {
            Batcher::new(batch_size, MOST_CALLS, (queue.clone(), partition), |(queue, partition), batch| async move {
                Ok(call_by_group(batch, |role, buyers| admit_in_parts(&*queue, partition, role, buyers)).await)
            })
            .sharing(thin_calls.clone())
        };
        Self(Partition::all().map(batcher).collect())
    }

    /// Has the gate decide one buyer, as part of a batch. `role` is one that the buyer has and the gate has asked for.
    pub async fn ask(&self, sale: VoucherId, buyer: BuyerId, ask: Ask, role: Role) -> Result<Admission> {
        self.0[sale.partition().index()].ask((role, (sale, buyer, ask))).await?
    }
}

/// Splits a batch so that no call can make more than `MOST_ITEMS` orders, since a buyer may ask for several.
async fn admit_in_parts(
    queue: &dyn OrderQueue,
    partition: Partition,
    role: Role,
    batch: Vec<Applicant>,
) -> Result<Vec<Admission>> {
    let (largest, mut answers) =
        (batch.iter().map(|(.., ask)| usize::from(ask.quantity)).max().unwrap_or(1), Vec::new());
    for part in batch.chunks(MOST_ITEMS / largest) {
        answers.extend(admit(queue, partition, role.clone(), part).await?);
    }
    Ok(answers)
}

/// Makes one call to the gate, with the buyers grouped by sale. The answers come back in the order of `batch`.
async fn admit(
    queue: &dyn OrderQueue,
    partition: Partition,
    role: Role,
    batch: &[Applicant],
) -> Result<Vec<Admission>> {
    histogram!("flashgate_admission_batch_size").record(batch.len() as f64);
    let mut batch = Vec::from_iter(batch.iter().enumerate());
    batch.sort_by_key(|(_, (sale, ..))| *sale);
    let sales = batch.chunk_by(|(_, (one, ..)), (_, (next, ..))| one == next);
    let sales =
        sales.map(|same| (same[0].1.0, same.iter().map(|(_, (_, buyer, ask))| (buyer.clone(), *ask)).collect()));
    let span = debug_span!("admission", partition = partition.index(), buyers = batch.len());
    let admissions =
        queue.admit(&Applicants { partition, role, sales: sales.collect() }).instrument(span.clone()).await?;
    span.in_scope(|| trace("admitted", admissions.iter().flat_map(Admission::new_orders).map(|order| order.id)));
    if admissions.len() != batch.len() {
        return Err(Error::internal("the gate has not answered every buyer"));
    }
    let mut answers = Vec::from_iter(batch.iter().map(|(turn, _)| *turn).zip(admissions));
    answers.sort_unstable_by_key(|(turn, _)| *turn);
    Ok(answers.into_iter().map(|(_, admission)| admission).collect())
}
