//! The operator's queries and commands: the backlog, the processes and the webhooks.

use std::sync::Arc;

use super::{
    processes::{Process, Processes},
    sales::Gatekeeper,
};
use crate::{
    domain::{clock::Time, error::Result, ids::Partition, queue::Depth},
    ledger::Ledger,
};
pub use crate::{gate::Backlog, ledger::WebhookBacklog};

pub struct Operations {
    keeper: Arc<dyn Gatekeeper>,
    ledger: Ledger,
    processes: Processes,
}

impl Operations {
    pub fn new(keeper: Arc<dyn Gatekeeper>, ledger: Ledger, processes: Processes) -> Self {
        Self { keeper, ledger, processes }
    }

    /// The orders of all sales that are on their way to MySQL.
    pub async fn backlog(&self) -> Result<Backlog> {
        self.keeper.backlog().await
    }

    /// One partition's backlog, and the depth of its queue.
    pub async fn partition(&self, partition: Partition) -> Result<(Backlog, Option<Depth>)> {
        self.keeper.partition(partition).await
    }

    pub async fn processes(&self) -> Result<Vec<Process>> {
        self.processes.list().await
    }

    /// The events that wait or have failed. `None` while no worker sends webhooks.
    pub async fn webhooks(&self) -> Result<Option<WebhookBacklog>> {
        self.ledger.webhook_backlog().await
    }

    /// Has the events since `since` sent again, and returns how many they are.
    pub async fn resend_webhooks(&self, since: Time, only_failed: bool) -> Result<i64> {
        self.ledger.resend_events(since, only_failed).await
    }
}
