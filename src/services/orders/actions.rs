//! Gathers payments and other actions into shared transactions (group commit), so that a burst takes few connections.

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
/// How many actions must wait before a further transaction starts beside a running one. It is small, so that a few
/// dozen payers keep several transactions going. Those lock different rows.
const WORTH_A_TRANSACTION: usize = 24;
const MOST_TRANSACTIONS: usize = 3;
/// How long an action may take, from joining a batch to its commit.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

/// One batcher for each partition, so that one sale's locked row holds up few other sales.
pub struct Actions(Vec<Batcher<Command, Result<Vec<Step>>>>);

impl Actions {
    pub fn new(ledger: &Ledger, redis: &Redis, grace: TimeDelta) -> Self {
        let batcher = |_| {
            Batcher::new(MOST_PER_TRANSACTION, MOST_TRANSACTIONS, (ledger.clone(), redis.clone(), grace), apply_all)
                .overlapping_from(WORTH_A_TRANSACTION)
        };
        Self(Partition::all().map(batcher).collect())
    }

    /// Applies the action to the orders, and returns a step for each.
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
