//! Carries admitted orders into the ledger, and tells the gate.

use std::sync::Arc;

use metrics::{counter, histogram};

use crate::domain::{
    clock::Time,
    error::Result,
    ids::Partition,
    ports::{Batch, Gate, Ledger, Unsettled},
};

pub struct Writer {
    pub ledger: Arc<dyn Ledger>,
    pub gate: Arc<dyn Gate>,
    pub unsettled: Arc<dyn Unsettled>,
    pub batch_size: usize,
}

impl Writer {
    /// Commits, then settles. Safe to repeat from any point. `carrier` is the queue, or the sweeper.
    pub async fn write(&self, batch: &Batch, carrier: &'static str) -> Result<()> {
        for orders in batch.orders.chunks(self.batch_size) {
            let verdicts = self.ledger.record(orders).await?;
            histogram!("flashgate_write_batch_size").record(orders.len() as f64);
            counter!("flashgate_orders_written_total", "carrier" => carrier).increment(verdicts.new.len() as u64);
            let latency = histogram!("flashgate_confirmation_seconds");
            for order in &verdicts.new {
                match order.rejection {
                    None => latency.record((order.updated_at - order.id.time()).as_seconds_f64()),
                    Some(reason) => {
                        counter!("flashgate_rejections_total", "reason" => <&str>::from(reason)).increment(1)
                    }
                }
            }
            // In this order a duplicate's buyer points at the recorded order, and is never free.
            self.gate.settle(&verdicts.confirmed).await?;
            self.gate.evict(&verdicts.rejected).await?;
        }
        for message in &batch.unreadable {
            self.ledger.set_aside(message).await?;
            counter!("flashgate_unreadable_messages_total").increment(1);
        }
        Ok(())
    }

    /// Writes the partition's oldest unsettled orders, whatever the queue did with them, for as
    /// long as `is_due` holds. Tells whether there were any.
    pub async fn sweep(&self, partition: Partition, is_due: impl Fn(Time) -> bool) -> Result<bool> {
        let mut swept = false;
        loop {
            let mut batch = self.unsettled.oldest(partition, self.batch_size.max(100)).await?;
            batch.orders.retain(|order| is_due(order.id.time()));
            if batch.orders.is_empty() && batch.unreadable.is_empty() {
                return Ok(swept);
            }
            self.write(&batch, "sweeper").await?;
            for entry in &batch.unreadable {
                self.unsettled.discard(partition, &entry.message).await?;
            }
            swept = true;
        }
    }

    /// Prepares for a mode without a gate: writes every unsettled order, and takes the sales out of
    /// Redis, so that `queued` will load them anew with all that was sold meanwhile.
    pub async fn vacate_gate(&self) -> Result<()> {
        for partition in Partition::all() {
            self.sweep(partition, |_| true).await?;
        }
        for sale in self.ledger.live_sales().await? {
            self.gate.unload(sale.voucher).await?;
        }
        Ok(())
    }
}
