//! `queue = "memory"`: each process hands its own winners to its own writer.

use async_trait::async_trait;
use futures_util::stream::{self, BoxStream, StreamExt};

use super::{Parts, inbox::Inbox};
use crate::{
    domain::{
        error::Result,
        ids::Partition,
        order::Admitted,
        queue::{Admission, Applicants, Batch, Delivery, OrderQueue},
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
        let buyers = applicants.sales.iter().flat_map(|(sale, buyers)| buyers.iter().map(|buyer| (*sale, buyer)));
        let winners = buyers.zip(&admissions).filter_map(|((voucher, buyer), admission)| match admission {
            Admission::Accepted(id) => Some(Admitted { id: *id, voucher, buyer: buyer.clone() }),
            _ => None,
        });
        self.inbox.put(partition, Batch { orders: winners.collect(), unreadable: Vec::new() });
        Ok(admissions)
    }

    fn deliveries(&self, partition: Partition) -> BoxStream<'_, Result<Delivery>> {
        stream::repeat(()).then(move |()| self.inbox.take(partition)).map(Ok).boxed()
    }
}
