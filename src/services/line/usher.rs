//! Closes draws, and gives every free unit of a sale to the head of its line.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{StreamExt, stream};
use parking_lot::Mutex;

use crate::{
    domain::{
        clock::{Clock, Time},
        error::Result,
        ids::VoucherId,
        sale::{Sale, fault::LoadedSale},
    },
    gate::Gate,
    ledger::Ledger,
    services::{
        Loops, Stores,
        loops::Bookmark,
        processes::{Activity, Carrier},
        sales::Sales,
    },
};

const PERIOD: Duration = Duration::from_millis(100);
/// How long the usher works on one sale in a round. A long line goes on in the next round, so that it holds up no
/// other.
const LONGEST_VISIT: Duration = Duration::from_millis(300);
const MOST_SALES_AT_ONCE: usize = 8;
const MOST_SERVED_AT_ONCE: i64 = 1000;

/// The loop that serves the lines. Any number of ushers can run, since every step is decided again under the lock on
/// the sale's row.
pub struct Usher {
    sales: Arc<Sales>,
    ledger: Ledger,
    /// Used directly, and not through the gatekeeper, because every mode takes its order ids from the gate.
    gate: Gate,
    clock: Clock,
    activity: Arc<Activity>,
    bookmark: Bookmark,
    /// When each lined sale must next be looked at, unless its row changes before. So an idle line costs no reads.
    agenda: Mutex<HashMap<VoucherId, Time>>,
}

/// The most urgent thing to do for a lined sale.
enum Task {
    /// Close the draw that is due, or end the line of a sale that is over.
    Tend,
    /// Put the units back on public sale, since nobody waits.
    Clear,
    /// Stop the gate. The request that took the line's first entry should have, but failed before it got that far.
    Stop,
    /// Give free units to the head of the line, or number the tickets of a closed draw.
    Serve,
}

impl Usher {
    pub fn new(stores: &Stores, sales: Arc<Sales>) -> Self {
        Self {
            sales,
            ledger: stores.background.clone(),
            gate: stores.gate.clone(),
            clock: stores.clock.clone(),
            activity: stores.activity.clone(),
            bookmark: Bookmark::default(),
            agenda: Mutex::default(),
        }
    }

    pub fn start(self, loops: &Loops) {
        loops.repeat("usher", PERIOD, Arc::new(self), |usher| async move { usher.round().await });
    }

    /// Visits every sale that has a task. A failure with one sale does not keep the others from being served.
    async fn round(&self) -> Result<()> {
        let due = self.bookmark.advance(|since| self.find_due(since)).await?;
        let visits = stream::iter(due).map(|sale| self.visit(sale));
        visits.buffer_unordered(MOST_SALES_AT_ONCE).collect::<Vec<_>>().await.into_iter().collect()
    }

    /// Reads the sales that have changed or whose time has come, and gives those that have a task.
    async fn find_due(&self, since: Option<Instant>) -> Result<Vec<Sale>> {
        let (mut ids, now) = (self.ledger.lined_sales(since).await?, self.clock.now());
        ids.extend(self.agenda.lock().extract_if(|_, at| *at <= now).map(|(voucher, _)| voucher));
        let mut sales = self.ledger.sales_among(ids).await?;
        let mut agenda = self.agenda.lock();
        sales.retain(|sale| {
            let has_task = self.task(sale, now).is_some();
            // A sale with a task is looked at again in the next round, whatever comes of this visit.
            let next = if has_task { Some(now) } else { sale.terms.next_turn(now) };
            agenda.extend(next.map(|at| (sale.voucher, at)));
            has_task
        });
        Ok(sales)
    }

    fn task(&self, sale: &Sale, now: Time) -> Option<Task> {
        let line = sale.line.as_ref().filter(|_| sale.terms.lined)?;
        if sale.awaits_draw(now) || (line.waiting > 0 && sale.terms.has_ended(now)) {
            Some(Task::Tend)
        } else if !line.is_active() {
            Some(Task::Clear)
        } else if !self.sales.keeper().has_stopped(sale) {
            Some(Task::Stop)
        } else {
            (sale.units_for_line(now) > 0 || line.unnumbered().is_some()).then_some(Task::Serve)
        }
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

    /// Does the sale's most urgent task. Returns the sale as it is afterwards, or `None` to end the visit.
    async fn step(&self, sale: &Sale) -> Result<Option<Sale>> {
        let now = self.clock.now();
        let has_unnumbered = sale.line.as_ref().is_some_and(|line| line.unnumbered().is_some());
        match self.task(sale, now) {
            None => Ok(None),
            Some(Task::Tend) => self.ledger.tend_line(sale.voucher).await,
            Some(Task::Clear) => self.sales.clear_line(sale).await.map(|()| None),
            Some(Task::Stop) => self.sales.publish_stop(sale).await.map(|()| None),
            Some(Task::Serve) => match self.serve(sale, sale.units_for_line(now).min(MOST_SERVED_AT_ONCE)).await? {
                None if has_unnumbered => self.ledger.tend_line(sale.voucher).await,
                served => Ok(served),
            },
        }
    }

    /// Gives up to `units` orders to the head of the line, and returns the changed sale. `None` if it cannot be served
    /// now.
    async fn serve(&self, sale: &Sale, units: i64) -> Result<Option<Sale>> {
        if units == 0 {
            return Ok(None);
        }
        // The ids are made before the gate is checked for a pause, so they are older than any pause that the check
        // misses.
        let ids = self.gate.make_order_ids(sale.voucher, units as usize).await?;
        let loaded = self.sales.keeper().load_and_inspect(sale.voucher).await?;
        // The gate has more orders than the ledger while some are pending, and after MySQL has forgotten some.
        let is_unready = |it: &LoadedSale| it.pending() > 0 || it.orders > sale.recorded.count;
        if loaded.as_ref().is_some_and(|it| !it.terms.lined || it.terms.paused || is_unready(it)) {
            return Ok(None);
        }
        if loaded.is_some() {
            // A winner can hear of an order as soon as it commits. So the gate is warned first, or it would answer that
            // the winner has none.
            self.gate.expect_orders(sale.voucher, sale.recorded.count + units).await?;
        }
        let Some((sale, orders)) = self.ledger.serve_line(sale, &ids).await? else { return Ok(None) };
        self.activity.note_written(Carrier::Line, orders.iter().map(|order| order.id));
        if loaded.is_some() {
            // If this fails, the reconciler copies the orders into the gate.
            self.sales.keeper().settle(&orders).await?;
        }
        Ok(Some(sale))
    }
}
