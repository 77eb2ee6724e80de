//! The input for a new sale, and the checks that an edit of a sale shares with it.

use serde::Serialize;

use super::{
    Sale, Tally, Terms,
    audience::Audience,
    limit::Limit,
    waves::{self, Wave, Waves},
};
use crate::domain::{
    catalogue::offer::Deal,
    clock::Time,
    error::{Result, UserErrorCode},
    ids::VoucherId,
    input::Checks,
    line::{
        Line,
        draw::{Draw, Seed},
    },
    reason::Reason,
};

pub const LONGEST_PAYMENT_WINDOW_SECONDS: i32 = 366 * 24 * 3600;

#[derive(Clone, Default, Serialize)]
pub struct NewSale {
    pub stock: i32,
    pub begins_at: Time,
    pub ends_at: Time,
    pub payment_window_seconds: Option<i32>,
    pub draw: Option<NewDraw>,
    pub waiting_list: bool,
    pub audience: Option<Audience>,
    pub waves: Vec<Wave>,
    pub limit: Limit,
}

#[derive(Clone, Serialize)]
pub struct NewDraw {
    /// When buyers can start to enter. `None` is at once.
    pub entries_open_at: Option<Time>,
    #[serde(skip)]
    pub seed: Seed,
}

pub(super) fn check_stock_and_window(
    checks: &mut Checks,
    path: &str,
    stock: Option<i32>,
    window: [Time; 2],
    blamed: &str,
) {
    checks.at_least(&format!("{path}.stock"), stock.unwrap_or(1), 1);
    checks.time(&format!("{path}.beginsAt"), window[0]);
    checks.time(&format!("{path}.endsAt"), window[1]);
    checks.require(
        window[0] < window[1],
        &format!("{path}.{blamed}"),
        Reason::EndsBeforeBeginning,
        "The sale must end after it begins.",
    );
}

pub(super) fn check_payment_window(checks: &mut Checks, path: &str, seconds: Option<i32>) {
    checks.within(&format!("{path}.paymentWindowSeconds"), seconds.unwrap_or(1), 1..=LONGEST_PAYMENT_WINDOW_SECONDS);
}

pub(super) const OPENS_TOO_LATE: &str = "Entries must open before the sale begins.";
pub(super) const BEGINS_TOO_EARLY: &str = "A draw must begin in the future, so that buyers can enter it.";

impl NewSale {
    pub fn seed(&self) -> Option<Seed> {
        self.draw.as_ref().map(|draw| draw.seed)
    }

    /// Makes every check that does not depend on the present time. `to_sale` makes the others, so that they cannot
    /// refuse a late repeat under an idempotency key.
    pub fn check(&self, checks: &mut Checks) {
        check_stock_and_window(checks, "input.sale", Some(self.stock), [self.begins_at, self.ends_at], "endsAt");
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
                made_at: Some(now),
                ..Terms::default()
            },
            recorded: Tally::default(),
            rejected: 0,
            sold_out_at: None,
            payment_window_seconds,
            deal,
            offered_after: None,
            was_open: false,
            changed_at: now,
            retired: false,
            cut_off: has_draw.then_some(now),
            pause_decided_at: None,
            pruning: Default::default(),
        })
    }
}
