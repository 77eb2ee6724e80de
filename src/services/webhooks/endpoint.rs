//! The merchant's URL: one signed POST by the Standard Webhooks specification, and how it has been answering.

use std::{
    error::Error as _,
    io::ErrorKind,
    sync::atomic::{AtomicU32, Ordering},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use chrono::Utc;
use hmac::{Hmac, Mac};
use parking_lot::Mutex;
use reqwest::{header::CONTENT_TYPE, redirect::Policy};
use sha2::Sha256;
use tokio::time::timeout;
use url::Url;

use crate::{domain::clock::as_text, telemetry};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);
/// An answer's body is read only so that its connection can be used again.
const BODY_TIMEOUT: Duration = Duration::from_millis(100);
const MOST_BODY_BYTES: usize = 65_536;
/// So many in a row are no bad luck.
const FAILURES_WHEN_DOWN: u32 = 20;

pub struct Endpoint {
    url: Url,
    keys: Vec<Hmac<Sha256>>,
    client: reqwest::Client,
    failures_in_a_row: AtomicU32,
    unreported_error: Mutex<Option<String>>,
}

impl Endpoint {
    pub fn new(url: Url, keys: Vec<Hmac<Sha256>>) -> anyhow::Result<Self> {
        let client = reqwest::Client::builder().redirect(Policy::none()).timeout(ANSWER_TIMEOUT);
        let client = client.user_agent(crate::USER_AGENT).build()?;
        Ok(Self { url, keys, client, failures_in_a_row: AtomicU32::new(0), unreported_error: Mutex::default() })
    }

    pub fn is_down(&self) -> bool {
        self.failures_in_a_row.load(Ordering::Relaxed) >= FAILURES_WHEN_DOWN
    }

    pub fn take_last_error(&self) -> Option<String> {
        self.unreported_error.lock().take()
    }

    /// Tells whether it was taken.
    pub async fn post(&self, id: &str, body: String) -> bool {
        let failure = match self.exchange(id, body).await {
            Ok(status) if status.is_success() => None,
            Ok(status) => Some(("refused", format!("The endpoint answered {status}."))),
            Err(error) if error.is_timeout() => {
                Some(("timed_out", format!("The endpoint gave no answer within {ANSWER_TIMEOUT:?}.")))
            }
            Err(error) => Some(("unreachable", format!("The endpoint cannot be reached: {}.", cause(&error)))),
        };
        let outcome = failure.as_ref().map_or("delivered", |(outcome, _)| outcome);
        metrics::counter!("flashgate_webhook_attempts_total", "outcome" => outcome).increment(1);
        let Some((_, message)) = failure else {
            self.failures_in_a_row.store(0, Ordering::Relaxed);
            return true;
        };
        self.failures_in_a_row.fetch_add(1, Ordering::Relaxed);
        telemetry::warn_sparingly("a webhook", &message);
        *self.unreported_error.lock() = Some(format!("{}: {message}", as_text(Utc::now())));
        false
    }

    async fn exchange(&self, id: &str, body: String) -> reqwest::Result<reqwest::StatusCode> {
        let timestamp = Utc::now().timestamp();
        let sign = |key: &Hmac<Sha256>| {
            let signature = key.clone().chain_update(format!("{id}.{timestamp}.")).chain_update(&body).finalize();
            format!("v1,{}", BASE64_STANDARD.encode(signature.into_bytes()))
        };
        let request = self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/json");
        let request = request.header("webhook-id", id).header("webhook-timestamp", timestamp);
        let request = request.header("webhook-signature", Vec::from_iter(self.keys.iter().map(sign)).join(" "));
        let mut response = request.body(body).send().await?;
        let drain = async {
            let mut bytes = 0;
            while let Ok(Some(chunk)) = response.chunk().await
                && bytes < MOST_BODY_BYTES
            {
                bytes += chunk.len();
            }
        };
        timeout(BODY_TIMEOUT, drain).await.ok();
        Ok(response.status())
    }
}

/// In words of our own, since the library's can quote the URL, which may be a secret.
fn cause(error: &reqwest::Error) -> String {
    let mut causes = std::iter::successors(error.source(), |cause| (*cause).source());
    match causes.find_map(|cause| cause.downcast_ref::<std::io::Error>()).map(std::io::Error::kind) {
        Some(kind @ (ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset | ErrorKind::HostUnreachable)) => {
            kind.to_string()
        }
        Some(ErrorKind::InvalidData | ErrorKind::Other) if error.is_connect() => {
            "TLS has failed, so check its certificate".into()
        }
        _ if error.is_connect() => "its name or address leads nowhere".into(),
        _ => "it closed the connection, or does not speak HTTP".into(),
    }
}
