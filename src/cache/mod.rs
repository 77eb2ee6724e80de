//! The cache in front of the catalogue. docs/caching.md describes its levels and strategies.

mod changes;
mod kinds;
mod known_ids;
mod levels;
mod local;
mod logical_expiry;
mod mutex;
mod pass_through;
mod period;
mod shared;
mod shelves;
mod strategy;

pub use self::{
    changes::{Changes, Seen, Topic},
    kinds::Cache,
    logical_expiry::LogicalExpiry,
    mutex::Mutex,
    pass_through::PassThrough,
    period::fresh_until,
    strategy::Strategy,
};
