//! Types and rules without I/O, and the `OrderQueue` trait. Imports no driver.

pub mod batcher;
pub mod caller;
pub mod catalogue;
pub mod clock;
pub mod erasure;
pub mod error;
pub mod ids;
pub mod input;
pub mod line;
pub mod money;
pub mod order;
pub mod page;
pub mod queue;
pub mod reason;
pub mod rights;
pub mod sale;
#[cfg(test)]
pub mod samples;
pub mod zone;
