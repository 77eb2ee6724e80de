//! The rules of a sale, and the ports through which they reach Redis and MySQL. Imports no driver.

pub mod batcher;
pub mod caller;
pub mod checkout;
pub mod clock;
pub mod code;
pub mod error;
pub mod ids;
pub mod input;
pub mod money;
pub mod order;
pub mod page;
pub mod place;
pub mod ports;
pub mod sale;
pub mod services;
pub mod shop;
pub mod transition;
pub mod verdict;
pub mod voucher;
