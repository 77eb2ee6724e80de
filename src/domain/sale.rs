//! Flash sales: their terms, and what follows from them.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{
    clock::{Time, storable},
    error::{Result, UserErrorCode},
    ids::{OrderId, VoucherId},
    input::{Checks, patch},
};

const RETIRES_AFTER: TimeDelta = TimeDelta::days(1);
const LONGEST_PAYMENT_WINDOW_SECONDS: i32 = 366 * 24 * 3600;

/// A sale as the ledger has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sale {
    pub voucher: VoucherId,
    pub terms: Terms,
    /// All its orders but the rejected ones.
    pub recorded: Tally,
    pub rejected: i64,
    pub payment_window_seconds: Option<i32>,
    pub free: bool,
    /// Whether it was open at any time before `changed_at`.
    pub was_open: bool,
    pub changed_at: Time,
    pub retired: bool,
    /// While the sale is stopped: the ledger rejects an order that was admitted after this.
    pub cut_off: Option<Time>,
    /// When the latest pause or resume that the ledger knows of was asked for.
    pub pause_decided_at: Option<Time>,
}

/// What the gate copies from the ledger. All are absolute values, so a repeated copy is harmless.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub version: i64,
    pub stock: i32,
    /// Units given back. Their buyers still count, and cannot buy again.
    pub released: i64,
    pub begins_at: Time,
    pub ends_at: Time,
    pub paused: bool,
    pub listed: bool,
}

/// Identifies a set of orders. A count alone would let a lost and a stray order cancel out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub count: i64,
    pub checksum: u32,
}

impl Tally {
    /// lua/lib/sale.lua sums the same way.
    pub fn add(&mut self, order: OrderId) {
        self.count += 1;
        self.checksum = self.checksum.wrapping_add(order.0 as u32);
    }
}

/// Why a sale sells nothing to a new buyer. The first that applies wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closed {
    NotFound,
    NotStarted,
    Ended,
    Paused,
    SoldOut,
}

impl Terms {
    /// Whatever the time.
    pub fn is_stopped(&self) -> bool {
        self.paused || !self.listed
    }

    pub fn remaining(&self, buyers: i64) -> i64 {
        (i64::from(self.stock) + self.released - buyers).max(0)
    }

    /// lua/gate/admit.lua decides the same way.
    pub fn closed(&self, now: Time, buyers: i64) -> Option<Closed> {
        if self.listed { self.closed_if_listed(now, buyers) } else { Some(Closed::NotFound) }
    }

    pub fn closed_if_listed(&self, now: Time, buyers: i64) -> Option<Closed> {
        match () {
            () if now < self.begins_at => Some(Closed::NotStarted),
            () if now >= self.ends_at => Some(Closed::Ended),
            () if self.paused => Some(Closed::Paused),
            () => (self.remaining(buyers) == 0).then_some(Closed::SoldOut),
        }
    }
}

impl Sale {
    pub fn sold(&self) -> i64 {
        self.recorded.count - self.terms.released
    }

    pub fn has_ever_been_open(&self, now: Time) -> bool {
        let Terms { listed, paused, begins_at, ends_at, .. } = self.terms;
        let open_since_change = listed && !paused && begins_at <= now && ends_at > self.changed_at;
        self.was_open || open_since_change || self.recorded.count > 0
    }

    pub fn is_due_to_retire(&self, now: Time) -> bool {
        now - self.terms.ends_at > RETIRES_AFTER
    }

    /// Changes the terms, under a new version if they differ.
    pub fn revise(&mut self, now: Time, change: impl FnOnce(&mut Terms)) {
        let mut terms = self.terms;
        change(&mut terms);
        if terms != self.terms {
            self.was_open = self.has_ever_been_open(now);
            self.changed_at = now;
            self.terms = Terms { version: terms.version + 1, ..terms };
            self.retired &= self.is_due_to_retire(now);
            // A sale that is reopened still ends, perhaps earlier than a gate from the past believes.
            let end = storable(terms.ends_at + OrderId::MOST_AHEAD);
            self.cut_off = self.cut_off.map(|cut_off| if terms.is_stopped() { cut_off } else { cut_off.max(end) });
        }
    }

    /// Call it once the gate has the terms. `told_at` is no earlier than the last order admitted before.
    pub fn cut_off_from(&mut self, told_at: Time) {
        let cut_off =
            if self.terms.is_stopped() { told_at } else { told_at.max(self.terms.ends_at + OrderId::MOST_AHEAD) };
        self.cut_off = Some(storable(self.cut_off.map_or(cut_off, |earlier| earlier.min(cut_off))));
    }

