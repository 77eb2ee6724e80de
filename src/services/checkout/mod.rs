//! The ways to buy, one for each `mode`, and the loops that carry `queued` orders into the ledger.

mod admissions;
mod confirmer;
mod direct;
mod locked;
mod queued;
mod refusals;
mod waiting_room;
mod writer;

use std::time::Duration;

use async_trait::async_trait;

pub use self::{
    admissions::Admissions, confirmer::Confirmer, direct::Direct, locked::Locked, queued::Queued,
    waiting_room::WaitingRoom, writer::Writer,
};
use crate::domain::{
    caller::Caller,
    error::Result,
    ids::VoucherId,
    order::purchase::{Ask, Attempt},
};

/// How long a buyer waits for Redis before hearing UNAVAILABLE.
const PURCHASE_TIMEOUT: Duration = Duration::from_millis(2500);

#[async_trait]
pub trait Checkout: Send + Sync {
    /// Safe to repeat. After an error, the buyer may or may not have won.
    async fn buy(&self, voucher: VoucherId, caller: &Caller, ask: Ask) -> Result<Attempt>;
}
