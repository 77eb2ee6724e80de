//! Reaches Redis and MySQL at start-up, and keeps an eye on them afterwards.

use std::sync::Arc;

use anyhow::Context;

use crate::{
    config::{Mode, Settings, required},
    domain::clock::Clock,
    mysql::{self, Mysql, Purpose},
    redis::Redis,
    services::{
        Loops,
        monitor::{self, Health},
    },
};

pub async fn connect_mysql(settings: &Settings) -> anyhow::Result<Mysql> {
    let url = required("database_url", &settings.database_url)?;
    let options = mysql::options(url, settings.database_ca_file.as_deref())?;
    let mysql = Mysql::new(&options, settings.database_pool_size)?;
    let (host, port) = (options.ip_or_hostname(), options.tcp_port());
    mysql.ping().await.with_context(|| format!("cannot reach MySQL at {host}:{port}"))?;
    Ok(mysql)
}

pub async fn connect_redis(settings: &Settings) -> anyhow::Result<Redis> {
    let url = required("redis_url", &settings.redis_url)?;
    Redis::connect(url, settings.redis_ca_file.as_deref(), &settings.redis_prefix).await
}

pub struct Servers {
    pub redis: Redis,
    pub mysql: Mysql,
    pub clock: Clock,
    pub health: Arc<Health>,
}

impl Servers {
    /// Also starts the loops that keep `clock` and `health` up to date.
    pub async fn start(settings: &Settings, loops: &Loops) -> anyhow::Result<Self> {
        let (redis, mysql) = tokio::try_join!(connect_redis(settings), connect_mysql(settings))?;
        match settings.auto_migrate {
            true => drop(mysql.migrate().await?),
            false => mysql.require_migrated().await?,
        }
        redis.warn_of_risks().await?;
        let clock = Clock::default();
        clock.follow(redis.time()).await?;

        // An API in front of the gate goes on selling while MySQL is away.
        let health = Arc::new(Health::new(settings.role.works() || settings.mode != Mode::Queued));
        monitor::start(loops, &health, redis.clone(), mysql.reserved_for(Purpose::Probe), clock.clone());
        Ok(Self { redis, mysql, clock, health })
    }
}
