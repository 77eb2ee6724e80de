//! Deletes old events. Every worker runs it, since events are stored whether or not anybody sends them.

use std::time::Duration;

use crate::{
    ledger::Ledger,
    services::{Loops, loops::sparingly},
};

const PERIOD: Duration = Duration::from_secs(5);

pub fn start(loops: &Loops, ledger: Ledger) {
    loops.repeat("event pruner", PERIOD, ledger, |ledger| sparingly(async move { ledger.prune_events().await }));
}
