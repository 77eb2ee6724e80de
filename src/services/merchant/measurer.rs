//! Keeps the sizes up to date by which searches and counts are charged.

use std::time::Duration;

use crate::{
    catalogue::Catalogue,
    ledger::Ledger,
    services::{Loops, loops::sparingly},
};

const PERIOD: Duration = Duration::from_secs(1);

pub fn start(loops: &Loops, catalogue: Catalogue, ledger: Ledger) {
    loops.repeat("order measurer", PERIOD * 5, (catalogue.clone(), ledger), |(catalogue, ledger)| {
        sparingly(async move { ledger.count_committed().await.map(|orders| catalogue.note_orders(orders)) })
    });
    loops.repeat("measurer", PERIOD, catalogue, |catalogue| async move { catalogue.measure().await });
}
