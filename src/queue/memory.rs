//! `queue = "memory"`: each process hands its own winners to its own writer.

use async_trait::async_trait;
use futures_util::stream::{self, BoxStream, StreamExt};

use super::{Parts, inbox::Inbox};
use crate::{
    domain::{
        error::Result,
        ids::{BuyerId, Partition},
        order::Admitted,
        queue::{Admission, Batch, Delivery, Door, OrderQueue},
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
    async fn admit(&self, door: &Door, buyers: &[BuyerId]) -> Result<Vec<Admission>> {
        let unused = self.parts.redis.keys().queue("memory", door.sale.partition());
        let admissions = self
            .parts
            .gate
            .admit(admit_script!("queue/memory/enqueue.lua"), unused, self.parts.backlog_limit, door, buyers)
            .await?;
        let winners = buyers.iter().zip(&admissions).filter_map(|(buyer, admission)| match admission {
            Admission::Accepted(id) => Some(Admitted { id: *id, voucher: door.sale, buyer: buyer.clone() }),
            _ => None,
        });
        self.inbox.put(door.sale.partition(), Batch { orders: winners.collect(), unreadable: Vec::new() });
        Ok(admissions)
    }

    fn deliveries(&self, partition: Partition) -> BoxStream<'_, Result<Delivery>> {
        stream::repeat(()).then(move |()| self.inbox.take(partition)).map(Ok).boxed()
    }
}
