//! Leases, which let a process refuse the buyers of a closed sale without asking Redis.
//!
//! The gate is the sales in Redis, with the scripts that decide who wins. A lease is its promise that a closed sale
//! admits nobody for up to 100 ms (`LEASE_LIFE`). A sale is closed if no new buyer could win, whatever their role: it
//! is sold out, paused or not started, say. Several processes can each hold a lease, and the gate keeps the latest end.
//!
//! For example, a sale has sold its 20 units, and a crowd keeps asking process A. The times ignore the network.
//!
//! ```text
//!   0 ms  The gate has refused 32 of A's buyers within 100 ms. A takes a lease until 100 ms, and reads the 20 winners.
//!  10 ms  A tells Bob SOLD_OUT by itself. Ann is a winner, so A sends her to the gate, which says ALREADY_ORDERED.
//!  50 ms  A renews the lease, until 150 ms.
//!  70 ms  An admin adds a unit. The gate stores the new terms, but the admin's answer is held back for 100 ms.
//!  80 ms  Cy asks through process B. The gate sees the lease and does not sell yet. B asks again every 10 ms.
//! 100 ms  A cannot renew, since a unit is free. It goes on refusing under the lease that it has.
//! 150 ms  The lease ends. A sends its buyers to the gate again, and Cy's next try can win the unit.
//! 170 ms  The admin hears that the unit was added.
//! ```
//!
//! No buyer is refused while a unit is on sale. Until 150 ms nobody can buy the new unit through any process, and
//! nobody has been told that the restock is done. A counts the 100 ms from before it asked, so it stops refusing no
//! later than the gate starts selling. A lease also ends early at the sale's start, its end, its next wave of stock, or
//! when it stops requiring a role. So the reason for a refusal cannot change with time alone.
//!
//! A change cannot revoke a lease, so the process that makes it sleeps before it answers. That is done by
//! `Gate::set_terms_and_outwait_leases`, also for a unit that a cancelled order gives back. A waiting line gives out
//! its orders through MySQL, so it sleeps before it does, in `Gate::expect_orders`.
//!
//! No winner is refused. lua/gate/lease.lua grants a lease only if every order is settled, which means that the gate
//! has heard that MySQL has it. The winners are read afterwards, page by page, and are used only if their tally equals
//! the lease's. Nobody wins during the lease, so they stay complete.
//!
//! No unit is oversold, because a lease can only refuse. Every purchase is still won in lua/gate/admit.lua. If Redis
//! loses its data or its clock jumps ahead, the lease ends early there, and A may wrongly refuse buyers for the rest of
//! those 100 ms.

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

/// How many sales a process can lease at once. A sale uses slot `voucher id % SLOTS`. If another sale has that slot,
/// its buyers go on asking Redis.
const SLOTS: usize = 64;
/// A sale is worth a lease after this many refusals within `LEASE_LIFE`. For fewer, a lease would cost Redis more than
/// it saves.
const BUSY_REFUSALS: u32 = 32;
/// A sale with more orders than this gets no lease, since the process must read and keep all its winners.
const MOST_ORDERS: usize = 50_000;

/// The leases that this process holds, and the counts of refusals that decide when to take one.
pub struct Refusals {
    gate: Gate,
    slots: Vec<Mutex<Slot>>,
    hasher: RandomState,
    count: Counter,
}

/// One sale's count of refusals, and its lease if it has one.
struct Slot {
    sale: VoucherId,
    /// The buyers refused since `counted_since` or, while the lease is being renewed, in the present round.
    refusals: u32,
    counted_since: Instant,
    /// Whether a `keep_renewing` task is running. Until it ends, no other sale can take the slot.
    is_renewed: bool,
    held: Option<Held>,
}

/// A lease in force, with the winners whom it must not refuse.
struct Held {
    lease: SaleLease,
    /// When the lease ends, by this process's clock.
    until: Instant,
    winners: Arc<Winners>,
}

/// The buyers who have an order in a sale, as hashes. A buyer whose hash is among them is sent to the gate, so a hash
/// collision costs only a call to Redis.
#[derive(Default)]
struct Winners {
    hashes: HashSet<u64>,
    /// The count of the orders that were read, and a checksum of their ids. The hashes are used only with a lease that
    /// has the same tally.
    tally: Tally,
}

/// What the task that renews a sale's lease remembers between its rounds.
#[derive(Default)]
struct Renewer {
    /// The sale's winners, or `None` until they have been read.
    winners: Option<Arc<Winners>>,
    /// The gate's tally when it last granted a lease.
    last_seen: Tally,
    /// How many buyers were refused while the winners stayed the same. It goes back to 0 when the winners are read, and
    /// after that whenever the tally changes. So a sale whose units keep changing hands is not read over and over.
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

    /// Why the caller gets nothing, by the lease. `None` if the gate must be asked: no lease is in force, or the caller
    /// may be a winner.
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

    /// Renews the lease halfway through its life, until a round sees fewer than a quarter of `BUSY_REFUSALS`.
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

    /// Asks for a lease, and holds it if its winners are known. Otherwise an earlier lease stays until its own end.
    async fn renew(&self, sale: VoucherId, renewer: &mut Renewer) -> Result<()> {
        // The lease's life is counted from before the call, so that it ends here no later than in the gate.
        let asked = Instant::now();
        let Some(lease) = self.gate.lease(sale, MOST_ORDERS).await? else { return Ok(()) };
        let settled = lease.sale.settled;
        if std::mem::replace(&mut renewer.last_seen, settled) != settled && renewer.winners.is_some() {
            renewer.refusals = 0;
        }
        // Reading one winner costs Redis as much as one refusal. So the winners are read only after as many refusals as
        // the sale has orders.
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
