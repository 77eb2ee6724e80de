//! An identity provider's public keys. The last good set serves through any outage of the provider.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use jsonwebtoken::{Algorithm, DecodingKey};
use serde_json::Value;
use tokio::{
    sync::{Notify, watch},
    time::{sleep, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use super::auth::{Expected, Key};
use crate::{domain::error::Error, graphql::ApiError, telemetry};

/// The least time between two fetches, however many unknown keys are asked for.
const FETCH_INTERVAL: Duration = Duration::from_secs(2);
const FETCH_TIMEOUT: Duration = Duration::from_secs(3);
const LARGEST_SET_BYTES: usize = 1 << 20;

#[derive(Default)]
struct KeySet {
    keys: Vec<(Option<String>, Arc<Key>)>,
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
    _fetcher: AbortOnDropHandle<()>,
}

impl Jwks {
    pub fn start(url: &str, expected: Expected, refresh: Duration) -> anyhow::Result<Self> {
        let url = url::Url::parse(url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .context("jwks_url is not an HTTP URL")?;
        let client = reqwest::Client::builder().timeout(FETCH_TIMEOUT).build()?;
        let (sender, set) = watch::channel(KeySet::default());
        let wanted = Arc::new(Notify::new());
        let wake = wanted.clone();
        let fetcher = tokio::spawn(async move {
            loop {
                let fetched = fetch(client.get(url.clone()), &expected).await;
                let pause = if fetched.is_ok() { refresh.saturating_sub(FETCH_INTERVAL) } else { FETCH_INTERVAL };
                match fetched {
                    Ok(keys) => drop(sender.send_replace(KeySet { keys, is_current: true })),
                    Err(error) => {
                        telemetry::warn_sparingly("fetching jwks_url", &format!("{error:#}"));
                        sender.send_modify(|set| set.is_current = false);
                    }
                }
                sleep(FETCH_INTERVAL).await;
                timeout(pause, wake.notified()).await.ok();
            }
        });
        Ok(Self { set, wanted, _fetcher: AbortOnDropHandle::new(fetcher) })
    }

    /// An unknown key may be one that the provider has just begun to use, so it waits for the next fetch.
    pub async fn key(&self, id: Option<String>) -> Result<Option<Arc<Key>>, ApiError> {
        let mut set = self.set.clone();
        if let Some(key) = set.borrow_and_update().find(&id) {
            return Ok(Some(key));
        }
        self.wanted.notify_one();
        timeout(FETCH_INTERVAL + FETCH_TIMEOUT, set.changed()).await.ok();
        let set = set.borrow();
        match set.find(&id) {
            None if !set.is_current => {
                Err(Error::unavailable("The identity provider", "its keys cannot be fetched").into())
            }
            found => Ok(found),
        }
    }
}

async fn fetch(
    request: reqwest::RequestBuilder,
    expected: &Expected,
) -> anyhow::Result<Vec<(Option<String>, Arc<Key>)>> {
    // The URL may hold a secret.
    let mut response =
        request.send().await.and_then(|it| it.error_for_status()).map_err(reqwest::Error::without_url)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reqwest::Error::without_url)? {
        body.extend(chunk);
        ensure!(body.len() <= LARGEST_SET_BYTES, "the key set is larger than {LARGEST_SET_BYTES} bytes");
    }
    let set: Value = serde_json::from_slice(&body)?;
    let keys = set["keys"].as_array().context("the answer is not a key set")?;
    Ok(keys
        .iter()
        .filter_map(|jwk| Some((jwk["kid"].as_str().map(Into::into), Arc::new(read_key(jwk, expected)?))))
        .collect())
}

/// `None` for a key that is not for RS256 or ES256 signatures. Providers list those too.
fn read_key(jwk: &Value, expected: &Expected) -> Option<Key> {
    let text = |name| jwk[name].as_str();
    let (key, algorithm, name) = match (text("kty")?, text("crv")) {
        ("RSA", _) => (DecodingKey::from_rsa_components(text("n")?, text("e")?), Algorithm::RS256, "RS256"),
        ("EC", Some("P-256")) => (DecodingKey::from_ec_components(text("x")?, text("y")?), Algorithm::ES256, "ES256"),
        _ => return None,
    };
    let fits = text("use").is_none_or(|purpose| purpose == "sig") && text("alg").is_none_or(|alg| alg == name);
    key.ok().filter(|_| fits).map(|key| expected.key(key, algorithm))
}
