//! What the domain needs from the outside.

mod catalogue;
mod gate;
mod ledger;
mod lock;
mod queue;
mod signals;

pub use self::{catalogue::*, gate::*, ledger::*, lock::*, queue::*, signals::*};
