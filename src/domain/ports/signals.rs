//! Wake-ups between processes. They may be lost: polling is the guarantee.

use async_trait::async_trait;

use crate::domain::{error::Result, ids::OrderId};

#[async_trait]
pub trait Signals: Send + Sync {
    async fn orders_changed(&self, orders: &[OrderId]) -> Result<()>;
}
