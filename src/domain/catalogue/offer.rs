//! What a voucher promises. An order keeps the offer that stood when it was made.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use crate::domain::{
    clock::{Time, storable},
    ids::ShopId,
    input::{self, Checks},
    money::Money,
    order::Order,
};

const MOST_DAYS: i32 = 36_500;

/// Past offers are stored as JSON, so a new field needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub title: String,
    pub subtitle: Option<String>,
    pub rules: Option<String>,
    pub price: Money,
    pub value: Money,
    pub validity: Validity,
}

impl Offer {
    /// Also gives the amounts their currency's decimals.
    pub fn check(&mut self, checks: &mut Checks) {
        checks.text("input.title", &self.title, input::PHRASE);
        checks.optional_text("input.subtitle", self.subtitle.as_deref(), input::PHRASE);
        checks.optional_text("input.rules", self.rules.as_deref(), input::PARAGRAPHS);
        self.price.check("input.price", checks);
        self.value.check("input.value", checks);
        let one_currency = self.price.currency == self.value.currency;
        checks.require(one_currency, "input.value.currency", "Must be the currency of the price.");

        let Validity { from, until, days } = self.validity;
        checks.optional_time("input.validity.from", from);
        checks.optional_time("input.validity.until", until);
        checks.require(
            until.is_none() || from < until,
            "input.validity.until",
            "The validity must end after it begins.",
        );
        let in_range = days.is_none_or(|days| (1..=MOST_DAYS).contains(&days));
        checks.require(in_range, "input.validity.days", format!("Must be from 1 to {MOST_DAYS}."));
    }

    pub fn is_free(&self) -> bool {
        self.price.amount.is_zero()
    }
}

/// When a code can be used. The default is always.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Validity {
    pub from: Option<Time>,
    pub until: Option<Time>,
    pub days: Option<i32>,
}

impl Validity {
    /// The days count only once the buyer has the code.
    pub fn end_for(&self, order: &Order) -> Option<Time> {
        let got_code_at =
            order.code.as_ref().and(order.payment.as_ref().map(|payment| payment.at).or(order.confirmed_at));
        let start = got_code_at.map(|at| at.max(self.from.unwrap_or(at)));
        let last_day = start.zip(self.days).map(|(start, days)| storable(start + TimeDelta::days(days.into())));
        self.until.into_iter().chain(last_day).min()
    }

    /// Nobody may be sold a code that is void already. `field` is the one to blame.
    pub fn check_against(&self, sale_ends_at: Time, field: &str, checks: &mut Checks) {
        let outlasts = self.until.is_none_or(|until| until >= sale_ends_at);
        checks.require(outlasts, field, "The validity must not end before the sale does.");
    }
}

/// All that one voucher has offered.
pub struct Offers {
    pub shop: ShopId,
    /// Oldest first, each with the time of the last order that can have it.
    pub past: Vec<(Time, Offer)>,
    pub present: Offer,
}

impl Offers {
    pub fn of(&self, order: &Order) -> &Offer {
        let past = self.past.iter().find(|(through, _)| order.id.time() <= *through);
        past.map_or(&self.present, |(_, offer)| offer)
    }
}
