//! Flash sales: their terms, and what follows from them.

pub mod audience;
pub mod fault;
pub mod input;
pub mod limit;
pub mod patch;
pub mod pruning;
pub mod setback;
mod snapshot;
pub mod waves;

use chrono::{
    TimeDelta,
    serde::{ts_microseconds, ts_microseconds_option},
};
use serde::{Deserialize, Serialize};

pub use self::snapshot::Snapshot;
use self::{audience::Audience, limit::Limit, pruning::Pruning, waves::Waves};
use super::{
    caller::Caller,
    catalogue::offer::Deal,
    clock::{Time, storable},
    ids::{OrderId, VoucherId},
    line::Line,
};

/// How long after its end a sale is retired, which takes it out of the gate.
const RETIRES_AFTER: TimeDelta = TimeDelta::days(1);
/// How far a change by staff raises the version of the terms. A cancelled order raises it by only 1. So after MySQL has
/// forgotten a stop, no run of cancellations can outgrow the gate's version and overwrite its terms before the
/// reconciler has seen them.
const STAFF_VERSION_STEP: i64 = 1 << 20;

/// A sale as the ledger has it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sale {
    pub voucher: VoucherId,
    pub terms: Terms,
    /// The tally of all the sale's orders but the rejected ones. Orders that have given their unit back still count.
    pub recorded: Tally,
    /// How many orders the ledger has rejected.
    pub rejected: i64,
    /// When an order first took the last unit of the stock.
    pub sold_out_at: Option<Time>,
    pub payment_window_seconds: Option<i32>,
    /// The deal for orders that were admitted after `offered_after`. Earlier orders have an earlier offer.
    pub deal: Deal,
    /// When the offer last got a new version. `None` while it has its first.
    pub offered_after: Option<Time>,
    /// Whether the sale was open at any time before `changed_at`.
    pub was_open: bool,
    /// When `revise` last changed the terms, or else when the sale was made.
    pub changed_at: Time,
    /// Whether the sale is long over and has been taken out of the gate. The reconciler passes over it.
    pub retired: bool,
    /// The ledger rejects an order that was admitted after this time. A stop sets it, and reopening the sale moves it
    /// to the sale's end.
    pub cut_off: Option<Time>,
    /// When the latest pause or resume that the ledger knows of was asked for.
    pub pause_decided_at: Option<Time>,
    /// The sale's line. `None` unless the sale has ever had a draw or a waiting list.
    pub line: Option<Box<Line>>,
    #[serde(default)]
    pub pruning: Pruning,
}

/// The part of a sale that the gate copies from the ledger. All are absolute values, so copying is idempotent.
///
/// lua/lib/terms.lua reads the JSON by these field names. Lua takes a JSON null for true, so a `None` is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// Rises with every change, so that the gate never replaces its terms with older ones.
    pub version: i64,
    /// All the sale's units, including those that are sold and those that waves still withhold.
    pub stock: i32,
    #[serde(default, skip_serializing_if = "Waves::is_empty")]
    pub waves: Waves,
    #[serde(default, skip_serializing_if = "Limit::is_default")]
    pub limit: Limit,
    /// How many units cancelled, expired and refunded orders have given back. Those orders still count as orders, so
    /// this is added to the stock.
    pub released: i64,
    #[serde(with = "ts_microseconds")]
    pub begins_at: Time,
    #[serde(with = "ts_microseconds")]
    pub ends_at: Time,
    pub paused: bool,
    pub listed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audience: Option<Audience>,
    /// Whether the sale has ever had a draw or a waiting list.
    pub has_line: bool,
    /// Whether units go only to the line. To everybody else that is a stop.
    pub lined: bool,
    /// When staff cancelled the whole sale, which is final.
    #[serde(default, with = "ts_microseconds_option", skip_serializing_if = "Option::is_none")]
    pub called_off_at: Option<Time>,
    /// When the sale was made, which tells it from a forgotten one with the same voucher id. Older sales have none.
    #[serde(default, with = "ts_microseconds_option", skip_serializing_if = "Option::is_none")]
    pub made_at: Option<Time>,
}

