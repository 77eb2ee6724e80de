//! Keeps the sizes up to date by which searches and counts are charged.

use std::time::Duration;

use crate::{
    catalogue::Catalogue,
    services::{Loops, loops::sparingly},
};

const PERIOD: Duration = Duration::from_secs(1);

pub fn start(loops: &Loops, catalogue: Catalogue) {
    loops.repeat("order measurer", PERIOD * 5, catalogue.clone(), |catalogue| {
        sparingly(async move { catalogue.measure_orders().await })
    });
    loops.repeat("measurer", PERIOD, catalogue, |catalogue| async move { catalogue.measure().await });
}
