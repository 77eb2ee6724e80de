//! The `OrderQueue` backends. docs/queues.md compares them.

mod inbox;
pub mod leftovers;
mod list;
mod memory;
mod pubsub;
mod stream;
mod stream_group;
mod stream_reply;

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use self::stream_reply::Messages;
pub use self::{list::List, memory::Memory, pubsub::PubSub, stream::Stream, stream_group::StreamGroup};
use crate::{
    domain::{
        error::Result,
        ids::OrderId,
        queue::{Batch, Depth},
    },
    gate::Gate,
    redis::{
        Redis,
        script::{MOST_ITEMS, args},
    },
};

/// How long one blocking read lasts. Between reads, a worker looks for work that others have left.
const LONGEST_READ: Duration = Duration::from_millis(800);
/// How long a worker may hold a delivery before another takes it over.
const RECLAIM_AFTER: Duration = Duration::from_secs(2);

/// What every backend is made from.
#[derive(Clone)]
pub struct Parts {
    pub redis: Redis,
    pub gate: Gate,
    /// This worker's name in Redis, as a group's consumer or the owner of a processing list.
    pub name: String,
    /// Counts the messages that this worker has taken over from one that held them for too long.
    pub taken_over: Arc<AtomicU64>,
    /// The most unsettled orders in one partition.
    pub backlog_limit: usize,
    /// The number of orders that a delivery aims for.
    pub batch_size: usize,
}

impl Parts {
    fn note_taken_over(&self, messages: usize) {
        self.taken_over.fetch_add(messages as u64, Ordering::Relaxed);
    }

    fn read_size(&self) -> ReadSize {
        ReadSize { batch_size: self.batch_size, messages: self.batch_size.div_ceil(64) }
    }
}

/// A stream's depth, from its length and the number of messages that workers hold. Trimming can remove held messages,
/// so `held` may exceed `length`.
fn depth_of((length, held): (u64, u64)) -> Option<Depth> {
    Some(Depth { waiting: length.saturating_sub(held), held: held.min(length) })
}

/// The oldest unacknowledged order in a stream. It is in the first message, since acknowledging deletes a message.
async fn oldest_in_stream(redis: &Redis, key: &str) -> Result<Option<OrderId>> {
    let first = redis.command("XRANGE", key, args![key, "-", "+", "COUNT", 1]).await?;
    Ok(Messages::from_range(&first).batch.oldest())
}

/// How many messages to read for one batch of orders, judging by the last read.
struct ReadSize {
    batch_size: usize,
    messages: usize,
}

impl ReadSize {
    fn learn(&mut self, messages: usize, batch: &Batch) {
        let fitting = self.batch_size * messages / batch.orders.len().max(1);
        // A read is at most four times the last, so that after a quiet spell it does not swallow a whole burst.
        let most = self.messages.max(messages * 4).min(MOST_ITEMS);
        self.messages = fitting.clamp(1, most);
    }
}
