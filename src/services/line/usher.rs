//! Closes draws, and gives every free unit of a sale to the head of its line.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, stream};
use tokio::time::Instant;

use crate::{
    domain::{clock::Clock, error::Result, sale::Sale},
    gate::Gate,
    ledger::Ledger,
    services::{
        Loops, Stores,
        processes::{Activity, Carrier},
        sales::Sales,
    },
};

const PERIOD: Duration = Duration::from_millis(100);
/// A long line goes on in the next round, so that it holds up no other.
const LONGEST_VISIT: Duration = Duration::from_millis(300);
const MOST_SALES_AT_ONCE: usize = 8;
const MOST_SERVED_AT_ONCE: i64 = 1000;

/// Any number can run: every step is decided again under the lock on the sale's row.
pub struct Usher {
    sales: Arc<Sales>,
    ledger: Ledger,
    /// Every mode takes its order ids from there.
    gate: Gate,
    clock: Clock,
    activity: Arc<Activity>,
}

impl Usher {
    pub fn new(stores: &Stores, sales: Arc<Sales>) -> Self {
        Self {
            sales,
            ledger: stores.background.clone(),
            gate: stores.gate.clone(),
            clock: stores.clock.clone(),
            activity: stores.activity.clone(),
        }
    }

    pub fn start(self, loops: &Loops) {
        loops.repeat("usher", PERIOD, Arc::new(self), |usher| async move { usher.round().await });
    }

    /// One sale's trouble does not keep the others from being served.
    async fn round(&self) -> Result<()> {
        let visits = stream::iter(self.ledger.lined_sales().await?).map(|sale| self.visit(sale));
        visits.buffer_unordered(MOST_SALES_AT_ONCE).collect::<Vec<_>>().await.into_iter().collect()
    }

    async fn visit(&self, mut sale: Sale) -> Result<()> {
        let deadline = Instant::now() + LONGEST_VISIT;
        while Instant::now() < deadline {
            match self.step(&sale).await? {
                Some(next) if next != sale && next.terms.lined => sale = next,
                _ => break,
            }
        }
        Ok(())
    }

    /// Does what is most urgent, and gives the sale as that has left it.
    async fn step(&self, sale: &Sale) -> Result<Option<Sale>> {
        let (Some(line), voucher, now) = (&sale.line, sale.voucher, self.clock.now()) else { return Ok(None) };
        if sale.awaits_draw(now) || (line.waiting > 0 && sale.terms.has_ended(now)) {
            return self.ledger.tend_line(voucher).await;
        }
        if !line.is_active() {
            return self.sales.clear_line(sale).await.map(|()| None);
        }
        if !self.sales.keeper().has_stopped(sale) {
            // Whoever took the first entry has failed before answering it.
            return self.sales.publish_stop(sale).await.map(|()| None);
        }
        match self.serve(sale, sale.units_for_line(now).min(MOST_SERVED_AT_ONCE)).await? {
            None if line.unnumbered().is_some() => self.ledger.tend_line(voucher).await,
            served => Ok(served),
        }
    }

    async fn serve(&self, sale: &Sale, units: i64) -> Result<Option<Sale>> {
        if units == 0 {
            return Ok(None);
        }
        // The ids come first, so that they are older than any pause that the gate comes to hold.
        let ids = self.gate.make_order_ids(sale.voucher, units as usize).await?;
        let loaded = self.sales.keeper().load_and_inspect(sale.voucher).await?;
        if loaded.as_ref().is_some_and(|it| !it.terms.lined || it.holds_pause || it.pending() > 0) {
            return Ok(None);
        }
        if loaded.is_some() {
            // A winner can hear of the order from the moment of its commit, and the gate must not deny it then.
            self.gate.expect_orders(sale.voucher, sale.recorded.count + units).await?;
        }
        let Some((sale, orders)) = self.ledger.serve_line(sale, &ids).await? else { return Ok(None) };
        self.activity.note_written(Carrier::Line, orders.iter().map(|order| order.id));
        if loaded.is_some() {
            // If this fails, the reconciler does it.
            self.sales.keeper().settle(&orders).await?;
        }
        Ok(Some(sale))
    }
}
