//! Shops and their vouchers.

mod essence;
pub mod extension;
pub mod history;
pub mod offer;
pub mod place;
pub mod shop;
pub mod subject;
pub mod text;
pub mod voucher;
pub mod voucher_list;
