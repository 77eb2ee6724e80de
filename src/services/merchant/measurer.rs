//! Keeps measuring the catalogue's size, from which the cost of a search in a request's budget is worked out.

use std::time::Duration;

use crate::{catalogue::Catalogue, services::Loops};

const PERIOD: Duration = Duration::from_secs(1);

pub fn start(loops: &Loops, catalogue: Catalogue) {
    loops.repeat("measurer", PERIOD, catalogue, |catalogue| async move { catalogue.measure().await });
}
