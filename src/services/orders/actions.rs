//! Gathers payments and other actions into shared transactions, so that a burst takes few connections.

use std::time::Duration;

use chrono::TimeDelta;

use crate::{
    domain::{
        batcher::Batcher,
        error::{Result, within},
        ids::{OrderId, Partition},
        transition::{Action, Step},
    },
    ledger::Ledger,
};

const MOST_PER_TRANSACTION: usize = 100;
const MOST_TRANSACTIONS: usize = 2;
/// For its turn and its commit together.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// Each partition has its own, so that one sale's locked row holds up few others.
pub struct Actions(Vec<Batcher<(OrderId, Action), Result<Step>>>);

impl Actions {
    pub fn new(ledger: &Ledger, grace: TimeDelta) -> Self {
        let batcher = |_| {
            Batcher::new(
                MOST_PER_TRANSACTION,
                MOST_TRANSACTIONS,
                (ledger.clone(), grace),
                |(ledger, grace), actions| async move { ledger.apply(&actions, grace).await },
            )
        };
        Self(Partition::all().map(batcher).collect())
    }

    pub async fn apply(&self, id: OrderId, action: Action) -> Result<Step> {
        within(LONGEST_WAIT, "The order", self.0[id.partition().index()].ask((id, action))).await?
    }
}
