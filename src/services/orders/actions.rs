//! Gathers payments and other actions into shared transactions, so that a burst takes few connections.

use std::time::Duration;

use chrono::TimeDelta;

use crate::{
    domain::{
        batcher::Batcher,
        error::{Result, within},
        ids::{OrderId, Partition},
        order::{
            news::News,
            transition::{Action, Command, Step},
        },
    },
    ledger::Ledger,
    redis::Redis,
};

const MOST_PER_TRANSACTION: usize = 250;
/// Small, so that a few dozen payers keep several transactions going. They lock different rows.
const WORTH_A_TRANSACTION: usize = 24;
const MOST_TRANSACTIONS: usize = 3;
/// For its turn and its commit together.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// Each partition has its own, so that one sale's locked row holds up few others.
pub struct Actions(Vec<Batcher<Command, Result<Vec<Step>>>>);

impl Actions {
    pub fn new(ledger: &Ledger, redis: &Redis, grace: TimeDelta) -> Self {
        let batcher = |_| {
            Batcher::new(MOST_PER_TRANSACTION, MOST_TRANSACTIONS, (ledger.clone(), redis.clone(), grace), apply_all)
                .overlapping_from(WORTH_A_TRANSACTION)
        };
        Self(Partition::all().map(batcher).collect())
    }

    /// Gives a step for each order.
    pub async fn apply(&self, ids: Vec<OrderId>, action: Action) -> Result<Vec<Step>> {
        let partition = ids.first().map_or(0, |id| id.partition().index());
        within(LONGEST_WAIT, "The order", self.0[partition].ask((ids, action))).await?
    }
}

async fn apply_all(
    (ledger, redis, grace): (Ledger, Redis, TimeDelta),
    actions: Vec<Command>,
) -> Result<Vec<Result<Vec<Step>>>> {
    let steps = ledger.apply(&actions, grace).await?;
    redis.announce(News::of_changes(actions.into_iter().flat_map(|(ids, _)| ids).collect()));
    Ok(steps)
}
