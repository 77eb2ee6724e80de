//! Gathers buyers into batches, one for each partition, whatever their sales.

use std::sync::Arc;

use metrics::histogram;
use tokio::sync::Semaphore;

use crate::domain::{
    batcher::{Batcher, call_by_group},
    error::{Error, Result},
    ids::{BuyerId, Partition, VoucherId},
    queue::{Admission, Applicants, OrderQueue},
};

/// For each partition. More than one is in flight only when batches are full.
const MOST_CALLS: usize = 128;
/// For the batches of all partitions that are not full. Redis runs one at a time, and much of its cost is fixed.
const MOST_THIN_CALLS: usize = 2;

type Role = Option<Arc<str>>;
type Applicant = (VoucherId, BuyerId);

pub struct Admissions(Vec<Batcher<(Role, Applicant), Result<Admission>>>);

impl Admissions {
    pub fn new(queue: Arc<dyn OrderQueue>, batch_size: usize) -> Self {
        let thin_calls = Arc::new(Semaphore::new(MOST_THIN_CALLS));
        let batcher = |partition| {
            Batcher::new(batch_size, MOST_CALLS, (queue.clone(), partition), |(queue, partition), batch| async move {
                Ok(call_by_group(batch, |role, buyers| admit(&*queue, partition, role, buyers)).await)
            })
            .sharing(thin_calls.clone())
        };
        Self(Partition::all().map(batcher).collect())
    }

    /// `role` is one that the buyer has, and that the gate has asked for.
    pub async fn ask(&self, sale: VoucherId, buyer: BuyerId, role: Role) -> Result<Admission> {
        self.0[sale.partition().index()].ask((role, (sale, buyer))).await?
    }
}

async fn admit(
    queue: &dyn OrderQueue,
    partition: Partition,
    role: Role,
    batch: Vec<Applicant>,
) -> Result<Vec<Admission>> {
    histogram!("flashgate_admission_batch_size").record(batch.len() as f64);
    let mut batch = Vec::from_iter(batch.into_iter().enumerate());
    batch.sort_by_key(|(_, (sale, _))| *sale);
    let sales = batch.chunk_by(|(_, (one, _)), (_, (next, _))| one == next);
    let sales = sales.map(|same| (same[0].1.0, same.iter().map(|(_, (_, buyer))| buyer.clone()).collect()));
    let admissions = queue.admit(&Applicants { partition, role, sales: sales.collect() }).await?;
    if admissions.len() != batch.len() {
        return Err(Error::internal("the gate has not answered every buyer"));
    }
    let mut answers = Vec::from_iter(batch.iter().map(|(turn, _)| *turn).zip(admissions));
    answers.sort_unstable_by_key(|(turn, _)| *turn);
    Ok(answers.into_iter().map(|(_, admission)| admission).collect())
}
