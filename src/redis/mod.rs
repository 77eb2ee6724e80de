//! Connections to Redis, its scripts and keys, and the lock.

mod connection;
pub mod keys;
mod link;
mod lock;
pub mod script;
mod sentinel;
mod server;
pub mod signals;
pub mod subscriber;

pub use self::{connection::Redis, lock::Lease};
