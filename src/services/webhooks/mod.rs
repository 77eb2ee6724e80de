//! Tells the merchant's systems of events. docs/webhooks.md describes what they get.

mod endpoint;
mod pace;
pub mod pruner;
mod sender;

pub use self::{endpoint::Endpoint, sender::Sender};
