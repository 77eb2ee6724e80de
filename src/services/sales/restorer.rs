//! Gives MySQL back the orders that it has forgotten by going back in time. The restorer runs before the gate evicts an
//! order or unloads a sale, since the gate may have the only copy. `domain::sale::setback` has the rules.

use std::collections::HashSet;

use metrics::counter;

use crate::{
    domain::{
        clock::{Clock, as_text},
        error::Result,
        ids::VoucherId,
        order::Admitted,
        sale::{Sale, fault::find_fault, setback::Setback},
    },
    gate::{Gate, ScanPage},
    ledger::Ledger,
    services::Stores,
};

const ORDERS_PER_TRANSACTION: usize = 1000;

#[derive(Clone)]
pub struct Restorer {
    gate: Gate,
    ledger: Ledger,
    clock: Clock,
}

impl Restorer {
    pub fn new(stores: &Stores) -> Self {
        Self { gate: stores.gate.clone(), ledger: stores.background.clone(), clock: stores.clock.clone() }
    }

    /// Takes a sale out of the gate, after restoring whatever the ledger has forgotten of it.
    pub async fn unload(&self, voucher: VoucherId) -> Result<()> {
        let is_in_step = match self.gate.inspect(voucher).await? {
            Some(loaded) => {
                self.ledger.sale(voucher).await?.is_some_and(|it| find_fault(&loaded, &it, &loaded).is_none())
            }
            None => false,
        };
        if !is_in_step {
            self.restore(voucher).await?;
        }
        self.gate.unload(voucher).await
    }

    /// Pauses the sale and restores its orders, if MySQL has forgotten any of its orders or its terms. Returns the
    /// gate's other orders that the ledger will never hold, which are safe to evict.
    pub async fn restore(&self, voucher: VoucherId) -> Result<Vec<Admitted>> {
        let (mut in_gate, noticed_at) = (self.gate.inspect(voucher).await?, self.clock.now());
        let (forgotten, unwanted) = self.compare(voucher).await?;
        if forgotten.is_empty() && in_gate.is_none() {
            return Ok(unwanted);
        }
        // With no orders to restore, the terms are still checked.
        for part in 0..forgotten.len().div_ceil(ORDERS_PER_TRANSACTION).max(1) {
            let orders = forgotten.chunks(ORDERS_PER_TRANSACTION).nth(part).unwrap_or_default();
            let restored = self.ledger.restore(voucher, in_gate.take().as_ref(), orders, noticed_at).await?;
            if let Some((setback, sale)) = restored {
                report_setback(&setback);
                self.stop(sale).await?;
            }
        }
        Ok(unwanted)
    }

    /// Finds the gate's orders that the ledger lacks. Returns the forgotten ones, newest first, and then those that the
    /// ledger will never hold.
    async fn compare(&self, voucher: VoucherId) -> Result<(Vec<Admitted>, Vec<Admitted>)> {
        let (mut forgotten, mut unwanted, mut cursor) = (Vec::new(), Vec::new(), 0);
        loop {
            let ScanPage { next, settled, vanished } = self.gate.scan_settled(voucher, cursor).await?;
            let never_settled: HashSet<_> = vanished.iter().map(|order| order.id).collect();
            for (order, is_id_known) in self.ledger.unrecorded([settled, vanished].concat()).await? {
                if is_id_known || never_settled.contains(&order.id) { &mut unwanted } else { &mut forgotten }
                    .push(order);
            }
            if next == 0 {
                break;
            }
            cursor = next;
        }
        forgotten.sort_by_key(|order| std::cmp::Reverse(order.id));
        // A scan can give an order twice.
        forgotten.dedup_by_key(|order| order.id);
        Ok((forgotten, unwanted))
    }

    /// Tells the gate that the sale is paused, and commits the cut-off, as for any other stop.
    async fn stop(&self, sale: Option<Sale>) -> Result<()> {
        let Some(sale) = sale else { return Ok(()) };
        self.gate.set_terms_and_outwait_leases(&sale, None).await?;
        let told_at = self.gate.make_order_id(sale.voucher).await?.time();
        self.ledger.cut_off(&sale, told_at).await.map(drop)
    }
}

/// Logs a setback as an error and counts it in the metrics, so that an alert reaches an operator.
pub fn report_setback(Setback { voucher, missing_from, restored, lost, .. }: &Setback) {
    counter!("flashgate_mysql_setbacks_total").increment(1);
    counter!("flashgate_forgotten_orders_total", "outcome" => "restored").increment(*restored as u64);
    counter!("flashgate_forgotten_orders_total", "outcome" => "lost").increment(*lost as u64);
    let missing_from = as_text(*missing_from);
    match voucher {
        Some(voucher) => tracing::error!(
            %voucher, restored, lost, missing_from,
            "MySQL has gone back in time, so the sale is paused: replay its payments and scans, then resume it"
        ),
        None => tracing::error!(missing_from, "MySQL has gone back in time: replay the payments and scans since then"),
    }
}