    /// Takes over a pause that the gate has held since `held_at`, unless the merchant has decided again since.
    pub fn adopt_pause(&mut self, held_at: Time, now: Time) {
        if self.pause_decided_at < Some(held_at) {
            self.revise(now, |terms| terms.paused = true);
            self.pause_decided_at = Some(held_at);
            self.cut_off_from(held_at);
        }
    }
}

pub struct NewSale {
    pub stock: i32,
    pub begins_at: Time,
    pub ends_at: Time,
    pub payment_window_seconds: Option<i32>,
}

fn check_offer(checks: &mut Checks, path: &str, stock: i32, window: [Time; 2], blamed: &str) {
    checks.require(stock >= 1, &format!("{path}.stock"), "Must be at least 1.");
    checks.time(&format!("{path}.beginsAt"), window[0]);
    checks.time(&format!("{path}.endsAt"), window[1]);
    checks.require(window[0] < window[1], &format!("{path}.{blamed}"), "The sale must end after it begins.");
}

impl NewSale {
    pub fn check(&self, checks: &mut Checks) {
        check_offer(checks, "input.sale", self.stock, [self.begins_at, self.ends_at], "endsAt");
        checks.require(
            self.payment_window_seconds.is_none_or(|seconds| (1..=LONGEST_PAYMENT_WINDOW_SECONDS).contains(&seconds)),
            "input.sale.paymentWindowSeconds",
            format!("Must be from 1 to {LONGEST_PAYMENT_WINDOW_SECONDS}."),
        );
    }

    pub fn into_sale(self, voucher: VoucherId, listed: bool, free: bool, now: Time) -> Sale {
        let Self { stock, begins_at, ends_at, payment_window_seconds } = self;
        Sale {
            voucher,
            terms: Terms { version: 1, stock, released: 0, begins_at, ends_at, paused: false, listed },
            recorded: Tally::default(),
            rejected: 0,
            payment_window_seconds,
            free,
            was_open: false,
            changed_at: now,
            retired: false,
            cut_off: None,
            pause_decided_at: None,
        }
    }
}

pub struct SalePatch {
    pub stock: Option<i32>,
    pub begins_at: Option<Time>,
    pub ends_at: Option<Time>,
    pub paused: Option<bool>,
}

impl SalePatch {
    pub fn may_stop(&self) -> bool {
        self.paused == Some(true) || self.ends_at.is_some()
    }

    pub fn only_pauses(&self) -> bool {
        matches!(self, Self { paused: Some(true), stock: None, begins_at: None, ends_at: None })
    }

    /// Knows only of orders in the ledger. The caller must ask the gate before lowering the stock.
    pub fn apply(&self, old: &Sale, now: Time) -> Result<Sale> {
        let mut sale = old.clone();
        sale.revise(now, |terms| {
            patch(&mut terms.stock, &self.stock);
            patch(&mut terms.begins_at, &self.begins_at);
            patch(&mut terms.ends_at, &self.ends_at);
            patch(&mut terms.paused, &self.paused);
        });
        let Terms { stock, begins_at, ends_at, .. } = sale.terms;
        let mut checks = Checks::default();
        let blamed = if self.ends_at.is_some() { "endsAt" } else { "beginsAt" };
        check_offer(&mut checks, "input", stock, [begins_at, ends_at], blamed);
        checks.finish()?;

        let refuse = |message: String| Err(UserErrorCode::WrongState.at("input.stock", message).into());
        if stock < old.terms.stock && !old.terms.paused && now >= old.terms.begins_at {
            return refuse("Pause the sale before lowering its stock.".into());
        }
        if i64::from(stock) < sale.sold() {
            return refuse(format!("{} units are sold already.", sale.sold()));
        }
        Ok(sale)
    }
}

/// A sale's terms and counts at one instant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Snapshot {
    pub terms: Terms,
    pub sold: i64,
    /// `None` while Redis is out of reach.
    pub pending: Option<i64>,
    /// As of the last call of `at`.
    pub closed: Option<Closed>,
}

impl Snapshot {
    pub fn from_ledger(sale: &Sale, pending: Option<i64>) -> Self {
        Self { terms: sale.terms, sold: sale.sold(), pending, closed: None }
    }

    fn buyers(&self) -> i64 {
        self.sold + self.terms.released + self.pending.unwrap_or(0)
    }

    pub fn remaining(&self) -> Option<i64> {
        self.pending.map(|_| self.terms.remaining(self.buyers()))
    }

    /// The clock opens and ends a sale whose terms and counts stay the same.
    pub fn at(self, now: Time) -> Self {
        Self { closed: self.terms.closed_if_listed(now, self.buyers()), ..self }
    }
}
