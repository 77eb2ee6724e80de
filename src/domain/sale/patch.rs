//! The rules for editing a sale.

use super::{
    Sale, Terms,
    audience::Audience,
    input::{BEGINS_TOO_EARLY, OPENS_TOO_LATE, check_payment_window, check_stock_and_window},
    waves::{self, Wave, Waves},
};
use crate::domain::{
    catalogue::offer::Validity,
    clock::Time,
    error::{Result, UserErrorCode},
    input::{Checks, patch},
    line::draw::Draw,
    reason::Reason,
};

/// An edit of a sale. `None` keeps a field, and `Some(None)` clears it.
#[derive(Default, PartialEq)]
pub struct SalePatch {
    pub stock: Option<i32>,
    pub begins_at: Option<Time>,
    pub ends_at: Option<Time>,
    pub paused: Option<bool>,
    pub payment_window_seconds: Option<Option<i32>>,
    pub waiting_list: Option<bool>,
    pub audience: Option<Option<Audience>>,
    /// The waves that replace those that have not come yet.
    pub waves: Option<Vec<Wave>>,
    pub per_buyer: Option<i32>,
    pub retries: Option<i32>,
}

impl SalePatch {
    /// Whether the edit can be a stop: it pauses the sale, or sets its end.
    pub fn may_stop(&self) -> bool {
        self.paused == Some(true) || self.ends_at.is_some()
    }

    /// Whether there is a time, now or later, at which fewer units may be on sale than `old` has.
    pub fn may_withhold_more(&self, old: &Terms) -> bool {
        self.waves.is_some() || self.stock.is_some_and(|stock| stock < old.stock)
    }

    /// The input field at which to report that too few units are left.
    pub fn stock_field(&self) -> &'static str {
        if self.waves.is_some() { "input.waves" } else { "input.stock" }
    }

    pub fn only_pauses(&self) -> bool {
        *self == Self { paused: Some(true), ..Self::default() }
    }

    /// Gives the edited sale. This knows only the ledger's orders, so the caller must ask the gate before it withholds
    /// more units or lowers the limit.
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
            // Past waves are dropped. Their units would be subtracted from the new stock, and so a late order would be
            // judged by an amount that was never on sale.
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
        // An import can bring a sale that has no stock left.
        let new_stock = Some(stock).filter(|stock| *stock != old.terms.stock);
        check_stock_and_window(&mut checks, "input", new_stock, [begins_at, ends_at], blamed);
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
            // If this clock trails the gate's, a wave that has begun to sell still counts as withheld here. That must
            // not refuse an edit, such as a pause, that withholds nothing more.
            _ if !self.may_withhold_more(&old.terms) => return Ok(()),
            0 => format!("{taken} units are sold already."),
            withheld => format!("{taken} units are sold already, and the waves would hold {withheld}."),
        };
        refuse(self.stock_field(), Reason::StockBelowSold, &advice)
    }
}
