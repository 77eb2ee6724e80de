//! The queries about the server itself: its clock, settings, backlog and processes.

use std::sync::Arc;

use async_graphql::{Context, Object, SimpleObject};
use futures_util::future::try_join_all;

use super::{scalars::DateTime, webhooks::Webhooks};
use crate::{
    domain::{error, ids, rights::Right},
    graphql::{
        budget::{
            List,
            lookups::{Cost, once},
        },
        context::Access,
        error::{Nullable, Result, nullable},
    },
    services::{operations::Backlog, processes},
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
        ctx.require(Right::Administer).map(|_| System)
    }
}

pub struct System;

impl System {
    async fn backlog(&self, ctx: &Context<'_>) -> Result<Arc<Backlog>> {
        once(ctx, Cost::QUERY, String::new(), ctx.services().operations.backlog()).await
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

    /// The backlog of webhook events. Null while no worker with a `webhook_url` is running.
    async fn webhooks(&self, ctx: &Context<'_>) -> Nullable<Webhooks> {
        let backlog = once(ctx, Cost::QUERY, String::new(), ctx.services().operations.webhooks());
        nullable(async { Ok(Arc::unwrap_or_clone(backlog.await?).map(Into::into)) }).await
    }

    /// The backlog of each partition. A sale belongs to the partition whose number is its voucher's id mod 16.
    async fn partitions(&self, ctx: &Context<'_>) -> Result<List<Partition>> {
        let services = ctx.services();
        let look = async |partition: ids::Partition| {
            let (backlog, depth) = services.operations.partition(partition).await?;
            error::Result::<_>::Ok(Partition {
                number: partition.index(),
                pending_orders: backlog.orders,
                oldest_pending_seconds: backlog.age_seconds(services.clock.now()),
                waiting_messages: depth.map(|depth| depth.waiting),
                held_messages: depth.map(|depth| depth.held),
            })
        };
        let all = once(ctx, Cost::QUERY, String::new(), try_join_all(ids::Partition::all().map(look))).await?;
        Ok(all.iter().cloned().collect())
    }

    /// The processes that have reported in the last 3 s, oldest first. Each reports twice a second.
    async fn processes(&self, ctx: &Context<'_>) -> Result<List<Process>> {
        let all = once(ctx, Cost::QUERY, String::new(), ctx.services().operations.processes()).await?;
        Ok(all.iter().cloned().map(Into::into).collect())
    }

    /// How many orders, of all sales, are on their way to MySQL.
    async fn pending_orders(&self, ctx: &Context<'_>) -> Result<u64> {
        Ok(self.backlog(ctx).await?.orders)
    }

    /// How long the oldest pending order has waited. Null when there is none.
    async fn oldest_pending_seconds(&self, ctx: &Context<'_>) -> Nullable<f64> {
        nullable(async { Ok(self.backlog(ctx).await?.age_seconds(ctx.services().clock.now())) }).await
    }
}

/// A group of sales that share a queue and a writer. One message of the queue carries the winners of one call to Redis,
/// so in a rush it holds several orders.
#[derive(Clone, SimpleObject)]
struct Partition {
    /// From 0 to 15.
    number: usize,
    /// Orders that MySQL does not have yet, whatever the queue holds.
    pending_orders: u64,
    /// How long the oldest pending order has waited. Null when there is none.
    oldest_pending_seconds: Option<f64>,
    /// Messages that no worker has taken. Null for a queue that keeps none in Redis.
    waiting_messages: Option<u64>,
    /// Messages that a worker has taken, and not acknowledged. Null for a queue that keeps none in Redis.
    held_messages: Option<u64>,
}

/// A running Flashgate process.
#[derive(SimpleObject)]
struct Process {
    /// Its host, its pid and a random part. The log and Redis know it by the same name.
    name: String,
    /// Flashgate's version.
    version: String,
    /// The `role` setting.
    role: String,
    /// The `queue` setting.
    queue: String,
    /// When it was ready to work.
    started_at: DateTime,
    /// Messages that it has in memory, and has not finished writing.
    held_messages: u64,
    /// How many orders the process has written to MySQL since it started.
    orders_written: f64,
    /// How many of `ordersWritten` the queue had dropped, so that the process's sweeper wrote them.
    orders_rescued: f64,
    /// Messages that it has taken over from a worker that held them for too long, since it started.
    messages_taken_over: f64,
}

impl From<processes::Process> for Process {
    fn from(process: processes::Process) -> Self {
        Self {
            name: process.name,
            version: process.version,
            role: process.role,
            queue: process.queue,
            started_at: DateTime(process.started_at),
            held_messages: process.held_messages,
            orders_written: process.orders_written as f64,
            orders_rescued: process.orders_rescued as f64,
            messages_taken_over: process.messages_taken_over as f64,
        }
    }
}
