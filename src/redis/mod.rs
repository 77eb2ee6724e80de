//! Everything that is kept in Redis, but for the queues and the cache.

pub mod admission;
mod connection;
mod gate;
pub mod keys;
mod link;
mod lock;
mod mint;
pub mod script;
mod sentinel;
mod server;
pub mod signals;
pub mod subscriber;
mod unsettled;
pub mod wire;

pub use connection::Redis;
