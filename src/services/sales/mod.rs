//! Keeps the gate's sales in step with the ledger's, and shows them to readers.

mod diagnosis;
mod gated;
mod gatekeeper;
mod loader;
mod pauses;
mod reconciler;
mod restorer;
mod snapshots;
mod terms;
mod ungated;
pub mod warmer;
mod watch;

pub use self::{
    diagnosis::{Diagnosis, diagnose},
    gated::Gated,
    gatekeeper::Gatekeeper,
    loader::{Loader, Presence},
    pauses::commit_held_pauses,
    reconciler::Reconciler,
    restorer::{Restorer, report_setback},
    snapshots::Snapshots,
    terms::Sales,
    ungated::Ungated,
    watch::{SaleWatch, Update},
};
