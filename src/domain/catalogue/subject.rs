//! The names of the items in the cache, and which of them a change invalidates.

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
    /// Stands for every item, and has none of its own. An import invalidates too many items to name them.
    All,
}

impl Subject {
    /// The items that creating or deleting the voucher invalidates.
    pub fn of_voucher(voucher: &Voucher) -> Vec<Self> {
        [Self::Voucher(voucher.id)].into_iter().chain(voucher.details.shops().map(Self::ShopVouchers)).collect()
    }

    /// The items that an edit of a voucher invalidates. A branch's list is among them only if it changes, so that
    /// pausing the sale of a large chain is as quick as pausing any other.
    pub fn of_edit(old: &Voucher, new: &Voucher) -> Vec<Self> {
        let [before, after] = [old, new].map(|it| BTreeSet::from_iter(it.details.also_at.iter().copied()));
        let branches = if old.details.listed == new.details.listed { &before ^ &after } else { &before | &after };
        [Self::Voucher(new.id), Self::ShopVouchers(new.details.shop)]
            .into_iter()
            .chain(branches.into_iter().map(Self::ShopVouchers))
            .collect()
    }

    /// The kind and the id, as they are stored in MySQL and in Redis keys. So these words cannot change.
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
