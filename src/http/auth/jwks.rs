//! An identity provider's public keys. The last good set serves through any outage of the provider.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use jsonwebtoken::{Algorithm, DecodingKey};
use moka::sync::Cache;
use serde_json::Value;
use tokio::{
    sync::{Notify, Semaphore, watch},
    time::{sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use super::key::{Expected, Key};
use crate::{domain::error::Error, graphql::ApiError, telemetry};

const ALGORITHMS: &str = "RS256 or PS256 (of 2048 bits or more), ES256, ES384 or EdDSA";
/// The least time between two fetches, however many unknown keys are asked for.
const FETCH_INTERVAL: Duration = Duration::from_secs(2);
const FETCH_TIMEOUT: Duration = Duration::from_secs(3);
const LARGEST_SET_BYTES: usize = 1 << 20;
/// The most requests that wait for a fetch at once. Anybody can make up a key id.
const MOST_WAITING: usize = 128;
/// How long after its last use a key id is remembered as unknown, and how much text of them is kept.
const UNKNOWN_FOR: Duration = Duration::from_secs(10);
const MOST_UNKNOWN_BYTES: u64 = 1 << 20;
const MOST_SKIPPED_KEYS_LOGGED: usize = 20;

type Keys = Vec<(Option<String>, Arc<Key>)>;

#[derive(Default)]
struct KeySet {
    keys: Keys,
    is_current: bool,
}

impl KeySet {
    fn find(&self, id: &Option<String>) -> Option<Arc<Key>> {
        match &self.keys[..] {
            [(_, only)] if id.is_none() => Some(only.clone()),
            keys => keys.iter().find(|(known, _)| known == id).map(|(_, key)| key.clone()),
        }
    }
}

pub struct Jwks {
    set: watch::Receiver<KeySet>,
    wanted: Arc<Notify>,
    waiting: Semaphore,
    /// The key ids that a fetch was waited for in vain.
    unknown: Cache<Option<String>, ()>,
    _fetcher: AbortOnDropHandle<()>,
}

impl Jwks {
    pub fn start(url: &str, expected: Expected, refresh: Duration) -> anyhow::Result<Self> {
        let url = url::Url::parse(url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .context("jwks_url is not an HTTP URL")?;
        let client = reqwest::Client::builder().user_agent(crate::USER_AGENT).timeout(FETCH_TIMEOUT).build()?;
        let (sender, set) = watch::channel(KeySet::default());
        let wanted = Arc::new(Notify::new());
        let wake = wanted.clone();
        let fetcher = tokio::spawn(async move {
            let (mut last_published, mut last_skipped) = (Vec::new(), Vec::new());
            loop {
                let fetched = fetch(client.get(url.clone())).await;
                let pause = if fetched.is_ok() { refresh.saturating_sub(FETCH_INTERVAL) } else { FETCH_INTERVAL };
                match fetched {
                    // New keys would mean that all remembered tokens are checked again.
                    Ok(published) if published == last_published => sender.send_modify(|set| set.is_current = true),
                    Ok(published) => {
                        let (keys, skipped) = read_keys(&published, &expected);
                        for key in skipped.iter().filter(|key| !last_skipped.contains(*key)) {
                            tracing::warn!(key, "skipping a key of jwks_url that is not for {ALGORITHMS} signatures");
                        }
                        (last_published, last_skipped) = (published, skipped);
                        sender.send_replace(KeySet { keys, is_current: true });
                    }
                    Err(error) => {
                        telemetry::warn_sparingly("fetching jwks_url", &format!("{error:#}"));
                        sender.send_modify(|set| set.is_current = false);
                    }
                }
                sleep(FETCH_INTERVAL).await;
                timeout(pause, wake.notified()).await.ok();
            }
        });
        let weight = |id: &Option<String>, _: &()| 100 + id.as_ref().map_or(0, String::len) as u32;
        let unknown =
            Cache::builder().weigher(weight).max_capacity(MOST_UNKNOWN_BYTES).time_to_idle(UNKNOWN_FOR).build();
        Ok(Self {
            set,
            wanted,
            waiting: Semaphore::new(MOST_WAITING),
            unknown,
            _fetcher: AbortOnDropHandle::new(fetcher),
        })
    }

    /// An unknown key may be one that the provider has just begun to use, so it waits for the next fetch. One
    /// that has been waited for in vain still causes fetches, but waits no more.
    pub async fn key(&self, id: Option<String>) -> Result<Option<Arc<Key>>, ApiError> {
        let mut set = self.set.clone();
        if let Some(key) = set.borrow_and_update().find(&id) {
            return Ok(Some(key));
        }
        self.wanted.notify_one();
        if self.unknown.get(&id).is_none() {
            let crowded = |_| Error::unavailable("The identity provider", "too many requests wait for its keys");
            let _turn = self.waiting.try_acquire().map_err(crowded)?;
            timeout(FETCH_INTERVAL + FETCH_TIMEOUT, set.changed()).await.ok();
        }
        let set = set.borrow();
        match set.find(&id) {
            None if !set.is_current => {
                Err(Error::unavailable("The identity provider", "its keys cannot be fetched").into())
            }
            None => {
                self.unknown.insert(id, ());
                Ok(None)
            }
            found => Ok(found),
        }
    }
}

async fn fetch(request: reqwest::RequestBuilder) -> anyhow::Result<Vec<Value>> {
    // The URL may hold a secret.
    let mut response =
        request.send().await.and_then(|it| it.error_for_status()).map_err(reqwest::Error::without_url)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        body.extend(chunk);
        ensure!(body.len() <= LARGEST_SET_BYTES, "the key set is larger than {LARGEST_SET_BYTES} bytes");
    }
    let set: Value = serde_json::from_slice(&body)?;
    set["keys"].as_array().cloned().context("the answer is not a key set")
}

/// The keys that we can use, and a description of the first few others.
fn read_keys(published: &[Value], expected: &Expected) -> (Keys, Vec<String>) {
    let (mut keys, mut skipped) = (Keys::new(), Vec::new());
    for jwk in published {
        match read_key(jwk, expected) {
            Some(key) => keys.push((jwk["kid"].as_str().map(Into::into), Arc::new(key))),
            None if skipped.len() < MOST_SKIPPED_KEYS_LOGGED => {
                let field = |name| Some(format!("{name}={:.100}", jwk[name].as_str()?));
                skipped
                    .push(Vec::from_iter(["kid", "kty", "crv", "alg", "use"].into_iter().filter_map(field)).join(" "));
            }
            None => {}
        }
    }
    (keys, skipped)
}

fn read_key(jwk: &Value, expected: &Expected) -> Option<Key> {
    let text = |name| jwk[name].as_str();
    let long_enough = |name, bits: usize| text(name).filter(|base64| base64.len() * 6 >= bits);
    let rsa = || DecodingKey::from_rsa_components(long_enough("n", 2048)?, text("e")?).ok();
    let edwards = || DecodingKey::from_ed_components(long_enough("x", 256)?).ok();
    let elliptic = || DecodingKey::from_ec_components(text("x")?, text("y")?).ok();
    let (key, algorithm) = match (text("kty")?, text("crv"), text("alg")) {
        ("RSA", _, None | Some("RS256")) => (rsa()?, Algorithm::RS256),
        ("RSA", _, Some("PS256")) => (rsa()?, Algorithm::PS256),
        ("EC", Some("P-256"), None | Some("ES256")) => (elliptic()?, Algorithm::ES256),
        ("EC", Some("P-384"), None | Some("ES384")) => (elliptic()?, Algorithm::ES384),
        ("OKP", Some("Ed25519"), None | Some("EdDSA")) => (edwards()?, Algorithm::EdDSA),
        _ => return None,
    };
    text("use").is_none_or(|purpose| purpose == "sig").then(|| expected.key(key, &[algorithm]))
}
