//! Shops and their vouchers.

mod branch;
pub mod history;
pub mod offer;
pub mod shop;
pub mod shop_changes;
pub mod shop_type_changes;
pub mod voucher;
pub mod voucher_changes;
pub mod voucher_list;
