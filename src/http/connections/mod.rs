//! Connections: accepting them, their limits, and who is at the other end.

pub mod backpressure;
pub mod proxies;
pub mod server;
pub mod watchdog;
