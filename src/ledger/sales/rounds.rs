//! Finds the sales that a background loop must look at, without reading all the others.

use std::{collections::BTreeSet, time::Instant};

use chrono::TimeDelta;
use diesel::{dsl::sql, sql_types::BigInt};

use super::find_all;
use crate::{
    domain::{ids::VoucherId, sale::Sale},
    ledger::{Ledger, ROWS_PER_READ},
    mysql::prelude::*,
};

/// How many sales a round checks in turn, besides the busy ones. Each costs Redis two commands.
const IDLE_SALES_PER_ROUND: usize = 1000;
/// How long a sale counts as busy after its last order or change. It is longer than a transaction, the sweeper and a
/// failover take.
const BUSY_FOR: TimeDelta = TimeDelta::seconds(15);

/// An SQL condition on a row of `sales`: the row may have changed since `then`, with `BUSY_FOR` as a margin. MySQL sets
/// `touched_at` itself, so the condition uses MySQL's clock.
fn touched_since(then: Instant) -> String {
    format!(
        "touched_at > UTC_TIMESTAMP(6) - INTERVAL {} SECOND",
        then.elapsed().as_secs() + BUSY_FOR.num_seconds() as u64
    )
}

impl Ledger {
    /// The sales that are not retired.
    pub async fn live_sales(&self) -> Result<Vec<VoucherId>> {
        self.sale_ids("live_sales", "retired = FALSE").await
    }

    /// The sales whose units go to their line: all of them, or those that may have changed since a time.
    pub async fn lined_sales(&self, since: Option<Instant>) -> Result<Vec<VoucherId>> {
        self.sale_ids("sales_by_touch", &format!("lined = TRUE AND {}", since.map_or("TRUE".into(), touched_since)))
            .await
    }

    /// The sales that have been called off: all of them, or those that may have changed since a time.
    pub async fn called_off_sales(&self, since: Option<Instant>) -> Result<Vec<VoucherId>> {
        match since {
            Some(since) => self.touched_sales(since, "called_off_at IS NOT NULL").await,
            None => self.sale_ids("called_off_sales", "called_off_at IS NOT NULL").await,
        }
    }

    /// The sales for one round of the reconciler, and the cursor for the next round. They are the sales that are busy
    /// or about to begin, and the next `IDLE_SALES_PER_ROUND` live sales after `cursor`.
    pub async fn sales_for_round(&self, cursor: VoucherId) -> Result<(Vec<Sale>, VoucherId)> {
        let share =
            format!("retired = FALSE AND voucher_id > {cursor} ORDER BY voucher_id LIMIT {IDLE_SALES_PER_ROUND}");
        let (share, now) = (self.sale_ids("live_sales", &share).await?, self.clock.now());
        let next = share.get(IDLE_SALES_PER_ROUND - 1).copied().unwrap_or(VoucherId(0));
        let busy = self.touched_sales(Instant::now(), "retired = FALSE").await?;
        let beginning = self.sales_beginning(now..now + BUSY_FOR).await?;
        Ok((self.sales_among([share, busy, beginning].concat()).await?, next))
    }

    /// Reads the sales with these ids. It skips repeated ids, and sales that have been deleted.
    pub async fn sales_among(&self, ids: Vec<VoucherId>) -> Result<Vec<Sale>> {
        let mut found = Vec::new();
        for ids in Vec::from_iter(BTreeSet::from_iter(ids)).chunks(ROWS_PER_READ as usize) {
            found.extend(find_all(self.mysql.clone(), ids.to_vec()).await?.into_iter().flatten());
        }
        Ok(found)
    }

    async fn touched_sales(&self, since: Instant, condition: &str) -> Result<Vec<VoucherId>> {
        self.sale_ids("sales_by_touch", &format!("lined IN (FALSE, TRUE) AND {} AND {condition}", touched_since(since)))
            .await
    }

    async fn sale_ids(&self, index: &str, condition: &str) -> Result<Vec<VoucherId>> {
        let query =
            diesel::select(sql::<BigInt>(&format!("voucher_id FROM sales FORCE INDEX ({index}) WHERE {condition}")));
        Ok(self.mysql.read().await?.run(|db| query.load(db)).await?.into_iter().map(VoucherId).collect())
    }
}
