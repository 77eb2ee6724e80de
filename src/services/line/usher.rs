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
    bookmark: Bookmark,
    /// When each lined sale must next be looked at, unless its row changes before. So a line that rests costs no reads.
    agenda: Mutex<HashMap<VoucherId, Time>>,
}

/// What a lined sale needs most.
enum Task {
    /// Its draw is due to close, or its line to end.
    Tend,
    Clear,
    /// Whoever took the first entry has failed before answering it.
    Stop,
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

    /// One sale's trouble does not keep the others from being served.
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
            // One with a task is looked at again in the next round, whatever comes of this visit.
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

    /// Does what is most urgent, and gives the sale as that has left it.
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

    async fn serve(&self, sale: &Sale, units: i64) -> Result<Option<Sale>> {
        if units == 0 {
            return Ok(None);
        }
        // The ids come first, so that they are older than any pause that the gate comes to hold.
        let ids = self.gate.make_order_ids(sale.voucher, units as usize).await?;
        let loaded = self.sales.keeper().load_and_inspect(sale.voucher).await?;
        // The gate has more orders than the ledger while some are pending, and after MySQL has forgotten some.
        let is_unready = |it: &LoadedSale| it.pending() > 0 || it.orders > sale.recorded.count;
        if loaded.as_ref().is_some_and(|it| !it.terms.lined || it.terms.paused || is_unready(it)) {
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
