//! Keeps the clock, readiness and gauges up to date, so that asking for them costs nothing.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use metrics::gauge;

use super::Loops;
use crate::{
    domain::{clock::Clock, error::Result},
    gate::{Backlog, Gate},
    mysql::Mysql,
    redis::Redis,
};

const PERIOD: Duration = Duration::from_millis(500);

pub struct Health {
    redis: AtomicBool,
    mysql: AtomicBool,
    needs_mysql: bool,
}

impl Health {
    /// Start-up has just reached both servers.
    pub fn new(needs_mysql: bool) -> Self {
        Self { redis: AtomicBool::new(true), mysql: AtomicBool::new(true), needs_mysql }
    }

    /// The server that the process needs for its work and cannot reach.
    pub fn missing(&self) -> Option<&'static str> {
        let needs = [("Redis", true, &self.redis), ("MySQL", self.needs_mysql, &self.mysql)];
        needs.into_iter().find(|(_, needed, up)| *needed && !up.load(Ordering::Relaxed)).map(|(name, ..)| name)
    }
}

fn note<T>(up: &AtomicBool, server: &'static str, outcome: Result<T>) -> Result<T> {
    gauge!("flashgate_server_up", "server" => server).set(u8::from(outcome.is_ok()));
    if !up.swap(outcome.is_ok(), Ordering::Relaxed) && outcome.is_ok() {
        tracing::info!(server, "reachable again");
    }
    outcome
}

pub fn start(loops: &Loops, health: &Arc<Health>, redis: Redis, mysql: Mysql, clock: Clock) {
    loops.repeat("Redis monitor", PERIOD, (health.clone(), redis, clock), |(health, redis, clock)| async move {
        note(&health.redis, "redis", clock.follow(redis.time()).await)
    });
    loops.repeat("MySQL monitor", PERIOD, (health.clone(), mysql), |(health, mysql)| async move {
        mysql.record_pool_metrics();
        note(&health.mysql, "mysql", mysql.ping().await)
    });
}

pub fn start_backlog_gauges(loops: &Loops, clock: Clock, gate: Option<Gate>) {
    loops.repeat("backlog monitor", PERIOD * 2, (gate, clock), |(gate, clock)| async move {
        let backlog = Backlog::of(gate.as_ref()).await?;
        gauge!("flashgate_backlog_orders").set(backlog.orders as f64);
        gauge!("flashgate_backlog_age_seconds").set(backlog.age_seconds(clock.now()).unwrap_or(0.0));
        Ok(())
    });
}
