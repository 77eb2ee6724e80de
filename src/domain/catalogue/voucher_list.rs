//! Which vouchers a list holds, and in what order.

use std::sync::Arc;

use super::{place::Circle, voucher::Voucher};
use crate::domain::{
    ids::{ShopId, ShopTypeId, VoucherId},
    rights::Shops,
    sale::State,
};

/// Which vouchers a list holds. A voucher must match every field that is set.
#[derive(Debug, Default, PartialEq)]
pub struct VoucherFilter {
    pub ids: Option<Vec<VoucherId>>,
    pub shop: Option<ShopId>,
    pub shop_type: Option<ShopTypeId>,
    pub near: Option<Circle>,
    pub has_sale: Option<bool>,
    /// Whether the sale has not ended yet.
    pub current: Option<bool>,
    pub states: Option<Vec<State>>,
    /// Whether the sale is upcoming, or sold out with a wave to come.
    pub coming_soon: Option<bool>,
    pub title: Option<String>,
    pub listed: Option<bool>,
    pub order: VoucherOrder,
    /// The shops whose unlisted vouchers the reader may see.
    pub unlisted_of: Shops,
    /// The sales that are sold out by orders which the ledger does not have yet.
    pub exhausted: Vec<VoucherId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VoucherOrder {
    #[default]
    Newest,
    BeginsAt,
    EndsAt,
    Distance,
    NextUnitsAt,
}

impl VoucherFilter {
    /// The shop, if the filter asks for nothing but one shop's vouchers, newest first.
    pub fn only_shop(&self) -> Option<ShopId> {
        self.shop
            .filter(|_| *self == Self { shop: self.shop, unlisted_of: self.unlisted_of.clone(), ..Self::default() })
    }

    /// Whether the result depends on which sales are sold out. Only then must `exhausted` be filled in.
    pub fn tells_open_from_sold_out(&self) -> bool {
        let has_one = |states: &Vec<State>| states.contains(&State::Open) != states.contains(&State::SoldOut);
        self.coming_soon.is_some() || self.states.as_ref().is_some_and(has_one)
    }
}

/// One voucher in a list.
#[derive(Clone)]
pub struct Listed {
    pub voucher: Arc<Voucher>,
    /// Of the shops that take the voucher, the nearest to the filter's place, and its distance in millimeters.
    pub nearest: Option<(ShopId, i64)>,
}