/// A pause that the gate has taken while MySQL was away.
pub struct HeldPause {
    pub voucher: VoucherId,
    /// When the pause was last asked for.
    pub held_at: Time,
    /// When the pause was first asked for.
    pub since: Time,
    /// Who first asked for the pause.
    pub by: String,
}

/// A fingerprint of a set of orders, by which the gate and the ledger are compared. It has a checksum of the ids, since
/// with a count alone a lost order and an extra one would cancel out.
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

/// Why a sale sells nothing to a new buyer. If several reasons apply, the first in this list is given, except that a
/// sale that was called off is `Ended` to everybody who can see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Closed {
    NotFound,
    NotEligible,
    NotStarted,
    Ended,
    Paused,
    SoldOut,
}

/// The state of a sale, as a page shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Upcoming,
    Ended,
    Paused,
    SoldOut,
    Open,
}

impl Terms {
    /// When the clock alone next changes the sale: its beginning, a wave, or its end.
    pub fn next_turn(&self, now: Time) -> Option<Time> {
        let waves = self.waves.all().iter().map(|wave| wave.at);
        waves.chain([self.begins_at, self.ends_at]).filter(|turn| *turn > now).min()
    }

    /// When units next go on sale: at the beginning, unless the waves hold the whole stock, or else with the next wave.
    pub fn next_units_at(&self, now: Time) -> Option<Time> {
        let wave = self.waves.to_come(now).first().map(|wave| wave.at);
        let begins_with_units =
            now < self.begins_at && (wave.is_none() || self.waves.withheld(now) < self.stock.into());
        if begins_with_units { Some(self.begins_at) } else { wave }.filter(|_| !self.has_ended(now))
    }

    /// Whether the sale is closed for a reason other than its times or its stock.
    pub fn is_stopped(&self) -> bool {
        self.paused || !self.listed || self.lined || self.called_off_at.is_some()
    }

    /// How many orders the sale may have at `now`, including those that have given their unit back.
    pub fn most_orders(&self, now: Time) -> i64 {
        i64::from(self.stock) + self.released - self.waves.withheld(now)
    }

    pub fn remaining(&self, now: Time, orders: i64) -> i64 {
        (self.most_orders(now) - orders).max(0)
    }

    /// How many units are left for an order that was admitted at `time`, which may reach the ledger after later orders.
    /// The result is negative if the sale is oversold. The `waves` module has an example.
    pub fn room_at(&self, time: Time, orders: i64, by_stage: &[i64]) -> i64 {
        self.waves.least_left(time, i64::from(self.stock) + self.released - orders, by_stage)
    }

    /// Why the sale is closed to this caller, or `None` if it is open. `why_closed` in lua/lib/terms.lua decides the
    /// same way.
    pub fn closed_to(&self, caller: &Caller, now: Time, orders: i64) -> Option<Closed> {
        match &self.audience {
            _ if !self.listed => Some(Closed::NotFound),
            _ if self.called_off_at.is_some() => Some(Closed::Ended),
            Some(audience) if !audience.admits(caller, now) => Some(Closed::NotEligible),
            _ => self.closed(now, orders),
        }
    }

    pub fn has_ended(&self, now: Time) -> bool {
        now >= self.ends_at || self.called_off_at.is_some()
    }

    /// Why the sale is closed to a buyer who can see it and is in its audience, or `None` if it is open.
    pub fn closed(&self, now: Time, orders: i64) -> Option<Closed> {
        match () {
            () if self.has_ended(now) => Some(Closed::Ended),
            () if now < self.begins_at => Some(Closed::NotStarted),
            () if self.paused => Some(Closed::Paused),
            () => (self.remaining(now, orders) == 0 || self.lined).then_some(Closed::SoldOut),
        }
    }
}

impl Sale {
    /// How many units the ledger's orders hold.
    pub fn sold(&self) -> i64 {
        self.recorded.count - self.terms.released
    }

