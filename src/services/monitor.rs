//! Keeps the clock, readiness and gauges up to date, so that asking for them costs nothing.

use std::{sync::Arc, time::Duration};

use anyhow::ensure;
use metrics::gauge;
use tokio::sync::OnceCell;

use super::{Loops, health::Health, sales::Gatekeeper, sole_mode::SoleMode};
use crate::{
    domain::{
        clock::Clock,
        error::{Error, Result},
    },
    ledger::Ledger,
    mysql::{Mysql, Standing},
    redis::Redis,
};

const PERIOD: Duration = Duration::from_millis(500);

pub struct Monitor {
    health: Arc<Health>,
    redis: Redis,
    mysql: Mysql,
    ledger: Ledger,
    clock: Clock,
    sole_mode: Arc<SoleMode>,
    auto_migrate: bool,
    /// Set once the database is known to have all migrations.
    migrated: OnceCell<()>,
}

impl Monitor {
    pub fn new(
        health: Arc<Health>,
        redis: Redis,
        mysql: Mysql,
        clock: Clock,
        sole_mode: Arc<SoleMode>,
        auto_migrate: bool,
    ) -> Self {
        let ledger = Ledger::new(mysql.clone(), clock.clone());
        Self { health, redis, mysql, ledger, clock, sole_mode, auto_migrate, migrated: OnceCell::new() }
    }

    pub fn start(self, loops: &Loops) {
        let monitor = Arc::new(self);
        loops.repeat("Redis monitor", PERIOD, monitor.clone(), |it| async move { it.look_at_redis().await });
        loops.repeat("MySQL monitor", PERIOD, monitor, |it| async move { it.look_at_mysql().await });
    }

    /// Checks Redis, and sets the clock by it. While MySQL is away, it also reads Redis's copy of the uptime stamp.
    pub async fn look_at_redis(&self) -> Result<()> {
        let look = async {
            self.clock.follow(self.redis.time()).await?;
            if self.health.mysql.obstacle().is_some() {
                self.redis.stamp().await.into_iter().for_each(|stamp| self.health.note_stamp(stamp));
            }
            self.redis.find_obstacle(self.health.redis.obstacle().is_some()).await
        };
        self.health.redis.note(look.await)
    }

    /// Checks MySQL, and while Redis is away also reads the uptime stamp. A process that started without MySQL checks
    /// or applies the migrations here.
    pub async fn look_at_mysql(&self) -> Result<()> {
        self.mysql.record_pool_metrics();
        let look = async {
            self.ensure_migrated().await.map_err(|error| Error::internal(format!("{error:#}")))?;
            if self.health.redis.obstacle().is_some() {
                self.health.note_stamp(self.ledger.newest_stamp().await?);
            }
            self.mysql.find_obstacle().await
        };
        self.health.mysql.note(look.await)
    }

    pub async fn ensure_migrated(&self) -> anyhow::Result<()> {
        let migrate = async || {
            let standing = self.mysql.standing().await?;
            if standing != Standing::Current {
                ensure!(self.auto_migrate, "the database needs migrating: run `flashgate migrate`");
                let is_alone = standing == Standing::Empty || self.sole_mode.is_held();
                ensure!(is_alone, "the database cannot be migrated until Redis takes writes");
                self.mysql.migrate().await?;
            }
            Ok(())
        };
        self.migrated.get_or_try_init(migrate).await.copied()
    }
}

pub fn start_backlog_gauges(loops: &Loops, clock: Clock, keeper: Arc<dyn Gatekeeper>) {
    loops.repeat("backlog monitor", PERIOD * 2, (keeper, clock), |(keeper, clock)| async move {
        let backlog = keeper.backlog().await?;
        gauge!("flashgate_backlog_orders").set(backlog.orders as f64);
        gauge!("flashgate_backlog_age_seconds").set(backlog.age_seconds(clock.now()).unwrap_or(0.0));
        Ok(())
    });
}
