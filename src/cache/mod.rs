//! The cache in front of the catalogue. docs/caching.md describes its levels and strategies.

mod kinds;
mod known_ids;
mod levels;
mod local;
mod logical_expiry;
mod mutex;
mod pass_through;
mod shared;
mod shop_vouchers;
mod strategy;

pub use self::{
    kinds::Cache, logical_expiry::LogicalExpiry, mutex::Mutex, pass_through::PassThrough, strategy::Strategy,
};