    pub fn record(&mut self, order: OrderId) {
        self.recorded.add(order);
        if self.sold() >= self.terms.stock.into() {
            self.sold_out_at.get_or_insert(order.time());
        }
    }

    fn has_ever_been_open(&self, now: Time) -> bool {
        let Terms { begins_at, ends_at, .. } = self.terms;
        let open_since_change = !self.terms.is_stopped() && begins_at <= now && ends_at > self.changed_at;
        self.was_open || open_since_change || self.recorded.count > 0
    }

    /// Whether no buyer can have relied on the sale yet: it has never been open, and nobody has joined its line.
    pub fn is_untouched(&self, now: Time) -> bool {
        !self.has_ever_been_open(now) && self.line.as_ref().is_none_or(|line| line.arrivals == 0)
    }

    pub fn is_due_to_retire(&self, now: Time) -> bool {
        now - self.terms.ends_at > RETIRES_AFTER && !self.terms.lined
    }

    /// Changes the terms, under a new version if they differ.
    pub fn revise(&mut self, now: Time, change: impl FnOnce(&mut Terms)) {
        let mut terms = self.terms.clone();
        change(&mut terms);
        if terms != self.terms {
            self.was_open = self.has_ever_been_open(now);
            self.changed_at = now;
            // Reopening moves the cut-off to the sale's end, and does not clear it. A gate that has gone back in time
            // may believe in a later end.
            let end = storable(terms.ends_at + OrderId::MOST_AHEAD);
            self.cut_off = self.cut_off.map(|cut_off| if terms.is_stopped() { cut_off } else { cut_off.max(end) });
            let is_by_staff = Terms { lined: self.terms.lined, ..terms.clone() } != self.terms;
            self.terms = Terms { version: terms.version + if is_by_staff { STAFF_VERSION_STEP } else { 1 }, ..terms };
            self.retired &= self.is_due_to_retire(now);
        }
    }

    /// Sets the cut-off after a stop. Call it once the gate has the new terms. `told_at` is when the gate got them, and
    /// must be no earlier than the last order that it admitted before.
    pub fn cut_off_from(&mut self, told_at: Time) {
        let cut_off =
            if self.terms.is_stopped() { told_at } else { told_at.max(self.terms.ends_at + OrderId::MOST_AHEAD) };
        self.cut_off = Some(storable(self.cut_off.map_or(cut_off, |earlier| earlier.min(cut_off))));
    }

    /// Whether the sale has a cut-off before its end: a stop has reached the gate, and the ledger enforces it.
    pub fn is_cut_off(&self) -> bool {
        self.cut_off.is_some_and(|cut_off| cut_off < self.terms.ends_at)
    }

    /// Whether the sale's draw is due to close. The draw of a draft, which nobody could enter, stays open until the
    /// sale is given a new beginning.
    pub fn awaits_draw(&self, now: Time) -> bool {
        let is_draft = |line: &Line| !self.terms.listed && line.arrivals == 0 && self.terms.called_off_at.is_none();
        self.line.as_ref().is_some_and(|line| line.is_drawing() && !is_draft(line))
            && self.terms.closed(now, 0) != Some(Closed::NotStarted)
    }

    /// How many waiting entries can be given their order now. The count is exact only if no order is pending.
    pub fn units_for_line(&self, now: Time) -> i64 {
        let Self { terms, recorded, .. } = self;
        let is_running = terms.listed && !terms.paused && !terms.has_ended(now);
        let line = self.line.as_ref().filter(|line| is_running && !line.is_drawing());
        line.map_or(0, |line| line.waiting.min(terms.remaining(now, recorded.count)))
    }

    /// Stops the sale for good. A draw that is still open is closed, without winners, when the sale's row is next
    /// locked.
    pub fn call_off(&mut self, now: Time) {
        self.revise(now, |terms| _ = terms.called_off_at.get_or_insert(now));
        self.line.iter_mut().for_each(|line| line.end());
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
