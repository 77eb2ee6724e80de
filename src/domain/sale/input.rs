//! What a merchant may ask of a sale: a new one, or a change.

use serde::Serialize;

use super::{
    Sale, Tally, Terms,
    audience::Audience,
    limit::Limit,
    waves::{self, Wave, Waves},
};
use crate::domain::{
    catalogue::offer::{Deal, Validity},
    clock::Time,
    error::{Result, UserErrorCode},
    ids::VoucherId,
    input::{Checks, patch},
    line::{
        Line,
        draw::{Draw, Seed},
    },
    reason::Reason,
};

const LONGEST_PAYMENT_WINDOW_SECONDS: i32 = 366 * 24 * 3600;

#[derive(Clone, Default, Serialize)]
pub struct NewSale {
    pub stock: i32,
    pub begins_at: Time,
    pub ends_at: Time,
    pub payment_window_seconds: Option<i32>,
    pub draw: Option<NewDraw>,
    pub waiting_list: bool,
    pub audience: Option<Audience>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waves: Vec<Wave>,
    #[serde(skip_serializing_if = "Limit::is_default")]
    pub limit: Limit,
}

#[derive(Clone, Serialize)]
pub struct NewDraw {
    /// `None` is at once.
    pub entries_open_at: Option<Time>,
    #[serde(skip)]
    pub seed: Seed,
}

fn check_stock_and_window(checks: &mut Checks, path: &str, stock: i32, window: [Time; 2], blamed: &str) {
    checks.require(stock >= 1, &format!("{path}.stock"), Reason::OutOfRange, "Must be at least 1.");
    checks.time(&format!("{path}.beginsAt"), window[0]);
    checks.time(&format!("{path}.endsAt"), window[1]);
    checks.require(
        window[0] < window[1],
        &format!("{path}.{blamed}"),
        Reason::EndsBeforeBeginning,
        "The sale must end after it begins.",
    );
}

fn check_payment_window(checks: &mut Checks, path: &str, seconds: Option<i32>) {
    checks.require(
        seconds.is_none_or(|seconds| (1..=LONGEST_PAYMENT_WINDOW_SECONDS).contains(&seconds)),
        &format!("{path}.paymentWindowSeconds"),
        Reason::OutOfRange,
        format!("Must be from 1 to {LONGEST_PAYMENT_WINDOW_SECONDS}."),
    );
}

const OPENS_TOO_LATE: &str = "Entries must open before the sale begins.";
const BEGINS_TOO_EARLY: &str = "A draw must begin in the future, so that buyers can enter it.";

impl NewSale {
    pub fn seed(&self) -> Option<Seed> {
        self.draw.as_ref().map(|draw| draw.seed)
    }

    /// All but what depends on the time, which must not refuse a late repeat under an idempotency key.
    pub fn check(&self, checks: &mut Checks) {
        check_stock_and_window(checks, "input.sale", self.stock, [self.begins_at, self.ends_at], "endsAt");
        check_payment_window(checks, "input.sale", self.payment_window_seconds);
        self.limit.check("input.sale", checks);
        waves::check(&self.waves, self.stock, [self.begins_at, self.ends_at], "input.sale.waves", checks);
        if let Some(opens_at) = self.draw.as_ref().and_then(|draw| draw.entries_open_at) {
            checks.time("input.sale.draw.entriesOpenAt", opens_at);
            checks.require(
                opens_at < self.begins_at,
                "input.sale.draw.entriesOpenAt",
                Reason::EntriesOpenTooLate,
                OPENS_TOO_LATE,
            );
        }
        if let Some(audience) = &self.audience {
            audience.check("input.sale", checks);
        }
    }

    pub fn to_sale(&self, voucher: VoucherId, listed: bool, deal: Deal, now: Time) -> Result<Sale> {
        let Self { stock, begins_at, ends_at, payment_window_seconds, draw, waiting_list, audience, waves, limit } =
            self.clone();
        let has_draw = draw.is_some();
        if has_draw && begins_at <= now {
            return Err(UserErrorCode::Invalid
                .at("input.sale.beginsAt", Reason::DrawInThePast, BEGINS_TOO_EARLY)
                .into());
        }
        let draw = draw.map(|NewDraw { entries_open_at, seed }| Draw {
            entries_open_at: entries_open_at.unwrap_or(now),
            seed_hash: seed.hash(),
            result: None,
        });
        if let Some(audience) = &audience {
            let (mut checks, opens_at) = (Checks::default(), draw.as_ref().map_or(begins_at, |it| it.entries_open_at));
            audience.check_against(opens_at, "input.sale.audience.until", &mut checks);
            checks.finish()?;
        }
        let has_line = has_draw || waiting_list;
        Ok(Sale {
            voucher,
            line: has_line.then(|| Box::new(Line::new(draw, waiting_list))),
            terms: Terms {
                version: 1,
                stock,
                waves: Waves::after(now, &waves),
                limit,
                begins_at,
                ends_at,
                listed,
                audience,
                has_line,
                lined: has_draw,
                ..Terms::default()
            },
            recorded: Tally::default(),
            rejected: 0,
            payment_window_seconds,
            deal,
            offered_after: None,
            was_open: false,
            changed_at: now,
            retired: false,
            cut_off: has_draw.then_some(now),
            pause_decided_at: None,
        })
    }
}

/// `None` keeps a field, and `Some(None)` clears it.
#[derive(Default, PartialEq)]
pub struct SalePatch {
    pub stock: Option<i32>,
    pub begins_at: Option<Time>,
    pub ends_at: Option<Time>,
    pub paused: Option<bool>,
    pub payment_window_seconds: Option<Option<i32>>,
    pub waiting_list: Option<bool>,
    pub audience: Option<Option<Audience>>,
    /// In place of those that have not come yet.
    pub waves: Option<Vec<Wave>>,
    pub per_buyer: Option<i32>,
    pub retries: Option<i32>,
}

