//! Checks that a caller has no order and no entry in the sales of a kept answer, and so may be given that answer.
//!
//! Callers are checked in batches, with one question to each sale for a whole batch.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use async_trait::async_trait;

use crate::domain::{
    batcher::Batcher,
    error::Result,
    ids::{BuyerId, VoucherId},
};

/// How long a caller waits for the check. After that the query is executed as usual, since the resolvers know what to
/// do in an outage.
const TIMEOUT: Duration = Duration::from_millis(250);

/// The sales in which a caller must have no order, and the lines in which they must have no entry, to share an answer.
#[derive(Default)]
pub struct Absence {
    pub sales: BTreeSet<VoucherId>,
    pub lines: BTreeSet<VoucherId>,
}

/// The service that looks up buyers' orders and entries.
#[async_trait]
pub trait Buyers: Send + Sync {
    /// For each of the buyers, whether they have no order in `absence.sales` and no entry in `absence.lines`.
    async fn are_absent(&self, absence: &Absence, buyers: &[BuyerId]) -> Result<Vec<bool>>;
}

/// The batched check for one kept answer. Each answer has its own, so a Redis or a MySQL that hangs holds up only the
/// answers that need it.
pub struct AbsenceCheck(Batcher<BuyerId, bool>);

impl AbsenceCheck {
    /// Returns `None` if `absence` names no sale and no line, so that there is nothing to check.
    pub fn new(absence: Absence, known: Arc<dyn Buyers>) -> Option<Self> {
        (absence.sales.len() + absence.lines.len() > 0).then(|| {
            Self(Batcher::new(128, 4, (known, Arc::new(absence)), |(known, absence), buyers| async move {
                known.are_absent(&absence, &buyers).await
            }))
        })
    }

    /// Whether the buyer has no order and no entry in the answer's sales. False also if the check fails or times out.
    pub async fn is_absent(&self, buyer: &BuyerId) -> bool {
        matches!(tokio::time::timeout(TIMEOUT, self.0.ask(buyer.clone())).await, Ok(Ok(true)))
    }
}
