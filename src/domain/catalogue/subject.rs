//! The things that the cache holds, by name.

use std::collections::BTreeSet;

use super::voucher::Voucher;
use crate::domain::ids::{ShopId, VoucherId};

/// What one cache item is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Shop(ShopId),
    Voucher(VoucherId),
    ShopVouchers(ShopId),
    ShopTypes,
    /// No item of its own. An import outdates too many to name.
    All,
}

impl Subject {
    /// What making or deleting it outdates.
    pub fn of_voucher(voucher: &Voucher) -> Vec<Self> {
        [Self::Voucher(voucher.id)].into_iter().chain(voucher.details.shops().map(Self::ShopVouchers)).collect()
    }

    /// Only the branches whose list changes, so that a chain's pause is as quick as any.
    pub fn of_edit(old: &Voucher, new: &Voucher) -> Vec<Self> {
        let [before, after] = [old, new].map(|it| BTreeSet::from_iter(it.details.also_at.iter().copied()));
        let branches = if old.details.listed == new.details.listed { &before ^ &after } else { &before | &after };
        [Self::Voucher(new.id), Self::ShopVouchers(new.details.shop)]
            .into_iter()
            .chain(branches.into_iter().map(Self::ShopVouchers))
            .collect()
    }

    /// As stored in MySQL and in Redis keys, so these words cannot change.
    pub fn to_parts(self) -> (&'static str, i64) {
        match self {
            Self::Shop(id) => ("shop", id.0),
            Self::Voucher(id) => ("voucher", id.0),
            Self::ShopVouchers(id) => ("shelf", id.0),
            Self::ShopTypes => ("shop-types", 0),
            Self::All => ("all", 0),
        }
    }

    pub fn from_parts(kind: &str, id: i64) -> Option<Self> {
        let all = [
            Self::Shop(ShopId(id)),
            Self::Voucher(VoucherId(id)),
            Self::ShopVouchers(ShopId(id)),
            Self::ShopTypes,
            Self::All,
        ];
        all.into_iter().find(|subject| subject.to_parts().0 == kind)
    }
}
