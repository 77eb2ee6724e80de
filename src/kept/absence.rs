//! Tells who has nothing in the sales of a page, with one question to each sale for a whole batch of readers.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use async_trait::async_trait;

use crate::domain::{
    batcher::Batcher,
    error::Result,
    ids::{BuyerId, VoucherId},
};

/// After it the reader asks in the general way, which knows what to do in an outage.
const TIMEOUT: Duration = Duration::from_millis(250);

/// The sales in which somebody has no order, and the lines in which they have no entry.
#[derive(Default)]
pub struct Absence {
    pub sales: BTreeSet<VoucherId>,
    pub lines: BTreeSet<VoucherId>,
}

/// Whoever knows the buyers' orders and entries.
#[async_trait]
pub trait Buyers: Send + Sync {
    /// For each of the buyers, whether they have nothing there.
    async fn are_absent(&self, absence: &Absence, buyers: &[BuyerId]) -> Result<Vec<bool>>;
}

/// Each page has its own, so a server that hangs holds up only the pages that need it.
pub struct AbsenceCheck(Batcher<BuyerId, bool>);

impl AbsenceCheck {
    /// `None` if there is nothing to ask.
    pub fn new(absence: Absence, known: Arc<dyn Buyers>) -> Option<Self> {
        (absence.sales.len() + absence.lines.len() > 0).then(|| {
            Self(Batcher::new(128, 4, (known, Arc::new(absence)), |(known, absence), buyers| async move {
                known.are_absent(&absence, &buyers).await
            }))
        })
    }

    /// False also if that cannot be told in time.
    pub async fn is_absent(&self, buyer: &BuyerId) -> bool {
        matches!(tokio::time::timeout(TIMEOUT, self.0.ask(buyer.clone())).await, Ok(Ok(true)))
    }
}
