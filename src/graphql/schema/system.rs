//! The server itself.

use async_graphql::{Context, Object};
use tokio::sync::OnceCell;

use super::{scalars::DateTime, webhooks::Webhooks};
use crate::{
    domain::rights::Right,
    gate::Backlog,
    graphql::{
        context::Access,
        error::{Nullable, Result, nullable},
    },
};

#[derive(Default)]
pub struct SystemQuery;

#[Object]
impl SystemQuery {
    /// The clock that opens and closes sales. Count down by it, not by the device's.
    async fn server_time(&self, ctx: &Context<'_>) -> DateTime {
        DateTime(ctx.services().clock.now())
    }

    /// For admins: how this server is set up, and how far the writers are behind.
    async fn system(&self, ctx: &Context<'_>) -> Result<System> {
        ctx.require(Right::Administer).map(|_| System(OnceCell::new()))
    }
}

pub struct System(OnceCell<Backlog>);

impl System {
    async fn backlog(&self, ctx: &Context<'_>) -> Result<&Backlog> {
        Ok(self.0.get_or_try_init(|| ctx.services().keeper.backlog()).await?)
    }
}

/// The server that answers.
#[Object]
impl System {
    /// Flashgate's version.
    async fn version(&self) -> &str {
        env!("CARGO_PKG_VERSION")
    }

    /// The `mode` setting.
    async fn mode(&self, ctx: &Context<'_>) -> String {
        ctx.services().settings.mode.to_string()
    }

    /// The `queue` setting.
    async fn queue(&self, ctx: &Context<'_>) -> String {
        ctx.services().settings.queue.to_string()
    }

    /// The `cache` setting.
    async fn cache(&self, ctx: &Context<'_>) -> String {
        ctx.services().settings.cache.to_string()
    }

    /// How the sending of events stands. Null while no worker with a `webhook_url` is running.
    async fn webhooks(&self, ctx: &Context<'_>) -> Nullable<Webhooks> {
        nullable(async { Ok(Box::pin(ctx.services().ledger.webhook_backlog()).await?.map(Into::into)) }).await
    }

    /// How many orders, of all sales, are on their way to MySQL.
    async fn pending_orders(&self, ctx: &Context<'_>) -> Result<u64> {
        Ok(self.backlog(ctx).await?.orders)
    }

    /// How long the oldest of them has waited. Null when there is none.
    async fn oldest_pending_seconds(&self, ctx: &Context<'_>) -> Nullable<f64> {
        nullable(async { Ok(self.backlog(ctx).await?.age_seconds(ctx.services().clock.now())) }).await
    }
}
