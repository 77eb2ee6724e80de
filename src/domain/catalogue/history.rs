//! Who has changed a voucher or its sale, and how.

use serde::{Deserialize, Serialize};

use super::{offer::Offer, voucher::Voucher};
use crate::domain::{
    clock::{Time, as_text},
    ids::VoucherId,
    money::Money,
    sale::Sale,
};

/// Named as the mutations are.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "camelCase")]
pub enum Action {
    CreateVoucher,
    UpdateVoucher,
    UpdateSale,
    CancelSale,
    Import,
}

#[derive(Clone, Copy)]
pub struct Author<'a> {
    pub by: &'a str,
    pub action: Action,
}

#[derive(Clone)]
pub struct Change {
    pub voucher: VoucherId,
    pub at: Time,
    pub by: String,
    pub action: String,
    pub fields: Vec<ChangedField>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ChangedField {
    pub name: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Under the API's names. One without a value may be left out.
type Fields = Vec<(&'static str, Option<String>)>;

impl Author<'_> {
    /// `None` if nothing differs. `old` is `None` for a new voucher.
    pub fn change_of(self, old: Option<&Voucher>, new: &Voucher, at: Time) -> Option<Change> {
        self.change(new.id, old.map(|old| of_voucher(old, at)).unwrap_or_default(), of_voucher(new, at), at)
    }

    pub fn change_of_sale(self, old: &Sale, new: &Sale, at: Time) -> Option<Change> {
        self.change(new.voucher, of_sale(old, at), of_sale(new, at), at)
    }

    /// A voucher never loses its sale, so `new` has all the names.
    fn change(self, voucher: VoucherId, old: Fields, new: Fields, at: Time) -> Option<Change> {
        let fields = Vec::from_iter(new.into_iter().filter_map(|(name, after)| {
            let before = old.iter().find(|(own, _)| *own == name).and_then(|(_, value)| value.clone());
            (before != after).then(|| ChangedField { name: name.into(), before, after })
        }));
        (!fields.is_empty()).then(|| Change {
            voucher,
            at,
            by: self.by.into(),
            action: self.action.to_string(),
            fields,
        })
    }
}

fn text(value: impl ToString) -> Option<String> {
    Some(value.to_string())
}

fn list(items: impl Iterator<Item = String>) -> Option<String> {
    items.reduce(|all, next| all + ", " + &next)
}

fn of_voucher(Voucher { details, blocked, sale, .. }: &Voucher, now: Time) -> Fields {
    let Offer { title, subtitle, rules, price, value, validity } = &details.offer;
    let money = |Money { amount, currency }: &Money| Some(format!("{amount} {currency}"));
    let own = [
        ("title", text(title)),
        ("subtitle", subtitle.clone()),
        ("rules", rules.clone()),
        ("price", money(price)),
        ("value", money(value)),
        ("validity.from", validity.from.map(as_text)),
        ("validity.until", validity.until.map(as_text)),
        ("validity.days", validity.days.and_then(text)),
        ("alsoAt", list(details.also_at.iter().map(ToString::to_string))),
        ("listed", text(details.listed)),
        ("blocked", text(blocked)),
    ];
    own.into_iter().chain(sale.iter().flat_map(|sale| of_sale(sale, now))).collect()
}

fn of_sale(Sale { terms, line, payment_window_seconds, .. }: &Sale, now: Time) -> Fields {
    let (audience, draw) = (terms.audience.as_ref(), line.as_ref().and_then(|line| line.draw.as_ref()));
    let waves = terms.waves.to_come(now).iter().map(|wave| format!("{} at {}", wave.units, as_text(wave.at)));
    vec![
        ("stock", text(terms.stock)),
        ("beginsAt", Some(as_text(terms.begins_at))),
        ("endsAt", Some(as_text(terms.ends_at))),
        ("paused", text(terms.paused)),
        ("paymentWindowSeconds", payment_window_seconds.and_then(text)),
        ("draw.entriesOpenAt", draw.map(|draw| as_text(draw.entries_open_at))),
        ("waitingList", text(line.as_ref().is_some_and(|line| line.waiting_list))),
        ("audience.role", audience.and_then(|audience| text(&audience.role))),
        ("audience.until", audience.and_then(|audience| audience.until).map(as_text)),
        ("waves", list(waves)),
        ("perBuyer", text(terms.limit.per_buyer)),
        ("retries", text(terms.limit.retries)),
        ("cancelledAt", terms.called_off_at.map(as_text)),
    ]
}
