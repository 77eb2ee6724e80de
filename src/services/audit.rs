//! Checks the promises of docs/reliability.md against live data, for `flashgate audit`. It changes nothing.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, future::try_join_all, stream};
use tokio::time::{Instant, sleep};

use super::sales::{Diagnosis, diagnose};
use crate::{
    domain::{
        clock::{Clock, Time},
        error::Result,
        ids::{OrderId, Partition, VoucherId},
        order::Order,
        queue::Unreadable,
        sale::{Sale, fault::Fault, setback::Setback},
    },
    gate::Gate,
    ledger::{Ledger, Newest, OrderCount},
    services::Stores,
};

const MOST_LISTED: i64 = 100;
const MOST_SALES_AT_ONCE: usize = 64;
/// How long a difference between gate and ledger, or a backlog that stands still, must last to count as a violation. A
/// change that is on its way to the gate makes a short difference too.
const SHORTEST_FAULT: Duration = Duration::from_secs(3);
const LOOK_PERIOD: Duration = Duration::from_millis(100);

pub struct Auditor {
    ledger: Ledger,
    gate: Gate,
    /// Whether the mode keeps sales in the gate. Unsettled orders can be left there in any mode.
    is_gated: bool,
    clock: Clock,
}

pub struct Audit {
    pub sales: Vec<AuditedSale>,
    pub violations: Vec<Violation>,
    pub rejected: Newest<Order>,
    /// The queue messages that could not be read.
    pub set_aside: Newest<Unreadable>,
    /// The times that MySQL went back, each with whether its sale is still paused for it. The paused ones come first.
    pub setbacks: Newest<(Setback, bool)>,
}

impl Audit {
    /// The vouchers whose sales a setback has paused, and that staff have yet to resume.
    pub fn awaiting_staff(&self) -> impl Iterator<Item = VoucherId> {
        self.setbacks.items.iter().filter_map(|(setback, awaits_staff)| setback.voucher.filter(|_| *awaits_staff))
    }

    pub fn is_ok(&self) -> bool {
        self.violations.is_empty() && self.awaiting_staff().next().is_none()
    }
}

pub struct AuditedSale {
    pub voucher: VoucherId,
    pub stock: i64,
    pub sold: i64,
    pub pending: i64,
    pub withheld: i64,
    pub in_gate: bool,
}

impl AuditedSale {
    pub fn remaining(&self) -> i64 {
        self.stock - self.sold - self.pending - self.withheld
    }
}

pub struct Violation {
    /// The number of the broken promise in docs/reliability.md.
    pub promise: u8,
    pub voucher: VoucherId,
    pub message: String,
}

impl Auditor {
    pub fn new(stores: &Stores, is_gated: bool) -> Self {
        Self { ledger: stores.ledger.clone(), gate: stores.gate.clone(), clock: stores.clock.clone(), is_gated }
    }

    /// Checks all sales and backlogs. A pending order is a violation once it is `stuck_after` old and its backlog does
    /// not move.
    pub async fn audit(&self, stuck_after: Duration) -> Result<Audit> {
        let mut census = self.ledger.census(MOST_LISTED).await?;
        let sales = census.sales.iter().map(|sale| (sale, census.orders.remove(&sale.voucher).unwrap_or_default()));
        let sales =
            stream::iter(sales).map(|(sale, orders)| self.check_sale(sale, orders)).buffered(MOST_SALES_AT_ONCE);
        let stuck = try_join_all(Partition::all().map(|partition| self.check_backlog(partition, stuck_after)));
        let (sales, stuck): (Vec<_>, _) = tokio::try_join!(sales.try_collect(), stuck)?;

        let (sales, violations): (_, Vec<_>) = sales.into_iter().unzip();
        let without_sale = census.orders.into_iter().map(|(voucher, orders)| Violation {
            promise: 1,
            voucher,
            message: format!("It has {} orders and no sale.", orders.tally.count),
        });
        let lines =
            census.line_findings.into_iter().map(|(voucher, message)| Violation { promise: 8, voucher, message });
        let violations =
            violations.into_iter().flatten().chain(without_sale).chain(lines).chain(stuck.into_iter().flatten());
        let (violations, setbacks) = (violations.collect(), list_setbacks(census.setbacks, &census.sales));
        Ok(Audit { sales, violations, rejected: census.rejected, set_aside: census.set_aside, setbacks })
    }

    async fn check_sale(&self, sale: &Sale, orders: OrderCount) -> Result<(AuditedSale, Vec<Violation>)> {
        let (voucher, mut violations) = (sale.voucher, check_rows(sale, &orders));
        let (stock, withheld) = (sale.terms.stock.into(), sale.terms.waves.withheld(self.clock.now()));
        let mut audited = AuditedSale { voucher, stock, withheld, sold: orders.sold(), pending: 0, in_gate: false };
        // A sale that is not in the gate is no violation, since its next buyer loads it.
        if let Some(Diagnosis { gate: Some(loaded), fault, .. }) = self.lasting_diagnosis(sale).await? {
            let snapshot = loaded.snapshot().at(self.clock.now());
            (audited.pending, audited.in_gate) = (snapshot.pending.unwrap_or(0), true);
            match fault.and_then(describe) {
                Some(message) => violations.push(Violation { promise: 5, voucher, message: message.into() }),
                // Show the gate's counts: they are of one instant, and newer than those that were read from MySQL.
                None if violations.is_empty() => {
                    (audited.stock, audited.sold) = (loaded.terms.stock.into(), snapshot.sold);
                    audited.withheld = snapshot.withheld();
                }
                None => {}
            }
        }
        Ok((audited, violations))
    }

