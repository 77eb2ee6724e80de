//! Every setting, with its bounds. config/defaults.toml has their defaults, and docs/configuration.md explains them.

mod read;
mod sources;

use std::{net::SocketAddr, path::PathBuf, sync::LazyLock, time::Duration};

use anyhow::{Context, ensure};
use hmac::Hmac;
use ipnet::IpNet;
use serde::Deserialize;
use sha2::Sha256;
use strum::{Display, EnumString, VariantNames};

pub use self::sources::{defaults, load};
use crate::domain::order::event::Kind;

const SHORTEST_SECRET: usize = 32;

/// Loopback, and all that the internet does not route: private, shared (as in Kubernetes) and link-local addresses.
pub static PRIVATE_NETWORKS: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    let networks =
        "127.0.0.0/8 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 169.254.0.0/16 ::1/128 fc00::/7 fe80::/10";
    networks.split(' ').flat_map(str::parse).collect()
});

/// What a process does: serve the API, run the workers' loops, or both.
#[derive(Clone, Copy, PartialEq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Role {
    All,
    Api,
    Worker,
}

/// How a purchase is decided. docs/architecture.md compares the modes.
#[derive(Clone, Copy, PartialEq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Mode {
    Queued,
    Direct,
    Locked,
}

/// What carries admitted orders to the writer. docs/queues.md compares the queues.
#[derive(Clone, Copy, PartialEq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Queue {
    StreamGroup,
    Stream,
    List,
    Pubsub,
    Memory,
}

/// The cache's strategy. docs/caching.md compares them.
#[derive(Clone, Copy, PartialEq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum Cache {
    LogicalExpiry,
    Mutex,
    PassThrough,
    Off,
}

#[derive(Clone, Copy, PartialEq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, PartialEq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
}

/// A setting that must stay secret. It has neither `Debug` nor `Display`, so that it cannot reach a log by accident.
#[derive(Clone)]
pub struct Secret<T = String>(pub T);

impl Role {
    pub fn serves_api(self) -> bool {
        self != Self::Worker
    }

    /// Whether the process is a worker, which runs the writer and the other loops that finish work in the background.
    pub fn works(self) -> bool {
        self != Self::Api
    }
}

#[derive(Clone, Deserialize)]
pub struct Settings {
    #[serde(deserialize_with = "read::address")]
    pub listen: SocketAddr,
    #[serde(deserialize_with = "read::optional_address")]
    pub metrics_listen: Option<SocketAddr>,
    #[serde(deserialize_with = "read::choice")]
    pub role: Role,
    #[serde(deserialize_with = "read::choice")]
    pub mode: Mode,
    #[serde(deserialize_with = "read::choice")]
    pub queue: Queue,
    #[serde(deserialize_with = "read::choice")]
    pub cache: Cache,
    #[serde(deserialize_with = "read::within::<0, 3600, _, _>")]
    pub drain_seconds: u64,
    #[serde(deserialize_with = "read::within::<1, 3600, _, _>")]
    pub shutdown_seconds: u64,
    #[serde(deserialize_with = "read::choice")]
    pub log_format: LogFormat,
    #[serde(deserialize_with = "read::choice")]
    pub log_level: LogLevel,

    #[serde(deserialize_with = "read::secret")]
    pub database_url: Option<Secret>,
    #[serde(deserialize_with = "read::optional")]
    pub database_ca_file: Option<PathBuf>,
    #[serde(deserialize_with = "read::within::<1, 1000, _, _>")]
    pub database_pool_size: usize,
    #[serde(deserialize_with = "read::switch")]
    pub auto_migrate: bool,
    #[serde(deserialize_with = "read::secret")]
    pub redis_url: Option<Secret>,
    #[serde(deserialize_with = "read::optional")]
    pub redis_ca_file: Option<PathBuf>,
    #[serde(deserialize_with = "read::trimmed")]
    pub redis_prefix: String,

    /// The secrets of tokens. The first one signs and all of them verify, so that a secret can be rotated.
    #[serde(deserialize_with = "read::secrets")]
    pub jwt_secret: Vec<Secret>,
    #[serde(deserialize_with = "read::secret")]
    pub jwks_url: Option<Secret>,
    #[serde(deserialize_with = "read::within::<1, 86_400, _, _>")]
    pub jwks_refresh_seconds: u64,
    #[serde(deserialize_with = "read::optional")]
    pub jwt_issuer: Option<String>,
    #[serde(deserialize_with = "read::audiences")]
    pub jwt_audience: Vec<String>,
    #[serde(deserialize_with = "read::trimmed")]
    pub jwt_subject_claim: String,
    #[serde(deserialize_with = "read::trimmed")]
    pub jwt_roles_claim: String,

    #[serde(deserialize_with = "read::within::<1, 1000, _, _>")]
    pub admit_batch_size: usize,
    #[serde(deserialize_with = "read::within::<1, 5000, _, _>")]
    pub write_batch_size: usize,
    #[serde(deserialize_with = "read::within::<1, 100_000_000, _, _>")]
    pub backlog_limit: usize,
    #[serde(deserialize_with = "read::within::<0, 86_400, _, _>")]
    pub payment_grace_seconds: u64,
    #[serde(deserialize_with = "read::switch")]
    pub managers_take_payments: bool,
    #[serde(deserialize_with = "read::within::<1, 86_400, _, _>")]
    pub cache_ttl_seconds: u64,
    #[serde(deserialize_with = "read::within::<0, 86_400, _, _>")]
    pub public_max_age_seconds: u32,

