//! Connections to Redis, its scripts and keys, and the lock.

mod connection;
pub mod keys;
mod link;
mod lock;
mod marks;
mod mode;
mod probe;
mod processes;
pub mod script;
mod sentinel;
mod server;
pub mod signals;
pub mod subscriber;
mod tls;

pub use self::{
    connection::Redis,
    lock::HeldLock,
    mode::{MODE_LOCK_LIFE, ModeLock},
};
