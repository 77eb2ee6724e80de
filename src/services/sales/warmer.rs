//! Puts a sale's voucher and shop into the cache before its crowd arrives.

use std::{sync::Arc, time::Duration};

use chrono::TimeDelta;

use crate::{cache::Cache, domain::clock::Clock, ledger::Ledger, services::Loops};

const PERIOD: Duration = Duration::from_secs(1);
const WARM_BEFORE_OPENING: TimeDelta = TimeDelta::seconds(120);

pub fn start(loops: &Loops, cache: Arc<Cache>, ledger: Ledger, clock: Clock) {
    loops.repeat("warmer", PERIOD, (cache, ledger, clock), |(cache, ledger, clock)| async move {
        let now = clock.now();
        for voucher in ledger.sales_beginning(now..now + WARM_BEFORE_OPENING).await? {
            cache.warm(voucher).await?;
        }
        Ok(())
    });
}
