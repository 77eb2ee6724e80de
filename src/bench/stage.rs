//! The Redis and MySQL of a benchmark, with a key prefix and a database that nobody else uses.

use std::collections::BTreeMap;

use anyhow::Context;
use tempfile::TempDir;

use crate::{
    app,
    config::{self, Secret, Settings, required},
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
        let mut url = url::Url::parse(required("database_url", &given.database_url)?)?;
        url.set_path(&name);
        let settings = Settings {
            database_url: Some(Secret(url.into())),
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
        stage.create_database().await.map(|()| stage)
    }

    /// Gives a run an empty database and no keys.
    pub async fn reset(&self) -> anyhow::Result<()> {
        self.clear().await?;
        self.create_database().await
    }

    async fn create_database(&self) -> anyhow::Result<()> {
        let name = &self.settings.redis_prefix;
        let advice = || format!("cannot create the database {name}: the user needs all rights on `flashgate_bench_%`");
        self.mysql.create_database(name).await.with_context(advice)
    }

    pub async fn clear(&self) -> anyhow::Result<()> {
        let name = &self.settings.redis_prefix;
        self.redis.erase(&self.redis.keys().all()).await.with_context(|| format!("cannot delete the keys {name}:*"))?;
        self.mysql.drop_database(name).await.with_context(|| format!("cannot drop the database {name}"))
    }

    /// What a reader needs to judge the figures.
    pub async fn describe(&self) -> anyhow::Result<BTreeMap<&'static str, String>> {
        let (info, Settings { admit_batch_size, write_batch_size, .. }) = (self.redis.info().await?, &self.settings);
        let redis = ["valkey_version", "redis_version", "aof_enabled"].into_iter();
        let redis: Vec<_> = redis.filter_map(|name| Some(format!("{name}={}", info.get(name)?))).collect();
        let build = match env!("BUILD_PROFILE") {
            _ if cfg!(debug_assertions) => "debug, which is far slower",
            "quick" => "quick, without LTO; published figures are of `cargo build --release`",
            _ => "release, with fat LTO",
        };
        Ok(BTreeMap::from([
            ("flashgate", format!("{} ({build})", env!("CARGO_PKG_VERSION"))),
            ("machine", format!("{} cores, {}", std::thread::available_parallelism()?, std::env::consts::ARCH)),
            ("mysql", self.mysql.describe().await?),
            ("redis", format!("{}, appendfsync={}", redis.join(", "), self.redis.append_fsync().await)),
            ("sizes", format!("admit_batch_size={admit_batch_size}, write_batch_size={write_batch_size}")),
        ]))
    }
}
