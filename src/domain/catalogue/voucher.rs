//! A voucher, and the rules for creating and editing one.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{
    extension::Extension,
    offer::{Deal, Offer, Validity},
};
use crate::domain::{
    clock::Time,
    error::{Result, UserError, UserErrorCode},
    ids::{ShopId, VoucherId},
    input::{self, Checks, patch},
    money::Money,
    reason::Reason,
    sale::{Sale, input::NewSale},
};

pub const MOST_BRANCHES: usize = 500;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Voucher {
    pub id: VoucherId,
    pub details: VoucherDetails,
    /// Whether an admin has blocked the voucher, which keeps it unlisted.
    pub blocked: bool,
    /// The extensions that have given all its orders more time, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extensions: Vec<Extension>,
    /// The sale as it stood when the voucher was read. For live counts, read a `Snapshot`.
    pub sale: Option<Sale>,
}

impl Voucher {
    /// Unlists the voucher, and keeps anybody from listing it until an admin lifts the block.
    pub fn block(&mut self, now: Time) {
        (self.blocked, self.details.listed) = (true, false);
        self.sale.iter_mut().for_each(|sale| sale.revise(now, |terms| terms.listed = false));
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct VoucherDetails {
    pub shop: ShopId,
    /// Its branches: the further shops that take it.
    pub also_at: Vec<ShopId>,
    /// The addresses of its pictures. They are no part of the offer, so earlier orders show the new ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<String>,
    #[serde(flatten)]
    pub offer: Offer,
    /// Whether the public can see the voucher.
    pub listed: bool,
}

impl VoucherDetails {
    /// All the shops that take the voucher, with its own shop first.
    pub fn shops(&self) -> impl Iterator<Item = ShopId> {
        [self.shop].into_iter().chain(self.also_at.iter().copied())
    }

    /// Checks the number of branches. It first drops repeats and the voucher's own shop, so that a caller can pass the
    /// list of all a chain's shops.
    fn check_branches(&mut self, checks: &mut Checks) {
        let mut seen = HashSet::from([self.shop]);
        self.also_at.retain(|shop| seen.insert(*shop));
        checks.list("input.alsoAt", self.also_at.len(), MOST_BRANCHES, "shops");
    }

    fn first_deal(&self) -> Deal {
        Deal { shop: self.shop, price: self.offer.price.clone(), offer_version: 0 }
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
        self.details.offer.check(&mut checks);
        self.details.check_branches(&mut checks);
        checks.images(&self.details.images, &[]);
        checks.optional_text("input.idempotencyKey", self.idempotency_key.as_deref(), input::PHRASE);
        if let Some(sale) = &self.sale {
            sale.check(&mut checks);
            self.details.offer.validity.check_against(sale.ends_at, "input.validity.until", &mut checks);
        }
        checks.finish().map(|()| self)
    }

    pub fn to_voucher(&self, id: VoucherId, now: Time) -> Result<Voucher> {
        let Self { details, sale, .. } = self;
        let sale = sale.as_ref().map(|sale| sale.to_sale(id, details.listed, details.first_deal(), now));
        Ok(Voucher { id, details: details.clone(), blocked: false, extensions: Vec::new(), sale: sale.transpose()? })
    }
}

/// The refusal to list a voucher of a blocked shop.
pub fn shop_is_blocked() -> UserError {
    let advice = "An admin has blocked the shop, so none of its vouchers can be listed.";
    UserErrorCode::WrongState.at("input.listed", Reason::ShopBlocked, advice)
}

/// An edit of a voucher. `None` keeps a field, and `Some(None)` clears it.
pub struct VoucherPatch {
    pub title: Option<String>,
    pub subtitle: Option<Option<String>>,
    pub rules: Option<Option<String>>,
    pub price: Option<Money>,
    pub value: Option<Money>,
    pub validity: Option<Validity>,
    pub listed: Option<bool>,
    pub blocked: Option<bool>,
    pub also_at: Option<Vec<ShopId>>,
    pub images: Option<Vec<String>>,
    pub sale: Option<NewSale>,
}

impl VoucherPatch {
    /// Gives the edited voucher. Before the caller lets the price or the value change, it must make sure that nobody
    /// has bought.
    pub fn apply(&self, mut voucher: Voucher, now: Time) -> Result<Voucher> {
        let old_offer = voucher.details.offer.clone();
        let is_relied_on = voucher.sale.as_ref().is_some_and(|sale| !sale.is_untouched(now));
        let mut checks = Checks::default();
        patch(&mut voucher.blocked, &self.blocked);
        if voucher.blocked && self.listed == Some(true) {
            let advice = "An admin has blocked the voucher, and must lift that first.";
            return Err(UserErrorCode::WrongState.at("input.listed", Reason::VoucherBlocked, advice).into());
        }
        voucher.details.listed &= !voucher.blocked;
        patch(&mut voucher.details.also_at, &self.also_at);
        voucher.details.check_branches(&mut checks);
        checks.images(self.images.as_deref().unwrap_or_default(), &voucher.details.images);
        patch(&mut voucher.details.images, &self.images);
        let VoucherDetails { offer, listed, .. } = &mut voucher.details;
        patch(&mut offer.title, &self.title);
        patch(&mut offer.subtitle, &self.subtitle);
        patch(&mut offer.rules, &self.rules);
        patch(&mut offer.price, &self.price);
        patch(&mut offer.value, &self.value);
        patch(&mut offer.validity, &self.validity);
        patch(listed, &self.listed);
        offer.check(&mut checks);

        let blamed = if self.validity.is_some() { "input.validity.until" } else { "input.sale.endsAt" };
        match (&mut voucher.sale, &self.sale) {
            (Some(_), Some(_)) => {
                return Err(UserErrorCode::WrongState
                    .at("input.sale", Reason::HasSaleAlready, "It has a sale already.")
                    .into());
            }
            (Some(sale), None) => {
                offer.validity.check_against(sale.terms.ends_at, blamed, &mut checks);
                sale.revise(now, |terms| terms.listed = *listed);
                if sale.awaits_draw(now) {
                    let advice = "The time of its draw has passed. Move the sale's beginsAt first.";
                    return Err(UserErrorCode::WrongState.at("input.listed", Reason::DrawInThePast, advice).into());
                }
                sale.deal.price = offer.price.clone();
                if *offer != old_offer && is_relied_on {
                    sale.deal.offer_version += 1;
                    sale.offered_after = sale.offered_after.max(Some(now));
                }
            }
            (None, Some(new)) => {
                new.check(&mut checks);
                offer.validity.check_against(new.ends_at, blamed, &mut checks);
            }
            (None, None) => {}
        }
        checks.finish()?;
        if let Some(new) = &self.sale {
            voucher.sale = Some(new.to_sale(voucher.id, *listed, voucher.details.first_deal(), now)?);
        }
        Ok(voucher)
    }
}

/// The ids of the newest vouchers that a shop takes, newest first, as the cache holds them. An unlisted voucher comes
/// with the shop whose staff may see it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ShopVouchers(pub Vec<(VoucherId, Option<ShopId>)>);

impl ShopVouchers {
    /// The most vouchers in the list. Pages beyond them are read from MySQL.
    pub const SIZE: usize = 500;
}
