//! `queue = "memory"`: each process hands its own winners to its own writer.

use async_trait::async_trait;
use futures_util::stream::{self, BoxStream, StreamExt};

use super::{Parts, inbox::Inbox};
use crate::{
    domain::{
        error::Result,
        ids::Partition,
        order::Order,
        queue::{Admission, Applicants, Batch, Delivery, Held, OrderQueue},
    },
    gate::admit_script,
};

pub struct Memory {
    parts: Parts,
    inbox: Inbox,
}

impl Memory {
    pub fn new(parts: Parts) -> Self {
        Self { inbox: Inbox::new(&parts), parts }
    }
}

#[async_trait]
impl OrderQueue for Memory {
    async fn admit(&self, applicants: &Applicants) -> Result<Vec<Admission>> {
        let (Parts { redis, gate, backlog_limit, .. }, partition) = (&self.parts, applicants.partition);
        let unused = redis.keys().queue("memory", partition);
        let admissions =
            gate.admit(admit_script!("queue/memory/enqueue.lua"), unused, *backlog_limit, applicants).await?;
        let winners = admissions.iter().flat_map(Admission::new_orders).map(Order::admitted);
        let (orders, is_awaited) = (winners.collect(), applicants.await_commit());
        self.inbox.put(partition, Batch { orders, unreadable: Vec::new(), messages: 1, is_awaited });
        Ok(admissions)
    }

    fn buffered(&self, partition: Partition) -> Held {
        self.inbox.held(partition)
    }

    fn deliveries(&self, partition: Partition) -> BoxStream<'_, Result<Delivery>> {
        stream::repeat(()).then(move |()| self.inbox.take(partition)).map(Ok).boxed()
    }
}
