//! Puts a sale's voucher and shop into the cache before its crowd arrives.

use std::{sync::Arc, time::Duration};

use chrono::TimeDelta;

use super::Workers;
use crate::{
    cache::CachedCatalogue,
    domain::{clock::Clock, ports::Ledger},
};

const PERIOD: Duration = Duration::from_secs(1);
const LEAD: TimeDelta = TimeDelta::seconds(120);

pub fn start(workers: &Workers, cache: Arc<CachedCatalogue>, ledger: Arc<dyn Ledger>, clock: Clock) {
    workers.repeat("warmer", PERIOD, (cache, ledger, clock), |(cache, ledger, clock)| async move {
        let now = clock.now();
        for voucher in ledger.sales_beginning(now..now + LEAD).await? {
            cache.warm(voucher).await?;
        }
        Ok(())
    });
}
