//! Fetches an identity provider's public keys (JWKS). The last good set stays in use through any outage of the
//! provider.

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

use super::{
    Claims, INVALID,
    key::{Expected, Key},
};
use crate::{domain::error::Error, graphql::ApiError, telemetry};

const ALGORITHMS: &str = "RS256 or PS256 (of 2048 bits or more), ES256, ES384 or EdDSA";
/// The least time between two fetches, however many unknown keys are asked for.
const FETCH_INTERVAL: Duration = Duration::from_secs(2);
const FETCH_TIMEOUT: Duration = Duration::from_secs(3);
const LARGEST_SET_BYTES: usize = 1 << 20;
/// The most requests that wait for a fetch at once. It needs a limit, since anybody can make up a key id.
const MOST_WAITING: usize = 128;
/// How long after its last use a key id is remembered as unknown, and how much memory all such ids may take.
const UNKNOWN_FOR: Duration = Duration::from_secs(10);
const MOST_UNKNOWN_BYTES: u64 = 1 << 20;
const MOST_SKIPPED_KEYS_LOGGED: usize = 20;
/// The most keys that are tried for one key id, which bounds the signature checks that a token can cost.
const MOST_KEYS_WITH_ONE_ID: usize = 4;

/// Each key, with the JSON in which the provider published it.
type Keys = Vec<(Value, Arc<Key>)>;

#[derive(Default)]
struct KeySet {
    keys: Keys,
    /// Whether the last fetch succeeded.
    is_current: bool,
}

impl KeySet {
    /// The keys that may have signed a token with that key id.
    fn find(&self, id: &Option<String>) -> Vec<Arc<Key>> {
        let is_only = self.keys.len() == 1 && id.is_none();
        let named = self.keys.iter().filter(|(jwk, _)| is_only || jwk["kid"].as_str() == id.as_deref());
        named.take(MOST_KEYS_WITH_ONE_ID).map(|(_, key)| key.clone()).collect()
    }
}

pub struct Jwks {
    set: watch::Receiver<KeySet>,
    /// Wakes the fetcher early, when no known key has signed a token.
    wanted: Arc<Notify>,
    waiting: Semaphore,
    /// The key ids whose tokens have waited for a fetch, and still found no key.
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
            let mut last_skipped = Vec::new();
            loop {
                let fetched = fetch(client.get(url.clone())).await;
                let pause = if fetched.is_ok() { refresh.saturating_sub(FETCH_INTERVAL) } else { FETCH_INTERVAL };
                match fetched {
                    Ok(published) => {
                        let (keys, skipped) = read_keys(published, &sender.borrow().keys, &expected);
                        for key in skipped.iter().filter(|key| !last_skipped.contains(*key)) {
                            tracing::warn!(key, "skipping a key of jwks_url that is not for {ALGORITHMS} signatures");
                        }
                        last_skipped = skipped;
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

    /// Gives the token's claims, and the key that has signed it. `check` is as `Key::verify`.
    ///
    /// If no known key has signed it, the provider may just have begun to use a new one, even under the same id. So the
    /// token waits for the next fetch. Once that wait has been in vain, tokens with the same key id still cause
    /// fetches, but do not wait for them.
    pub async fn verify(
        &self,
        id: Option<String>,
        check: impl Fn(&Key) -> Result<Option<Claims>, ApiError>,
    ) -> Result<(Claims, Arc<Key>), ApiError> {
        let signer_among =
            |keys: &[Arc<Key>]| keys.iter().find_map(|key| Some(check(key).transpose()?.map(|it| (it, key.clone()))));
        let mut set = self.set.clone();
        let known = set.borrow_and_update().find(&id);
        if let Some(verdict) = signer_among(&known) {
            return verdict;
        }
        let known = Vec::from_iter(known.into_iter().map(|key| Arc::downgrade(&key)));
        self.wanted.notify_one();
        if self.unknown.get(&id).is_none() {
            let crowded = |_| Error::unavailable("The identity provider", "too many requests wait for its keys");
            let _turn = self.waiting.try_acquire().map_err(crowded)?;
            timeout(FETCH_INTERVAL + FETCH_TIMEOUT, set.changed()).await.ok();
        }
        let (mut new, is_current) = {
            let set = set.borrow();
            (set.find(&id), set.is_current)
        };
        if new.is_empty() && !is_current {
            return Err(Error::unavailable("The identity provider", "its keys cannot be fetched").into());
        }
        new.retain(|key| !known.iter().any(|old| old.ptr_eq(&Arc::downgrade(key))));
        signer_among(&new).unwrap_or_else(|| {
            self.unknown.insert(id, ());
            Err(INVALID)
        })
    }
}

async fn fetch(request: reqwest::RequestBuilder) -> anyhow::Result<Vec<Value>> {
    // Errors leave out the URL, since it may hold a secret.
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

/// Gives the usable keys, and a description of the first few others. A key that is also in `last` keeps its `Arc`, so
/// that its remembered tokens and its sockets stay valid.
fn read_keys(published: Vec<Value>, last: &Keys, expected: &Expected) -> (Keys, Vec<String>) {
    let (mut keys, mut skipped) = (Keys::new(), Vec::new());
    for jwk in published {
        let kept = last.iter().find(|(own, _)| *own == jwk).map(|(_, key)| key.clone());
        match kept.or_else(|| read_key(&jwk, expected).map(Arc::new)) {
            Some(key) => keys.push((jwk, key)),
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
    // Some providers write plain base64, with its padding.
    let number = |name| Some(text(name)?.trim_end_matches('=').replace('+', "-").replace('/', "_"));
    let long_enough = |name, bits: usize| number(name).filter(|base64| base64.len() * 6 >= bits);
    let rsa = || DecodingKey::from_rsa_components(&long_enough("n", 2048)?, &number("e")?).ok();
    let edwards = || DecodingKey::from_ed_components(&long_enough("x", 256)?).ok();
    let elliptic = || DecodingKey::from_ec_components(&number("x")?, &number("y")?).ok();
    let (key, algorithm) = match (text("kty")?, text("crv"), text("alg")) {
        ("RSA", _, None | Some("RS256")) => (rsa()?, Algorithm::RS256),
        ("RSA", _, Some("PS256")) => (rsa()?, Algorithm::PS256),
        ("EC", Some("P-256"), None | Some("ES256")) => (elliptic()?, Algorithm::ES256),
        ("EC", Some("P-384"), None | Some("ES384")) => (elliptic()?, Algorithm::ES384),
        ("OKP", Some("Ed25519"), None | Some("EdDSA" | "Ed25519")) => (edwards()?, Algorithm::EdDSA),
        _ => return None,
    };
    text("use").is_none_or(|purpose| purpose == "sig").then(|| expected.key(key, &[algorithm]))
}
