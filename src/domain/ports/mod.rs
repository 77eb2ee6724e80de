//! What the domain needs from the outside.

mod catalogue;
mod census;
mod gate;
mod ledger;
mod lock;
mod queue;
mod signals;

pub use self::{catalogue::*, census::*, gate::*, ledger::*, lock::*, queue::*, signals::*};
