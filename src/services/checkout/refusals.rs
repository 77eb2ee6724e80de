//! Refuses a crowd without asking Redis, under a lease from the gate.

use std::{
    collections::HashSet,
    hash::{BuildHasher, RandomState},
    sync::Arc,
    time::Instant,
};

use metrics::{Counter, counter};
use parking_lot::Mutex;
use tokio::time::sleep;

use crate::{
    domain::{
        caller::Caller,
        error::Result,
        ids::VoucherId,
        sale::{Closed, Tally},
    },
    gate::{Gate, LEASE_LIFE, SaleLease, ScanPage},
    telemetry::log_failure,
};

/// Sales share them by their ids. One whose slot is taken goes on asking Redis.
const SLOTS: usize = 64;
/// Within the life of one lease. For fewer, a lease would cost Redis more than it saves.
const BUSY_REFUSALS: u32 = 32;
const MOST_ORDERS: usize = 50_000;

pub struct Refusals {
    gate: Gate,
    slots: Vec<Mutex<Slot>>,
    hasher: RandomState,
    count: Counter,
}

struct Slot {
    sale: VoucherId,
    refusals: u32,
    counted_since: Instant,
    is_renewed: bool,
    held: Option<Held>,
}

struct Held {
    lease: SaleLease,
    until: Instant,
    winners: Arc<Winners>,
}

/// The hashes of a sale's buyers. A hit goes to Redis, so a false one costs only that.
#[derive(Default)]
struct Winners {
    hashes: HashSet<u64>,
    tally: Tally,
}

/// What the task that renews a sale's lease remembers between its rounds.
#[derive(Default)]
struct Renewer {
    /// `None` until they have been read.
    winners: Option<Arc<Winners>>,
    last_seen: Tally,
    /// Since the winners were last read, or after that, seen to change.
    refusals: i64,
}

impl Refusals {
    pub fn new(gate: Gate) -> Self {
        let slot = |_| {
            Mutex::new(Slot {
                sale: VoucherId(0),
                refusals: 0,
                counted_since: Instant::now(),
                is_renewed: false,
                held: None,
            })
        };
        Self {
            gate,
            slots: (0..SLOTS).map(slot).collect(),
            hasher: RandomState::new(),
            count: counter!("flashgate_leased_refusals_total"),
        }
    }

    fn slot(&self, sale: VoucherId) -> &Mutex<Slot> {
        &self.slots[sale.0 as usize % SLOTS]
    }

    /// `None` if only the gate can tell.
    pub fn refuse(&self, sale: VoucherId, caller: &Caller) -> Option<Closed> {
        let slot = &mut *self.slot(sale).lock();
        let Held { lease, winners, .. } =
            slot.held.as_ref().filter(|held| slot.sale == sale && Instant::now() < held.until)?;
        if winners.hashes.contains(&self.hasher.hash_one(&caller.buyer)) {
            return None;
        }
        slot.refusals += 1;
        self.count.increment(1);
        lease.sale.terms.closed_to(caller, lease.granted_at, lease.sale.orders)
    }

    /// Notes that the gate has refused a buyer, and takes a lease once that is frequent.
    pub fn note(self: &Arc<Self>, sale: VoucherId) {
        let slot = &mut *self.slot(sale).lock();
        if !slot.is_renewed && slot.counted_since.elapsed() > LEASE_LIFE {
            (slot.sale, slot.refusals, slot.counted_since) = (sale, 0, Instant::now());
        }
        slot.refusals += u32::from(slot.sale == sale);
        if !slot.is_renewed && slot.refusals >= BUSY_REFUSALS {
            slot.is_renewed = true;
            tokio::spawn(self.clone().keep_renewing(slot.sale));
        }
    }

    /// Renews the lease halfway, for as long as the crowd lasts.
    async fn keep_renewing(self: Arc<Self>, sale: VoucherId) {
        let mut renewer = Renewer { refusals: BUSY_REFUSALS.into(), ..Renewer::default() };
        loop {
            log_failure("leasing a closed sale", self.renew(sale, &mut renewer).await);
            sleep(LEASE_LIFE / 2).await;
            let slot = &mut *self.slot(sale).lock();
            renewer.refusals += i64::from(slot.refusals);
            if std::mem::take(&mut slot.refusals) < BUSY_REFUSALS / 4 {
                (slot.is_renewed, slot.held) = (false, None);
                return;
            }
        }
    }

    async fn renew(&self, sale: VoucherId, renewer: &mut Renewer) -> Result<()> {
        // Counted from before asking, so that it ends here no later than in the gate.
        let asked = Instant::now();
        let Some(lease) = self.gate.lease(sale, MOST_ORDERS).await? else { return Ok(()) };
        let settled = lease.sale.settled;
        if std::mem::replace(&mut renewer.last_seen, settled) != settled && renewer.winners.is_some() {
            renewer.refusals = 0;
        }
        // Reading a winner costs Redis as much as a refusal, so only a quiet spell of that many is worth it.
        if renewer.winners.as_ref().is_none_or(|known| known.tally != settled) && renewer.refusals >= settled.count {
            renewer.refusals = 0;
            renewer.winners = Some(Arc::new(self.read_winners(sale).await?));
        }
        if let Some(winners) = renewer.winners.as_ref().filter(|known| known.tally == settled) {
            self.slot(sale).lock().held = Some(Held { until: asked + lease.life, lease, winners: winners.clone() });
        }
        Ok(())
    }

    async fn read_winners(&self, sale: VoucherId) -> Result<Winners> {
        let (mut winners, mut seen, mut cursor) = (Winners::default(), HashSet::new(), 0);
        loop {
            let ScanPage { next, settled, .. } = self.gate.scan_settled(sale, cursor).await?;
            for order in settled {
                // A scan can give an order twice.
                if seen.insert(order.id) {
                    winners.hashes.insert(self.hasher.hash_one(&order.buyer));
                    winners.tally.add(order.id);
                }
            }
            if next == 0 || seen.len() > MOST_ORDERS {
                return Ok(winners);
            }
            cursor = next;
        }
    }
}
