//! What a voucher promises. An order keeps the offer that stood when it was made.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::extension::Extension;
use crate::domain::{
    clock::{Time, storable},
    ids::ShopId,
    input::{self, Checks},
    money::Money,
    order::Order,
    reason::Reason,
};

/// The most days that a validity can last.
const MOST_DAYS: i32 = 36_500;

/// What a voucher promises at one time. Past offers are stored as JSON, so a new field needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    pub title: String,
    pub subtitle: Option<String>,
    pub rules: Option<String>,
    /// What the buyer pays.
    pub price: Money,
    /// What the voucher is worth in the shop.
    pub value: Money,
    pub validity: Validity,
}

impl Offer {
    /// Validates the offer. Also gives the amounts their currency's decimals.
    pub fn check(&mut self, checks: &mut Checks) {
        checks.text("input.title", &self.title, input::PHRASE);
        checks.optional_text("input.subtitle", self.subtitle.as_deref(), input::PHRASE);
        checks.optional_text("input.rules", self.rules.as_deref(), input::PARAGRAPHS);
        self.price.check("input.price", checks);
        self.value.check("input.value", checks);
        let one_currency = self.price.currency == self.value.currency;
        checks.require(
            one_currency,
            "input.value.currency",
            Reason::CurrenciesDiffer,
            "Must be the currency of the price.",
        );

        let Validity { from, until, days } = self.validity;
        checks.optional_time("input.validity.from", from);
        checks.optional_time("input.validity.until", until);
        checks.require(
            until.is_none() || from < until,
            "input.validity.until",
            Reason::EndsBeforeBeginning,
            "The validity must end after it begins.",
        );
        checks.within("input.validity.days", days.unwrap_or(1), 1..=MOST_DAYS);
    }
}

/// When a code can be used. The default is always.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Validity {
    pub from: Option<Time>,
    pub until: Option<Time>,
    /// For how many days a code works, counted from when the buyer got it, or from `from` if that is later.
    pub days: Option<i32>,
}

impl Validity {
    /// When the order's code stops working: at `until` or after `days`, whichever is earlier. The days count only once
    /// the buyer has the code. `None` if there is no end.
    pub fn end_for(&self, order: &Order) -> Option<Time> {
        let got_code_at =
            order.code.as_ref().and(order.payment.as_ref().map(|payment| payment.at).or(order.confirmed_at));
        let start = got_code_at.map(|at| at.max(self.from.unwrap_or(at)));
        let last_day = start.zip(self.days).map(|(start, days)| storable(start + TimeDelta::days(days.into())));
        self.until.into_iter().chain(last_day).min()
    }

    /// The latest time of payment whose codes have stopped working by `now`. With 30 `days`, it is 30 days before
    /// `now`. `None` if no code can have stopped working.
    pub fn ended_if_paid_by(&self, now: Time) -> Option<Time> {
        if self.until.is_some_and(|until| until <= now) {
            return Some(Time::MAX_UTC);
        }
        Some(now - TimeDelta::days(self.days?.into())).filter(|start| self.from <= Some(*start))
    }

    /// Checks that the validity does not end before the sale, so that nobody is sold a code that is already void. The
    /// error is reported at `field`.
    pub fn check_against(&self, sale_ends_at: Time, field: &str, checks: &mut Checks) {
        let outlasts = self.until.is_none_or(|until| until >= sale_ends_at);
        checks.require(
            outlasts,
            field,
            Reason::ValidityEndsBeforeSale,
            "The validity must not end before the sale does.",
        );
    }
}

/// What a buyer gets from a sale, and for how much. An order keeps the deal that it was made under.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Deal {
    pub shop: ShopId,
    pub price: Money,
    /// Which of the voucher's offers applies. It counts the edits of the offer since the sale was first open.
    pub offer_version: i32,
}

impl Deal {
    pub fn is_free(&self) -> bool {
        self.price.amount.is_zero()
    }
}

/// All that one voucher has offered.
pub struct Offers {
    /// The earlier offers, indexed by version. Each comes with the latest time of admission that it applies to.
    pub past: Vec<(Time, Offer)>,
    pub present: Offer,
    /// The extensions of all the voucher's orders, oldest first.
    pub extensions: Vec<Extension>,
}

impl Offers {
    pub fn version_at(&self, admitted_at: Time) -> i32 {
        self.past.iter().take_while(|(through, _)| *through < admitted_at).count() as i32
    }

    /// The offer that the order was sold under. For an order that is not confirmed, it is the offer that it would get.
    pub fn of(&self, order: &Order) -> &Offer {
        let version = order.deal.as_ref().map_or_else(|| self.version_at(order.created_at), |deal| deal.offer_version);
        self.past.get(version as usize).map_or(&self.present, |(_, offer)| offer)
    }

    /// The voucher's extensions that give the order more time than it was sold with.
    pub fn extensions_of(&self, order: &Order) -> impl Iterator<Item = &Extension> {
        let (end, created_at) = (self.of(order).validity.end_for(order), order.created_at);
        self.extensions.iter().filter(move |it| created_at <= it.at && end.is_some_and(|end| end < it.until))
    }

    /// When the order's code can be used: as it was sold, or until the latest time that it has been given since.
    pub fn validity_of(&self, order: &Order) -> Validity {
        let sold = self.of(order).validity;
        let given = self.extensions_of(order).map(|extension| extension.until).chain(order.extended_until).max();
        given.map_or(sold, |until| Validity { from: sold.from, until: Some(until), days: None })
    }
}
