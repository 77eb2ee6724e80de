//! Gathers buyers into batches for the gate.

use std::sync::Arc;

use futures_util::future::join_all;
use metrics::histogram;

use crate::domain::{
    batcher::{Batcher, group_by},
    error::Result,
    ids::{BuyerId, Partition, VoucherId},
    ports::{Admission, OrderQueue},
};

/// For each partition. More than one is in flight only when batches are full.
const MOST_CALLS: usize = 128;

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
