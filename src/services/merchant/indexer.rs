//! Makes the shops and vouchers that an earlier release has written searchable, also while one still runs.

use std::time::Duration;

use crate::{catalogue::Catalogue, services::Loops};

const PERIOD: Duration = Duration::from_secs(1);

pub fn start(loops: &Loops, catalogue: Catalogue) {
    loops.repeat("indexer", PERIOD, catalogue, |catalogue| async move {
        while catalogue.fold_stale_names().await? {}
        Ok(())
    });
}
