//! The things that the cache holds, by name.

use super::voucher::Voucher;
use crate::domain::ids::{ShopId, VoucherId};

/// What one cache item is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Shop(ShopId),
    Voucher(VoucherId),
    Shelf(ShopId),
    ShopTypes,
}

impl Subject {
    pub fn of_voucher(voucher: &Voucher) -> [Self; 2] {
        [Self::Voucher(voucher.id), Self::Shelf(voucher.details.shop)]
    }

    /// As stored in MySQL and in Redis keys.
    pub fn to_parts(self) -> (&'static str, i64) {
        match self {
            Self::Shop(id) => ("shop", id.0),
            Self::Voucher(id) => ("voucher", id.0),
            Self::Shelf(id) => ("shelf", id.0),
            Self::ShopTypes => ("shop-types", 0),
        }
    }

    pub fn from_parts(kind: &str, id: i64) -> Option<Self> {
        let all = [Self::Shop(ShopId(id)), Self::Voucher(VoucherId(id)), Self::Shelf(ShopId(id)), Self::ShopTypes];
        all.into_iter().find(|subject| subject.to_parts().0 == kind)
    }
}