    #[serde(deserialize_with = "read::secret_url")]
    pub webhook_url: Option<Secret<url::Url>>,
    #[serde(deserialize_with = "read::signing_keys")]
    pub webhook_secret: Secret<Vec<Hmac<Sha256>>>,
    #[serde(deserialize_with = "read::choices")]
    pub webhook_events: Vec<Kind>,

    #[serde(deserialize_with = "read::list")]
    pub cors_origins: Vec<String>,
    #[serde(deserialize_with = "read::switch")]
    pub introspection: bool,
    #[serde(deserialize_with = "read::switch")]
    pub playground: bool,
    #[serde(deserialize_with = "read::switch")]
    pub rate_limit: bool,
    #[serde(deserialize_with = "read::within::<1, 1_000_000, _, _>")]
    pub buyer_rate: u32,
    #[serde(deserialize_with = "read::within::<1, 1_000_000, _, _>")]
    pub address_rate: u32,
    #[serde(deserialize_with = "read::networks")]
    pub trusted_proxies: Vec<IpNet>,

    #[serde(deserialize_with = "read::within::<1024, 16_777_216, _, _>")]
    pub max_body_bytes: usize,
    #[serde(deserialize_with = "read::within::<4096, 1_048_576, _, _>")]
    pub max_query_bytes: usize,
    #[serde(deserialize_with = "read::within::<1, 30, _, _>")]
    pub max_depth: usize,
    #[serde(deserialize_with = "read::within::<1, 30, _, _>")]
    pub max_value_depth: usize,
    #[serde(deserialize_with = "read::within::<1, 100_000, _, _>")]
    pub max_fields: usize,
    #[serde(deserialize_with = "read::within::<1, 100_000_000, _, _>")]
    pub max_cost: u64,
    #[serde(deserialize_with = "read::within::<1, 1000, _, _>")]
    pub max_purchases: usize,
    #[serde(deserialize_with = "read::within::<1, 1000, _, _>")]
    pub max_batch: usize,
    #[serde(deserialize_with = "read::within::<1, 10_000, _, _>")]
    pub max_socket_operations: usize,
    #[serde(deserialize_with = "read::within::<1, 1_000_000, _, _>")]
    pub max_connections: usize,
    #[serde(deserialize_with = "read::within::<1, 1_000_000, _, _>")]
    pub max_in_flight: usize,
    #[serde(deserialize_with = "read::within::<1, 3600, _, _>")]
    pub header_timeout_seconds: u64,
    #[serde(deserialize_with = "read::within::<1, 86_400, _, _>")]
    pub idle_timeout_seconds: u64,
    #[serde(deserialize_with = "read::within::<1, 3600, _, _>")]
    pub body_timeout_seconds: u64,
}

impl Settings {
    /// Checks the rules that the readers of single settings do not, such as those that involve two settings.
    fn check(&self) -> anyhow::Result<()> {
        ensure!(self.queue != Queue::Memory || self.role == Role::All, "queue \"memory\" needs role \"all\"");
        let long_enough = self.jwt_secret.iter().all(|secret| secret.0.len() >= SHORTEST_SECRET);
        ensure!(long_enough, "jwt_secret must be at least {SHORTEST_SECRET} bytes long");
        ensure!(
            self.jwks_url.is_none() || !self.jwt_audience.is_empty(),
            "jwks_url needs jwt_audience, or a token that the provider signed for any other application would be \
             taken. Set it to the `aud` of your tokens, or if they have none to their `client_id` or `azp`"
        );
        ensure!(
            !self.jwt_audience.iter().any(|audience| audience == "account"),
            "jwt_audience must not be \"account\", which Keycloak gives to the tokens of every client in the realm. Add an \
             audience mapper to your client's scope in Keycloak, and name the audience that it adds"
        );
        ensure!(!self.jwt_subject_claim.is_empty(), "jwt_subject_claim must name a claim, such as sub");
        ensure!(
            !self.redis_prefix.contains(['{', '}']),
            "redis_prefix must not hold braces, which Redis Cluster reads"
        );
        ensure!(self.webhook_url.is_none() || !self.webhook_secret.0.is_empty(), "webhook_url needs a webhook_secret");
        for origin in &self.cors_origins {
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

/// The value of a secret setting that has no default, or the first of its values. Fails if the setting is not set.
pub fn required<'a>(name: &str, value: impl IntoIterator<Item = &'a Secret>) -> anyhow::Result<&'a str> {
    let missing = || format!("{name} is not set: put it in the --config file, or in FLASHGATE_{}", name.to_uppercase());
    value.into_iter().next().map(|secret| secret.0.as_str()).with_context(missing)
}

/// Like `required`, for a server's URL. It also refuses a URL whose password has an unescaped `/`, `?` or `#`. Those
/// end the password early, and a driver's error would then quote its pieces as a host or a parameter.
pub fn required_url<'a>(name: &str, value: &'a Option<Secret>) -> anyhow::Result<&'a str> {
    let text = required(name, value)?;
    let is_cut_short = |url: url::Url| {
        let in_path =
            url.path().split_once('@').is_some_and(|(_, rest)| url.password().is_none() || rest.contains('/'));
        in_path || url.fragment().is_some_and(|it| it.contains('@')) || url.query_pairs().any(|it| it.0.contains('@'))
    };
    ensure!(
        !text.parse().map_or(true, is_cut_short),
        "{name} is not a valid URL. In a password, write / as %2F, ? as %3F, # as %23 and @ as %40"
    );
    Ok(text)
}
