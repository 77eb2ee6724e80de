//! A lock shared by all processes. It saves work; no promise rests on it.

use std::time::Duration;

use async_trait::async_trait;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::domain::error::Result;

#[async_trait]
pub trait Locks: Send + Sync {
    /// `None` if another holder kept it for all of `wait`.
    async fn acquire(&self, name: &str, wait: Duration) -> Result<Option<Lease>>;
}

/// Renewed while held, and released on drop.
pub struct Lease {
    release: DropGuard,
    keeper: JoinHandle<()>,
}

impl Lease {
    /// `keeper` renews the lease. It ends when the lease is lost, or has released it on `release`.
    pub fn new(release: CancellationToken, keeper: JoinHandle<()>) -> Self {
        Self { release: release.drop_guard(), keeper }
    }

    pub fn is_held(&self) -> bool {
        !self.keeper.is_finished()
    }

    /// Like dropping it, but waits until the lock is free.
    pub async fn release(self) {
        drop(self.release);
        self.keeper.await.ok();
    }
}
