//! Who has changed a voucher or its sale, and how.

use serde::{Deserialize, Serialize};

use super::{
    offer::{Offer, Validity},
    voucher::{Voucher, VoucherDetails},
};
use crate::domain::{
    clock::{Time, as_text},
    ids::VoucherId,
    money::Money,
    sale::{Sale, Terms, audience::Audience, limit::Limit, waves::Wave},
};

/// What made a change. The names are those of the mutations, apart from the import.
#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "camelCase")]
pub enum ChangeKind {
    CreateVoucher,
    UpdateVoucher,
    UpdateSale,
    UpdateShop,
    CancelSale,
    ExtendOrders,
    Import,
}

/// Who is making a change, and by which mutation.
#[derive(Clone, Copy)]
pub struct Author<'a> {
    pub by: &'a str,
    pub action: ChangeKind,
}

/// One entry in a voucher's history.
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

/// A voucher's or a sale's values as text, under the API's field names. A field without a value may be left out.
type Fields = Vec<(&'static str, Option<String>)>;

impl Author<'_> {
    /// The history entry for an edit of a voucher, or `None` if nothing differs. `old` is `None` for a new voucher.
    pub fn change_of(self, old: Option<&Voucher>, new: &Voucher, at: Time) -> Option<Change> {
        self.change(new.id, old.map(|old| of_voucher(old, at)).unwrap_or_default(), of_voucher(new, at), at)
    }

    pub fn change_of_sale(self, old: &Sale, new: &Sale, at: Time) -> Option<Change> {
        self.change(new.voucher, of_sale(old, at), of_sale(new, at), at)
    }

    /// Compares two lists of fields. A voucher never loses its sale, so `new` has every name that `old` has.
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

/// The fields that the history records. The patterns here and in `of_sale` have no `..`, so a new field does not
/// compile until it is either recorded or ignored by name.
fn of_voucher(Voucher { id: _, details, blocked, extensions, sale }: &Voucher, now: Time) -> Fields {
    let VoucherDetails { shop: _, also_at, images, offer, listed } = details;
    let Offer { title, subtitle, rules, price, value, validity: Validity { from, until, days } } = offer;
    let money = |Money { amount, currency }: &Money| Some(format!("{amount} {currency}"));
    let own = [
        ("title", text(title)),
        ("subtitle", subtitle.clone()),
        ("rules", rules.clone()),
        ("price", money(price)),
        ("value", money(value)),
        ("validity.from", from.map(as_text)),
        ("validity.until", until.map(as_text)),
        ("validity.days", days.and_then(text)),
        ("alsoAt", list(also_at.iter().map(ToString::to_string))),
        ("images", list(images.iter().cloned())),
        ("listed", text(listed)),
        ("blocked", text(blocked)),
        ("extension.until", extensions.last().map(|it| as_text(it.until))),
        ("extension.orders", extensions.last().and_then(|it| text(it.orders))),
    ];
    own.into_iter().chain(sale.iter().flat_map(|sale| of_sale(sale, now))).collect()
}

fn of_sale(sale: &Sale, now: Time) -> Fields {
    #[rustfmt::skip]
    let Sale {
        terms, line, payment_window_seconds,
        // Staff do not set these, so the history leaves them out.
        voucher: _, recorded: _, rejected: _, sold_out_at: _, deal: _, offered_after: _, was_open: _, changed_at: _,
        retired: _, cut_off: _, pause_decided_at: _, pruning: _,
    } = sale;
    #[rustfmt::skip]
    let Terms {
        stock, waves, limit: Limit { per_buyer, retries }, begins_at, ends_at, paused, audience, called_off_at,
        version: _, released: _, listed: _, has_line: _, lined: _, made_at: _,
    } = terms;
    let (role, until) = audience.as_ref().map(|Audience { role, until }| (role, *until)).unzip();
    let draw = line.as_ref().and_then(|line| line.draw.as_ref());
    let waves = waves.to_come(now).iter().map(|Wave { at, units }| format!("{units} at {}", as_text(*at)));
    vec![
        ("stock", text(stock)),
        ("beginsAt", Some(as_text(*begins_at))),
        ("endsAt", Some(as_text(*ends_at))),
        ("paused", text(paused)),
        ("paymentWindowSeconds", payment_window_seconds.and_then(text)),
        ("draw.entriesOpenAt", draw.map(|draw| as_text(draw.entries_open_at))),
        ("waitingList", text(line.as_ref().is_some_and(|line| line.waiting_list))),
        ("audience.role", role.and_then(text)),
        ("audience.until", until.flatten().map(as_text)),
        ("waves", list(waves)),
        ("perBuyer", text(per_buyer)),
        ("retries", text(retries)),
        ("cancelledAt", called_off_at.map(as_text)),
    ]
}