impl SalePatch {
    pub fn may_stop(&self) -> bool {
        self.paused == Some(true) || self.ends_at.is_some()
    }

    /// Whether there is a time, now or later, at which fewer units may be on sale than `old` has.
    pub fn may_withhold_more(&self, old: &Terms) -> bool {
        self.waves.is_some() || self.stock.is_some_and(|stock| stock < old.stock)
    }

    /// The one to blame if too few units are left.
    pub fn stock_field(&self) -> &'static str {
        if self.waves.is_some() { "input.waves" } else { "input.stock" }
    }

    pub fn only_pauses(&self) -> bool {
        *self == Self { paused: Some(true), ..Self::default() }
    }

    /// Knows only of orders in the ledger. The caller must ask the gate before it withholds more, or lowers the limit.
    pub fn apply(&self, old: &Sale, validity: &Validity, now: Time) -> Result<Sale> {
        let mut sale = old.clone();
        sale.revise(now, |terms| {
            patch(&mut terms.stock, &self.stock);
            patch(&mut terms.begins_at, &self.begins_at);
            patch(&mut terms.ends_at, &self.ends_at);
            patch(&mut terms.paused, &self.paused);
            patch(&mut terms.audience, &self.audience);
            patch(&mut terms.limit.per_buyer, &self.per_buyer);
            patch(&mut terms.limit.retries, &self.retries);
            // Past waves would count back from the new stock, and so judge earlier orders by one that never held.
            if self.may_withhold_more(&old.terms) {
                terms.waves = Waves::after(now, self.waves.as_deref().unwrap_or(old.terms.waves.all()));
            }
            terms.has_line |= self.waiting_list == Some(true);
        });
        patch(&mut sale.payment_window_seconds, &self.payment_window_seconds);
        self.check(old, &sale, validity, now)?;
        if sale.terms.has_line {
            let line = sale.line.get_or_insert_default();
            line.set_waiting_list(self.waiting_list.unwrap_or(line.waiting_list));
            if sale.terms.has_ended(now) {
                line.end();
            }
        }
        Ok(sale)
    }

    fn check(&self, old: &Sale, new: &Sale, validity: &Validity, now: Time) -> Result<()> {
        let Terms { stock, begins_at, ends_at, .. } = new.terms;
        let refuse = |field, reason, message: &str| Err(UserErrorCode::WrongState.at(field, reason, message).into());
        if old.terms.called_off_at.is_some() {
            return refuse("voucherId", Reason::SaleCalledOff, "The sale was called off.");
        }
        let mut checks = Checks::default();
        check_payment_window(&mut checks, "input", new.payment_window_seconds);
        new.terms.limit.check("input", &mut checks);
        validity.check_against(ends_at, "input.endsAt", &mut checks);
        let blamed = if self.ends_at.is_some() { "endsAt" } else { "beginsAt" };
        check_stock_and_window(&mut checks, "input", stock, [begins_at, ends_at], blamed);
        if let Some(given) = &self.waves {
            waves::check(given, stock, [begins_at, ends_at], "input.waves", &mut checks);
        } else if let Some(wave) =
            new.terms.waves.to_come(now).iter().find(|it| !waves::is_within(it, [begins_at, ends_at]))
        {
            let field = if wave.at < ends_at { "input.beginsAt" } else { "input.endsAt" };
            checks.require(
                false,
                field,
                Reason::WaveOutsideSale,
                format!("{} Give `waves` too.", waves::OUTSIDE_THE_SALE),
            );
        }
        if let Some(Some(audience)) = &self.audience {
            audience.check("input", &mut checks);
        }
        let (draw, has_moved) = (old.line.as_ref().and_then(|it| it.draw.as_ref()), begins_at != old.terms.begins_at);
        let is_new = new.terms.audience != old.terms.audience;
        if let Some(audience) = new.terms.audience.as_ref().filter(|_| is_new || has_moved) {
            let blamed = if is_new { "input.audience.until" } else { "input.beginsAt" };
            audience.check_against(draw.map_or(begins_at, |draw| draw.entries_open_at), blamed, &mut checks);
        }
        match draw.filter(|_| has_moved) {
            Some(Draw { result: Some(_), .. }) => {
                return refuse("input.beginsAt", Reason::DrawClosed, "The draw has closed.");
            }
            Some(_) if begins_at <= now => {
                checks.require(false, "input.beginsAt", Reason::DrawInThePast, BEGINS_TOO_EARLY)
            }
            Some(draw) => checks.require(
                draw.entries_open_at < begins_at,
                "input.beginsAt",
                Reason::EntriesOpenTooLate,
                OPENS_TOO_LATE,
            ),
            None => {}
        }
        checks.finish()?;

        if stock < old.terms.stock && !old.terms.paused && now >= old.terms.begins_at {
            return refuse("input.stock", Reason::SaleNotPaused, "Pause the sale before lowering its stock.");
        }
        let taken = new.sold() + new.line.as_ref().map_or(0, |line| line.owed);
        let advice = match new.terms.waves.withheld(now) {
            withheld if taken + withheld <= stock.into() => return Ok(()),
            // A clock that trails the gate's can still count a wave that has begun to sell. That must not refuse a pause.
            _ if !self.may_withhold_more(&old.terms) => return Ok(()),
            0 => format!("{taken} units are sold already."),
            withheld => format!("{taken} units are sold already, and the waves would hold {withheld}."),
        };
        refuse(self.stock_field(), Reason::StockBelowSold, &advice)
    }
}
