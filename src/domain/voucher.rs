//! Vouchers.

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{
    clock::Time,
    error::Result,
    ids::{ShopId, VoucherId},
    input::{self, Checks, patch},
    money::Money,
    sale::Sale,
    sale_input::NewSale,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Voucher {
    pub id: VoucherId,
    pub details: VoucherDetails,
    /// As it stood when the voucher was read. A `Snapshot` is live.
    pub sale: Option<Sale>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct VoucherDetails {
    pub shop: ShopId,
    pub title: String,
    pub subtitle: Option<String>,
    pub rules: Option<String>,
    pub price: Money,
    pub value: Money,
    pub listed: bool,
}

impl VoucherDetails {
    fn check_texts(&self, checks: &mut Checks) {
        checks.text("input.title", &self.title, input::PHRASE);
        checks.optional_text("input.subtitle", self.subtitle.as_deref(), input::PHRASE);
        checks.optional_text("input.rules", self.rules.as_deref(), input::PARAGRAPHS);
    }
}

pub struct NewVoucher {
    pub details: VoucherDetails,
    pub sale: Option<NewSale>,
    pub idempotency_key: Option<String>,
}

impl NewVoucher {
    pub fn checked(mut self) -> Result<Self> {
        let mut checks = Checks::default();
        let details = &mut self.details;
        details.check_texts(&mut checks);
        details.price.check("input.price", &mut checks);
        details.value.check("input.value", &mut checks);
        let one_currency = details.price.currency == details.value.currency;
        checks.require(one_currency, "input.value.currency", "Must be the currency of the price.");
        checks.optional_text("input.idempotencyKey", self.idempotency_key.as_deref(), input::PHRASE);
        if let Some(sale) = &self.sale {
            sale.check(&mut checks);
        }
        checks.finish().map(|()| self)
    }

    /// Tells a repeat from other input under the same key. Digests are stored, so the form is fixed.
    pub fn digest(&self) -> Vec<u8> {
        let VoucherDetails { shop, title, subtitle, rules, price, value, listed } = &self.details;
        let sale = self.sale.as_ref().map(|sale| {
            let window = [sale.begins_at, sale.ends_at].map(|time| time.timestamp_micros());
            (sale.stock, window, sale.payment_window_seconds)
        });
        let amounts = [price, value].map(|money| format!("{} {}", money.amount.normalize(), money.currency));
        let mut parts =
            vec![json!(shop), json!(title), json!(subtitle), json!(rules), json!(amounts), json!(listed), json!(sale)];
        // What the first release did not have counts only where it is used.
        if let Some(NewSale { draw, waiting_list, audience, .. }) = &self.sale
            && (draw.is_some() || *waiting_list || audience.is_some())
        {
            parts.push(json!([draw.as_ref().map(|draw| [draw.entries_open_at]), waiting_list, audience]));
        }
        Sha256::digest(json!(parts).to_string()).to_vec()
    }

    pub fn to_voucher(&self, id: VoucherId, now: Time) -> Result<Voucher> {
        let Self { details, sale, .. } = self;
        let sale = sale.as_ref().map(|sale| sale.to_sale(id, details.listed, details.price.amount.is_zero(), now));
        Ok(Voucher { id, details: details.clone(), sale: sale.transpose()? })
    }
}

/// `None` keeps a field, and `Some(None)` clears it.
pub struct VoucherPatch {
    pub title: Option<String>,
    pub subtitle: Option<Option<String>>,
    pub rules: Option<Option<String>>,
    pub listed: Option<bool>,
}

impl VoucherPatch {
    pub fn apply(&self, mut voucher: Voucher, now: Time) -> Result<Voucher> {
        let details = &mut voucher.details;
        patch(&mut details.title, &self.title);
        patch(&mut details.subtitle, &self.subtitle);
        patch(&mut details.rules, &self.rules);
        patch(&mut details.listed, &self.listed);
        let mut checks = Checks::default();
        details.check_texts(&mut checks);
        if let Some(sale) = &mut voucher.sale {
            sale.revise(now, |terms| terms.listed = details.listed);
        }
        checks.finish().map(|()| voucher)
    }
}

#[derive(Default)]
pub struct VoucherFilter {
    pub shop: Option<ShopId>,
    pub has_sale: Option<bool>,
    pub current: Option<bool>,
    pub with_unlisted: bool,
}

/// A shop's newest vouchers, newest first, each with whether it is listed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Shelf(pub Vec<(VoucherId, bool)>);

impl Shelf {
    /// Pages beyond these are read from MySQL.
    pub const SIZE: usize = 500;
}
