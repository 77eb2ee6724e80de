//! The Redis and MySQL of a benchmark, with a key prefix and a database that nobody else uses.

use std::collections::BTreeMap;

use anyhow::Context;
use strum::VariantNames;
use tempfile::TempDir;

use crate::{
    app,
    config::{self, Queue, Secret, Settings, required},
    domain::ids::random_token,
    local::{LocalMysql, LocalRedis},
    mysql::Mysql,
    redis::Redis,
};

pub struct Stage {
    /// The defaults, with the scratch names and the caller's sizes.
    pub settings: Settings,
    redis: Redis,
    /// Connected to the database of the given URL, which it leaves alone.
    mysql: Mysql,
    _private: Option<(LocalRedis, LocalMysql, TempDir)>,
}

/// A Redis and a database for one run alone. The Redis syncs every write to disk, and the run may kill it.
pub struct Apart {
    pub settings: Settings,
    pub redis: LocalRedis,
    _folder: TempDir,
}

impl Stage {
    pub async fn private(given: &Settings) -> anyhow::Result<Self> {
        let folder = TempDir::new()?;
        let (redis, mysql) = (folder.path().join("redis"), folder.path().join("mysql"));
        let (redis, mysql) = tokio::try_join!(LocalRedis::start(&redis, &[]), LocalMysql::start(&mysql, &[]))?;
        let given = Settings {
            redis_url: Some(Secret(redis.url())),
            database_url: Some(Secret(mysql.url())),
            redis_ca_file: None,
            database_ca_file: None,
            ..given.clone()
        };
        Ok(Self { _private: Some((redis, mysql, folder)), ..Self::configured(&given).await? })
    }

    pub async fn configured(given: &Settings) -> anyhow::Result<Self> {
        let (mysql, name) = (app::connect_mysql(given).await?, format!("flashgate_bench_{}", &random_token()[..8]));
        let settings = Settings {
            database_url: Some(with_database(given, &name)?),
            database_ca_file: given.database_ca_file.clone(),
            database_pool_size: given.database_pool_size,
            redis_url: given.redis_url.clone(),
            redis_ca_file: given.redis_ca_file.clone(),
            redis_prefix: name,
            jwt_secret: vec![Secret(random_token() + &random_token())],
            admit_batch_size: given.admit_batch_size,
            write_batch_size: given.write_batch_size,
            backlog_limit: given.backlog_limit,
            max_in_flight: given.max_in_flight,
            ..config::defaults()?
        };
        let stage = Self { redis: app::connect_redis(&settings).await?, settings, mysql, _private: None };
        stage.create_database(&stage.settings.redis_prefix).await.map(|()| stage)
    }

    /// Gives a run an empty database and no keys.
    pub async fn reset(&self) -> anyhow::Result<()> {
        self.clear().await?;
        self.create_database(&self.settings.redis_prefix).await
    }

    /// Each queue has a database of its own, so the runs of several can go on at once.
    pub async fn apart(&self, settings: &Settings) -> anyhow::Result<Apart> {
        let (folder, name) = (TempDir::new()?, self.database_of(&settings.queue.to_string()));
        let redis = LocalRedis::start(folder.path(), &["--appendfsync", "always"]).await?;
        self.create_database(&name).await?;
        let (redis_url, database_url) = (Some(Secret(redis.url())), Some(with_database(settings, &name)?));
        let settings = Settings { redis_url, database_url, redis_ca_file: None, ..settings.clone() };
        Ok(Apart { settings, redis, _folder: folder })
    }

    fn database_of(&self, queue: &str) -> String {
        format!("{}_{}", self.settings.redis_prefix, queue.replace('-', "_"))
    }

    async fn create_database(&self, name: &str) -> anyhow::Result<()> {
        let advice = || format!("cannot create the database {name}: the user needs all rights on `flashgate_bench_%`");
        self.mysql.create_database(name).await.with_context(advice)
    }

    pub async fn clear(&self) -> anyhow::Result<()> {
        let name = &self.settings.redis_prefix;
        self.redis.erase(&self.redis.keys().all()).await.with_context(|| format!("cannot delete the keys {name}:*"))?;
        for name in Queue::VARIANTS.iter().map(|queue| self.database_of(queue)).chain([name.clone()]) {
            self.mysql.drop_database(&name).await.with_context(|| format!("cannot drop the database {name}"))?;
        }
        Ok(())
    }

    /// What a reader needs to judge the figures.
    pub async fn describe(&self) -> anyhow::Result<BTreeMap<String, String>> {
        let (info, Settings { admit_batch_size, write_batch_size, .. }) = (self.redis.info().await?, &self.settings);
        let redis = ["valkey_version", "redis_version", "aof_enabled"].into_iter();
        let redis: Vec<_> = redis.filter_map(|name| Some(format!("{name}={}", info.get(name)?))).collect();
        let build = match env!("BUILD_PROFILE") {
            _ if cfg!(debug_assertions) => "debug, which is far slower",
            "quick" => "quick, without LTO; published figures are of `cargo build --release`",
            _ => "release, with fat LTO",
        };
        let facts = [
            ("flashgate", format!("{} ({build})", env!("CARGO_PKG_VERSION"))),
            ("machine", format!("{} cores, {}", std::thread::available_parallelism()?, std::env::consts::ARCH)),
            ("mysql", self.mysql.describe().await?),
            ("redis", format!("{}, appendfsync={}", redis.join(", "), self.redis.append_fsync().await)),
            ("sizes", format!("admit_batch_size={admit_batch_size}, write_batch_size={write_batch_size}")),
        ];
        Ok(facts
            .into_iter()
            .chain(processor().map(|name| ("processor", name)))
            .map(|(name, fact)| (name.into(), fact))
            .collect())
    }
}

/// `None` on a system without /proc.
fn processor() -> Option<String> {
    let info = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    Some(info.lines().find(|line| line.starts_with("model name"))?.split_once(':')?.1.trim().into())
}

fn with_database(settings: &Settings, name: &str) -> anyhow::Result<Secret> {
    let mut url = url::Url::parse(required("database_url", &settings.database_url)?)?;
    url.set_path(name);
    Ok(Secret(url.into()))
}