    /// Compares the sale in gate and ledger until they agree, or until a fault has lasted for `SHORTEST_FAULT`.
    async fn lasting_diagnosis(&self, sale: &Sale) -> Result<Option<Diagnosis>> {
        if sale.retired || !self.is_gated {
            return Ok(None);
        }
        let (deadline, mut awaited_version) = (Instant::now() + SHORTEST_FAULT, None);
        loop {
            let Some(mut diagnosis) = diagnose(&self.gate, &self.ledger, sale.voucher).await? else { return Ok(None) };
            // Under a stream of cancellations the gate's terms may always be a little behind. That is no fault once the
            // gate has reached the version that the ledger had at the first look.
            let awaited = *awaited_version.get_or_insert(diagnosis.sale.terms.version);
            let follows = diagnosis.gate.as_ref().is_some_and(|loaded| loaded.terms.version >= awaited);
            diagnosis.fault.take_if(|fault| *fault == Fault::LateTerms && follows);
            if diagnosis.fault.and_then(describe).is_none() || Instant::now() >= deadline {
                return Ok(Some(diagnosis));
            }
            sleep(LOOK_PERIOD).await;
        }
    }

    async fn check_backlog(&self, partition: Partition, stuck_after: Duration) -> Result<Option<Violation>> {
        let oldest = || async { Result::<_>::Ok(self.gate.oldest_unsettled(partition, 1).await?.orders.pop()) };
        let Some(order) = oldest().await?.filter(|order| order.id.time() + stuck_after <= self.clock.now()) else {
            return Ok(None);
        };
        sleep(SHORTEST_FAULT).await;
        let seconds = (self.clock.now() - order.id.time()).num_seconds();
        Ok((oldest().await?.as_ref() == Some(&order)).then(|| Violation {
            promise: 4,
            voucher: order.voucher,
            message: format!("Order {} has been pending for {seconds} s. Is a worker running?", order.id),
        }))
    }
}

/// Lists all setbacks that await staff, and then the newest of the others. `sales` must be sorted by voucher id.
fn list_setbacks(all: Vec<Setback>, sales: &[Sale]) -> Newest<(Setback, bool)> {
    let awaits_staff = |setback: &Setback| {
        let place = sales.binary_search_by_key(&setback.voucher, |sale| Some(sale.voucher));
        place.is_ok_and(|place| setback.awaits_staff(&sales[place]))
    };
    let total = all.len() as i64;
    let (open, closed): (Vec<_>, Vec<_>) = all.into_iter().partition(awaits_staff);
    let closed = closed.into_iter().take(MOST_LISTED as usize).map(|setback| (setback, false));
    Newest { total, items: open.into_iter().map(|setback| (setback, true)).chain(closed).collect() }
}

/// Checks a sale's row against its orders in MySQL. Both change in one transaction, so any difference is damage.
fn check_rows(sale: &Sale, orders: &OrderCount) -> Vec<Violation> {
    let (stock, rows, recorded) = (i64::from(sale.terms.stock), orders.tally.count, sale.recorded.count);
    let (released, counted) = (orders.released, sale.terms.released);
    let after_stop =
        orders.newest.zip(sale.cut_off).filter(|(order, cut_off)| order.time() > *cut_off).map(|(order, _)| order);
    let early = -sale.terms.waves.least_left(Time::MIN_UTC, stock - orders.sold(), &orders.by_stage);
    let ((made, held), limit) = (orders.most_per_buyer, sale.terms.limit);
    let rules = [
        (1, orders.sold() <= stock, format!("Its orders hold {} units of a stock of {stock}.", orders.sold())),
        (1, early <= 0 || orders.sold() > stock, format!("{early} units were sold before their wave.")),
        (
            2,
            made <= limit.most_orders().into() && held <= limit.per_buyer.into(),
            format!(
                "Its buyers have up to {made} orders and {held} units, and may have {} and {}.",
                limit.most_orders(),
                limit.per_buyer
            ),
        ),
        (3, orders.tally == sale.recorded, format!("Its {rows} orders are not the {recorded} that were confirmed.")),
        (5, released == counted, format!("{released} orders have given their unit back, and it counts {counted}.")),
        (
            if sale.terms.lined { 8 } else { 6 },
            after_stop.is_none(),
            format!("Order {} was admitted after its stop.", after_stop.unwrap_or(OrderId(0))),
        ),
        (
            7,
            orders.expired_early == 0,
            format!("{} orders expired within the grace after an outage.", orders.expired_early),
        ),
    ];
    let broken = rules.into_iter().filter(|(_, holds, _)| !holds);
    broken.map(|(promise, _, message)| Violation { promise, voucher: sale.voucher, message }).collect()
}

/// The message for a fault, or `None` if the fault breaks no promise.
fn describe(fault: Fault) -> Option<&'static str> {
    match fault {
        Fault::NotLoaded => None,
        Fault::ForeignTerms => Some("Redis holds terms that MySQL never had."),
        Fault::LateTerms => Some("Its latest terms have not reached Redis."),
        Fault::WrongBuyers | Fault::LateBuyers => Some("Its buyers in Redis differ from its orders in MySQL."),
    }
}
