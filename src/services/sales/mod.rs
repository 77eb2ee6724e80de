//! Keeps the gate's sales in step with the ledger's, and shows them to readers.

mod diagnosis;
mod loader;
mod reconciler;
mod snapshots;
mod stops;
mod terms;
pub mod warmer;

pub use self::{
    diagnosis::{Diagnosis, diagnose},
    loader::{Loader, Presence},
    reconciler::Reconciler,
    snapshots::Snapshots,
    stops::commit_held_pauses,
    terms::Sales,
};
