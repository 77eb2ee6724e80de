//! Keeps the clock, readiness and gauges up to date, so that asking for them costs nothing.

use std::{sync::Arc, time::Duration};

use anyhow::ensure;
use metrics::gauge;
use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::{Loops, sales::Gatekeeper, sole_mode::SoleMode};
use crate::{
    domain::{
        clock::Clock,
        error::{Error, Result},
    },
    mysql::{Mysql, Standing},
    redis::Redis,
};

const PERIOD: Duration = Duration::from_millis(500);

pub struct Health {
    redis: Condition,
    mysql: Condition,
    needs_mysql: bool,
}

impl Health {
    pub fn new(needs_mysql: bool) -> Self {
        let redis = Condition::new("redis", "Redis is out of reach");
        Self { redis, mysql: Condition::new("mysql", "MySQL is out of reach"), needs_mysql }
    }

    /// What keeps the process from its work. Anybody may read it, so it never quotes a server.
    pub fn obstacle(&self) -> Option<&'static str> {
        self.redis.obstacle().or(self.mysql.obstacle().filter(|_| self.needs_mysql))
    }

    pub fn mysql_obstacle(&self) -> Option<&'static str> {
        self.mysql.obstacle()
    }

    pub fn redis_obstacle(&self) -> Option<&'static str> {
        self.redis.obstacle()
    }
}

/// Of one server.
struct Condition {
    server: &'static str,
    out_of_reach: &'static str,
    /// `None` until the first look.
    last_look: Mutex<Option<Option<&'static str>>>,
}

impl Condition {
    fn new(server: &'static str, out_of_reach: &'static str) -> Self {
        gauge!("flashgate_server_up", "server" => server).set(0);
        Self { server, out_of_reach, last_look: Mutex::default() }
    }

    fn obstacle(&self) -> Option<&'static str> {
        self.last_look.lock().unwrap_or(Some(self.out_of_reach))
    }

    fn note(&self, look: Result<Option<&'static str>>) -> Result<()> {
        let obstacle = *look.as_ref().unwrap_or(&Some(self.out_of_reach));
        gauge!("flashgate_server_up", "server" => self.server).set(u8::from(obstacle.is_none()));
        if self.last_look.lock().replace(obstacle).flatten().is_some() && obstacle.is_none() {
            tracing::info!(server = self.server, "reachable again");
        }
        look?.map_or(Ok(()), |obstacle| Err(Error::internal(obstacle)))
    }
}

pub struct Monitor {
    health: Arc<Health>,
    redis: Redis,
    mysql: Mysql,
    clock: Clock,
    sole_mode: Arc<SoleMode>,
    auto_migrate: bool,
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
        Self { health, redis, mysql, clock, sole_mode, auto_migrate, migrated: OnceCell::new() }
    }

    pub fn start(self, loops: &Loops) {
        let monitor = Arc::new(self);
        loops.repeat("Redis monitor", PERIOD, monitor.clone(), |it| async move { it.look_at_redis().await });
        loops.repeat("MySQL monitor", PERIOD, monitor, |it| async move { it.look_at_mysql().await });
    }

    pub async fn look_at_redis(&self) -> Result<()> {
        let look = async {
            self.clock.follow(self.redis.time()).await?;
            self.redis.find_obstacle(self.health.redis.obstacle().is_some()).await
        };
        self.health.redis.note(look.await)
    }

    /// A process that has started without MySQL sees to the migrations here.
    pub async fn look_at_mysql(&self) -> Result<()> {
        self.mysql.record_pool_metrics();
        let look = async {
            self.ensure_migrated().await.map_err(|error| Error::internal(format!("{error:#}")))?;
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
