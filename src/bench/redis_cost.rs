//! What a run costs Redis.

use std::time::Duration;

use tokio::time::sleep;

use super::figures::{Figures, Measure};
use crate::redis::Redis;

const PERIOD: Duration = Duration::from_millis(100);
const MOST_PERIODS_TO_FREE: usize = 100;

pub struct RedisCost {
    cpu_seconds: f64,
    bytes: f64,
}

impl RedisCost {
    /// Does `work`, and gives Redis's CPU time meanwhile, and how far its data grew at the most. `None` for a cluster, of which
    /// one node says too little.
    pub async fn of<T>(
        redis: &Redis,
        work: impl Future<Output = anyhow::Result<T>>,
    ) -> anyhow::Result<(T, Option<Self>)> {
        Self::until_freed(redis).await?;
        let Some(before) = Self::so_far(redis).await? else { return Ok((work.await?, None)) };
        let (mut work, mut peak) = (std::pin::pin!(work), before.bytes);
        loop {
            let sample = async {
                sleep(PERIOD).await;
                Self::so_far(redis).await
            };
            let outcome = tokio::select! {
                outcome = &mut work => outcome?,
                sample = sample => {
                    peak = sample?.map_or(peak, |it| it.bytes.max(peak));
                    continue;
                }
            };
            let cost = Self::so_far(redis).await?.map(|after| Self {
                cpu_seconds: after.cpu_seconds - before.cpu_seconds,
                bytes: peak.max(after.bytes) - before.bytes,
            });
            return Ok((outcome, cost));
        }
    }

    /// Redis frees the last run's keys in the background, which would hide this run's growth.
    async fn until_freed(redis: &Redis) -> anyhow::Result<()> {
        for _ in 0..MOST_PERIODS_TO_FREE {
            if redis.info().await?.get("lazyfree_pending_objects").is_none_or(|objects| objects == "0") {
                break;
            }
            sleep(PERIOD).await;
        }
        Ok(())
    }

    async fn so_far(redis: &Redis) -> anyhow::Result<Option<Self>> {
        let info = redis.info().await?;
        let number = |name: &str| info.get(name)?.parse::<f64>().ok();
        let read = || {
            let cpu_seconds = number("used_cpu_sys")? + number("used_cpu_user")?;
            Some(Self { cpu_seconds, bytes: number("used_memory_dataset")? })
        };
        Ok(read().filter(|_| number("cluster_enabled") != Some(1.0)))
    }

    /// Memory is told only when every request made an order: a few orders would drown in the noise.
    pub fn figures(self, requests: u64, orders: u64) -> Figures {
        let mut figures = Figures::from([(Measure::RedisCpuUsPerRequest, self.cpu_seconds * 1e6 / requests as f64)]);
        figures.extend((orders == requests).then_some((Measure::RedisBytesPerOrder, self.bytes / orders as f64)));
        figures
    }
}
