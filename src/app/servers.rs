//! Connects to Redis and MySQL at start-up, takes the mode lock, and starts monitoring both servers.

use std::sync::Arc;

use anyhow::{Context, bail};

use crate::{
    config::{Mode, Settings, required_url},
    domain::clock::Clock,
    mysql::{self, Mysql, Purpose, Standing, Unreached},
    redis::Redis,
    services::{Loops, health::Health, monitor::Monitor, sole_mode::SoleMode},
};

pub async fn connect_mysql(settings: &Settings) -> anyhow::Result<Mysql> {
    Ok(reach_mysql(settings, true).await?.0)
}

/// Makes the connection pools, and returns them with whether MySQL has answered. A MySQL that is away is an error only
/// if it `is_needed`. One that turns the client down, as for a wrong password, always is.
async fn reach_mysql(settings: &Settings, is_needed: bool) -> anyhow::Result<(Mysql, bool)> {
    let url = required_url("database_url", &settings.database_url)?;
    let options = mysql::options("database_url", url, settings.database_ca_file.as_deref())?;
    let mysql = Mysql::new(&options, settings.database_pool_size)?;
    let failure = format!("cannot reach MySQL at {}:{}", options.ip_or_hostname(), options.tcp_port());
    match mysql::greet(&options).await {
        Ok(()) => Ok((mysql, true)),
        Err(Unreached::Away(error)) if !is_needed => {
            tracing::warn!(error = error.to_string(), "{failure}; selling the loaded sales meanwhile");
            Ok((mysql, false))
        }
        Err(Unreached::Away(error) | Unreached::Refused(error)) => Err(error).context(failure),
    }
}

pub async fn connect_redis(settings: &Settings) -> anyhow::Result<Redis> {
    let url = required_url("redis_url", &settings.redis_url)?;
    let redis = Redis::connect(url, settings.redis_ca_file.as_deref(), &settings.redis_prefix).await?;
    redis.require_recent().await?;
    Ok(redis)
}

/// Applies the pending migrations, and returns how many there were. While it upgrades an existing database it holds the
/// mode lock, which keeps processes of earlier formats out.
pub async fn migrate(settings: &Settings) -> anyhow::Result<usize> {
    let (mysql, loops) = (connect_mysql(settings).await?, Loops::default());
    if mysql.standing().await? == Standing::Behind {
        let sole_mode = Arc::new(SoleMode::new(connect_redis(settings).await?, settings.mode.to_string()));
        sole_mode.take().await?;
        sole_mode.start_renewing(&loops);
    }
    let applied = mysql.migrate().await;
    loops.stop().await;
    applied
}

pub struct Servers {
    pub redis: Redis,
    pub mysql: Mysql,
    pub clock: Clock,
    pub health: Arc<Health>,
    pub sole_mode: Arc<SoleMode>,
}

impl Servers {
    /// Connects to both servers, and starts the loops that keep `clock`, `health` and `sole_mode` up to date.
    pub async fn start(settings: &Settings, loops: &Loops) -> anyhow::Result<Self> {
        // An API in front of the gate goes on selling while MySQL is away.
        let needs_mysql = settings.role.works() || settings.mode != Mode::Queued;
        let (redis, (mysql, has_answered)) =
            tokio::try_join!(connect_redis(settings), reach_mysql(settings, needs_mysql))?;
        let clock = Clock::default();
        let health = Arc::new(Health::new(needs_mysql, settings.role.serves_api(), clock.clone()));
        clock.follow(redis.time()).await?;
        redis.warn_of_risks().await;

        let sole_mode = Arc::new(SoleMode::new(redis.clone(), settings.mode.to_string()));
        let probe = mysql.reserved_for(Purpose::Probe);
        let monitor =
            Monitor::new(health.clone(), redis.clone(), probe, clock.clone(), sole_mode.clone(), settings.auto_migrate);
        monitor.look_at_redis().await.ok();
        match health.redis.obstacle() {
            None => sole_mode.take().await?,
            // `direct` and `locked` are about to empty the gate, so they need the lock now. `queued` can take it later,
            // once Redis takes writes.
            Some(obstacle) if settings.mode != Mode::Queued => bail!(obstacle),
            Some(_) => {}
        }
        sole_mode.clone().start_renewing(loops);
        if has_answered {
            monitor.ensure_migrated().await?;
            monitor.look_at_mysql().await.ok();
        }
        monitor.start(loops);
        Ok(Self { redis, mysql, clock, health, sole_mode })
    }
}
