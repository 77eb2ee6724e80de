//! The cache in front of the catalogue. docs/caching.md describes its levels and strategies.

mod catalogue;
mod generic;
mod known_ids;
mod local;
mod logical_expiry;
mod mutex;
mod pass_through;
mod shared;
mod strategy;

pub use self::{
    catalogue::CachedCatalogue, logical_expiry::LogicalExpiry, mutex::Mutex, pass_through::PassThrough,
    strategy::Strategy,
};
