//! What Redis says about itself.

use std::collections::HashMap;

use super::{Redis, script::args};
use crate::domain::{
    clock::{Time, from_micros},
    error::Result,
    ids::VoucherId,
};

impl Redis {
    /// In a cluster, always the same node's.
    pub async fn time(&self) -> Result<Time> {
        let (seconds, micros): (i64, i64) = self.command("TIME", &self.keys().sale(VoucherId(0)), args![]).await?;
        Ok(from_micros(seconds * 1_000_000 + micros))
    }

    pub async fn info(&self) -> Result<HashMap<String, String>> {
        let text: String = self.command("INFO", &self.keys().sale(VoucherId(0)), args![]).await?;
        Ok(text
            .lines()
            .filter_map(|line| line.split_once(':'))
            .map(|(name, value)| (name.into(), value.into()))
            .collect())
    }

    /// Reads INFO, since managed services often forbid CONFIG GET.
    pub async fn warn_of_risks(&self) -> Result<()> {
        let info = self.info().await?;
        if info.get("aof_enabled").is_some_and(|enabled| enabled == "0") {
            tracing::warn!("Redis has no append-only file, so a restart loses pending orders: set `appendonly yes`");
        }
        if let Some(policy) = info.get("maxmemory_policy").filter(|policy| *policy != "noeviction") {
            tracing::warn!(policy, "Redis may evict sales and pending orders: set `maxmemory-policy noeviction`");
        }
        Ok(())
    }
}
