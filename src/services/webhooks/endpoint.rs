//! Posts events to the merchant's URL, signed by the Standard Webhooks specification, and keeps track of how the
//! endpoint answers.

use std::{
    error::Error as _,
    io::ErrorKind,
    sync::Arc,
    time::{Duration, Instant},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use chrono::{DateTime, Utc};
use hmac::{Hmac, Mac};
use parking_lot::Mutex;
use reqwest::{
    Response, StatusCode,
    header::{CONTENT_TYPE, RETRY_AFTER},
    redirect::Policy,
};
use sha2::Sha256;
use tokio::{sync::watch, time::timeout};
use url::Url;

use super::pace::{Condition, Pace, Sign, TRUSTED_FOR};
use crate::{
    domain::{
        clock::as_text,
        order::event::{Fate, Lane},
    },
    telemetry,
};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(15);
/// How long an answer's body is read for. It is read only so that the connection can be used again.
const BODY_TIMEOUT: Duration = Duration::from_millis(100);
const MOST_BODY_BYTES: usize = 65_536;
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(3600);

/// One event, ready to post: its `webhook-id` and its JSON body.
pub struct Letter {
    pub id: String,
    pub body: String,
}

/// Permission to have one request in flight. Dropping it makes room for the next.
pub struct RequestPermit {
    pace: watch::Sender<Pace>,
    lane: Lane,
}

impl Drop for RequestPermit {
    fn drop(&mut self) {
        self.pace.send_modify(|pace| pace.end(self.lane));
    }
}

pub struct Endpoint {
    url: Url,
    keys: Vec<Hmac<Sha256>>,
    client: reqwest::Client,
    pace: watch::Sender<Pace>,
    /// The last event that the endpoint accepted, which `repeat_last_taken` sends again.
    last_taken: Mutex<Option<Arc<Letter>>>,
    /// When `repeat_last_taken` last sent an event.
    repeated_at: Mutex<Option<Instant>>,
    /// The latest failure, until the sender takes it to store it in MySQL for operators.
    unreported_error: Mutex<Option<String>>,
}

impl Endpoint {
    pub fn new(url: Url, keys: Vec<Hmac<Sha256>>) -> anyhow::Result<Self> {
        let client = reqwest::Client::builder().redirect(Policy::none()).timeout(ANSWER_TIMEOUT);
        Ok(Self {
            url,
            keys,
            client: client.user_agent(crate::USER_AGENT).build()?,
            pace: watch::Sender::new(Pace::new(Instant::now())),
            last_taken: Mutex::default(),
            repeated_at: Mutex::default(),
            unreported_error: Mutex::default(),
        })
    }

    pub(super) fn condition(&self) -> Condition {
        self.pace.borrow().condition(Instant::now())
    }

    pub async fn until_up(&self) {
        self.pace.subscribe().wait_for(|pace| pace.condition(Instant::now()) == Condition::Up).await.ok();
    }

    pub fn take_last_error(&self) -> Option<String> {
        self.unreported_error.lock().take()
    }

    /// Waits until the lane has room for a further request.
    pub async fn permit(&self, lane: Lane) -> RequestPermit {
        let mut changes = self.pace.subscribe();
        while !self.pace.send_if_modified(|pace| pace.begin(lane)) {
            changes.changed().await.ok();
        }
        RequestPermit { pace: self.pace.clone(), lane }
    }

    /// Sends the last accepted event again, at most once in `TRUSTED_FOR`. If the endpoint accepts it, the recent
    /// failures came from bad events and not from an outage.
    pub async fn repeat_last_taken(&self) {
        let Some(letter) = self.last_taken.lock().clone() else { return };
        {
            let mut repeated_at = self.repeated_at.lock();
            if repeated_at.is_some_and(|it| it.elapsed() < TRUSTED_FOR) {
                return;
            }
            *repeated_at = Some(Instant::now());
        }
        self.post(letter, self.permit(Lane::First).await).await;
        if self.condition() == Condition::Up {
            self.pace.send_modify(|pace| pace.trust(Instant::now()));
        }
    }

    pub async fn post(&self, letter: Arc<Letter>, turn: RequestPermit) -> Fate {
        let answer = self.exchange(&letter).await;
        let (sign, outcome) = match &answer {
            Ok(response) if response.status().is_success() => (Sign::Works, "delivered"),
            Ok(response) => (sign_of_refusal(response.status()), "refused"),
            Err(error) => (Sign::Fails, if error.is_timeout() { "timed_out" } else { "unreachable" }),
        };
        metrics::counter!("flashgate_webhook_attempts_total", "outcome" => outcome).increment(1);
        let (pause, now) = (answer.as_ref().ok().and_then(retry_after).unwrap_or_default(), Instant::now());
        let is_busy = answer.as_ref().is_ok_and(|it| matches!(it.status().as_u16(), 429 | 503));
        let was_gone = self.pace.borrow().is_gone;
        self.pace.send_modify(|pace| {
            pace.note(sign, turn.lane, now);
            if is_busy {
                pace.keep_quiet(now + pause);
            }
        });
        let message = match answer {
            _ if sign == Sign::Works => {
                *self.last_taken.lock() = Some(letter);
                return Fate::Delivered;
            }
            _ if was_gone => return Fate::Refused(pause),
            _ if sign == Sign::Gone => "The endpoint answered 410 Gone, and gets nothing more until a restart.".into(),
            Ok(response) => format!("The endpoint answered {}.", response.status()),
            Err(error) if error.is_timeout() => format!("The endpoint gave no answer within {ANSWER_TIMEOUT:?}."),
            Err(error) => format!("The endpoint cannot be reached: {}.", cause(&error)),
        };
        telemetry::warn_sparingly(if sign == Sign::Gone { "sending webhooks" } else { "a webhook" }, &message);
        *self.unreported_error.lock() = Some(format!("{}: {message}", as_text(Utc::now())));
        Fate::Refused(pause)
    }

    async fn exchange(&self, Letter { id, body }: &Letter) -> reqwest::Result<Response> {
        let timestamp = Utc::now().timestamp();
        let sign = |key: &Hmac<Sha256>| {
            let signature = key.clone().chain_update(format!("{id}.{timestamp}.")).chain_update(body).finalize();
            format!("v1,{}", BASE64_STANDARD.encode(signature.into_bytes()))
        };
        let request = self.client.post(self.url.clone()).header(CONTENT_TYPE, "application/json");
        let request = request.header("webhook-id", id).header("webhook-timestamp", timestamp);
        let request = request.header("webhook-signature", Vec::from_iter(self.keys.iter().map(sign)).join(" "));
        let mut response = request.body(body.clone()).send().await?;
        let drain = async {
            let mut bytes = 0;
            while let Ok(Some(chunk)) = response.chunk().await
                && bytes < MOST_BODY_BYTES
            {
                bytes += chunk.len();
            }
        };
        timeout(BODY_TIMEOUT, drain).await.ok();
        Ok(response)
    }
}

fn sign_of_refusal(status: StatusCode) -> Sign {
    match status.as_u16() {
        410 => Sign::Gone,
        429 => Sign::Throttles,
        // A proxy gives these for an endpoint that is not there.
        401 | 403 | 404 | 405 | 408 => Sign::Fails,
        400..500 => Sign::Objects,
        _ => Sign::Fails,
    }
}

/// The pause that a `Retry-After` header asks for, in seconds or as a date. It is capped at `LONGEST_RETRY_AFTER`.
fn retry_after(response: &Response) -> Option<Duration> {
    let text = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    let until_date = || (DateTime::parse_from_rfc2822(text).ok()?.to_utc() - Utc::now()).to_std().ok();
    Some(text.parse().ok().map(Duration::from_secs).or_else(until_date)?.min(LONGEST_RETRY_AFTER))
}

/// Says why a request failed. The HTTP library's own message is not used, since it can quote the URL, which may be a
/// secret.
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
