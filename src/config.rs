//! Every setting, with its default and its bounds. docs/configuration.md explains them.

mod sources;

use std::{net::SocketAddr, path::PathBuf, time::Duration};

use anyhow::{Context, ensure};
use ipnet::IpNet;

use self::sources::{List, Setting, choices};
pub use self::sources::{Secret, load};

const SHORTEST_SECRET: usize = 32;

choices! {
    Role { All, Api, Worker }
    Mode { Queued, Direct, Locked }
    Queue { StreamGroup, Stream, List, Pubsub, Memory }
    Cache { LogicalExpiry, Mutex, PassThrough, Off }
    LogFormat { Text, Json }
    LogLevel { Error, Warn, Info, Debug }
}

impl Role {
    pub fn serves_api(self) -> bool {
        self != Self::Worker
    }

    pub fn works(self) -> bool {
        self != Self::Api
    }
}

macro_rules! settings {
    ($($name:ident: $type:ty = $default:expr $(, within $bounds:expr)?;)*) => {
        #[derive(Clone)]
        pub struct Settings {
            $(pub $name: $type,)*
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl Settings {
            const NAMES: &[&str] = &[$(stringify!($name)),*];

            /// An error says what was expected.
            fn set(&mut self, name: &str, text: &str) -> Result<(), String> {
                match name {
                    $(stringify!($name) => {
                        let value = <$type>::parse(text);
                        $(let value = value.ok().filter(|value| $bounds.contains(value)).ok_or_else(|| {
                            format!("a whole number from {} to {}", $bounds.start(), $bounds.end())
                        });)?
                        self.$name = value?;
                    })*
                    _ => {}
                }
                Ok(())
            }
        }
    };
}

settings! {
    listen: SocketAddr = ([127, 0, 0, 1], 8080).into();
    metrics_listen: Option<SocketAddr> = None;
    role: Role = Role::All;
    mode: Mode = Mode::Queued;
    queue: Queue = Queue::StreamGroup;
    cache: Cache = Cache::LogicalExpiry;
    shutdown_seconds: u64 = 10, within 1..=3600;
    log_format: LogFormat = LogFormat::Text;
    log_level: LogLevel = LogLevel::Info;

    database_url: Option<Secret> = None;
    database_ca_file: Option<PathBuf> = None;
    database_pool_size: usize = 16, within 1..=1000;
    auto_migrate: bool = true;
    redis_url: Option<Secret> = None;
    redis_ca_file: Option<PathBuf> = None;
    redis_prefix: String = "flashgate".into();

    jwt_secret: Option<Secret> = None;
    jwks_url: Option<Secret> = None;
    jwks_refresh_seconds: u64 = 300, within 1..=86_400;
    jwt_issuer: Option<String> = None;
    jwt_audience: Option<String> = None;
    jwt_roles_claim: String = "roles".into();

    admit_batch_size: usize = 64, within 1..=1000;
    write_batch_size: usize = 1000, within 1..=5000;
    backlog_limit: usize = 500_000, within 1..=100_000_000;
    payment_grace_seconds: u64 = 60, within 0..=86_400;
    cache_ttl_seconds: u64 = 300, within 1..=86_400;

    cors_origins: List<String> = List(Vec::new());
    introspection: bool = true;
    playground: bool = true;
    rate_limit: bool = true;
    buyer_rate: u32 = 20, within 1..=1_000_000;
    address_rate: u32 = 100, within 1..=1_000_000;
    trusted_proxies: List<IpNet> = List(Vec::new());

    max_body_bytes: usize = 256 * 1024, within 1024..=16_777_216;
    max_query_bytes: usize = 16 * 1024, within 4096..=1_048_576;
    max_depth: usize = 15, within 1..=30;
    max_value_depth: usize = 10, within 1..=30;
    max_fields: usize = 1000, within 1..=100_000;
    max_cost: u64 = 50_000, within 1..=100_000_000;
    max_purchases: usize = 5, within 1..=1000;
    max_batch: usize = 10, within 1..=1000;
    max_socket_operations: usize = 50, within 1..=10_000;
    max_connections: usize = 20_000, within 1..=1_000_000;
    max_in_flight: usize = 8192, within 1..=1_000_000;
    header_timeout_seconds: u64 = 30, within 1..=3600;
    body_timeout_seconds: u64 = 10, within 1..=3600;
}

impl Settings {
    /// What no setting can tell by itself.
    fn check(&self) -> anyhow::Result<()> {
        ensure!(self.queue != Queue::Memory || self.role == Role::All, "queue \"memory\" needs role \"all\"");
        let long_enough = self.jwt_secret.as_ref().is_none_or(|secret| secret.0.len() >= SHORTEST_SECRET);
        ensure!(long_enough, "jwt_secret must be at least {SHORTEST_SECRET} bytes long");
        ensure!(
            !self.redis_prefix.contains(['{', '}']),
            "redis_prefix must not hold braces, which Redis Cluster reads"
        );
        for origin in &self.cors_origins.0 {
            let is_origin = url::Url::parse(origin).is_ok_and(|url| url.origin().ascii_serialization() == *origin);
            ensure!(
                origin == "*" || is_origin,
                "cors_origins holds {origin:?}; write an origin like https://shop.example, or *"
            );
        }
        Ok(())
    }

    pub fn shutdown_deadline(&self) -> Duration {
        Duration::from_secs(self.shutdown_seconds)
    }
}

/// The value of a setting that has no default.
pub fn required<'a>(name: &str, value: &'a Option<Secret>) -> anyhow::Result<&'a str> {
    let missing = || format!("{name} is not set: put it in the --config file, or in FLASHGATE_{}", name.to_uppercase());
    value.as_ref().map(|secret| secret.0.as_str()).with_context(missing)
}
