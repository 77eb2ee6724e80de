//! Writes GraphQL answers as HTTP responses.

use std::io::Write;

use async_graphql::ServerError;
use bytes::Bytes;
use flate2::{Compression, write::GzEncoder};
use poem::{
    IntoResponse, Request, Response,
    http::{HeaderValue, StatusCode, header},
};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::{
    graphql::{ApiError, RequestError},
    kept::Body,
};

/// Answers are compressed from this size up. Smaller ones fit a packet or two anyway.
const COMPRESS_FROM_BYTES: usize = 2048;
const GRAPHQL_RESPONSE: &str = "application/graphql-response+json";

/// The JSON answer to one operation. One that did not run has no `data`, not even null.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Answer {
    Ran(async_graphql::Response),
    NotRun { errors: Vec<ServerError> },
}

impl From<RequestError> for Answer {
    fn from(error: RequestError) -> Self {
        Self::NotRun { errors: error.into_errors() }
    }
}

/// What the client has said that it can read.
#[derive(Clone, Copy)]
pub struct Format {
    /// Whether the client accepts `application/graphql-response+json`. A faulty document then gets status 400, not 200.
    strict: bool,
    gzip: bool,
}

/// The weight that a header like Accept gives to `name`, or 0.
fn weight(header: Option<&str>, name: &str) -> f32 {
    let mut choices = header.unwrap_or_default().split(',').map(|choice| choice.split(';').map(str::trim));
    let chosen = choices.find_map(|mut parts| parts.next()?.eq_ignore_ascii_case(name).then_some(parts));
    chosen.map_or(0.0, |mut parts| parts.find_map(|part| part.strip_prefix("q=")?.parse().ok()).unwrap_or(1.0))
}

impl Format {
    pub fn of(request: &Request) -> Self {
        // `Request::header` would parse each name again.
        let text = |name| request.headers().get(name)?.to_str().ok();
        let accept = text(header::ACCEPT);
        let strict = weight(accept, GRAPHQL_RESPONSE);
        Self {
            strict: strict > 0.0 && strict >= weight(accept, "application/json"),
            gzip: weight(text(header::ACCEPT_ENCODING), "gzip") > 0.0,
        }
    }

    pub fn answer(self, answer: &impl Serialize) -> Response {
        self.respond(json(answer))
    }

    /// Responds with an answer that a CDN may give to everybody without a token, or with 304 if the client has it
    /// already.
    pub fn shared_answer(self, body: Body, max_age_seconds: u32, request: &Request) -> Response {
        // The ETag is weak, since it is the same whether the answer is compressed or not.
        let tag = format!("\"{}\"", base16ct::lower::encode_string(&Sha256::digest(&body.json)[..16]));
        let is_known = request.header(header::IF_NONE_MATCH).is_some_and(|known| known.contains(&tag) || known == "*");
        let mut response = if is_known { StatusCode::NOT_MODIFIED.into() } else { self.respond(body) };
        response.headers_mut().insert(header::VARY, HeaderValue::from_static("authorization, accept, accept-encoding"));
        response
            .with_header(header::CACHE_CONTROL, format!("public, max-age=0, s-maxage={max_age_seconds}"))
            .with_header(header::ETAG, format!("W/{tag}"))
            .into_response()
    }

    pub fn respond(self, Body { json, compressed }: Body) -> Response {
        let media_type = if self.strict {
            "application/graphql-response+json; charset=utf-8"
        } else {
            "application/json; charset=utf-8"
        };
        let mut response = Response::default();
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
        let is_large = json.len() >= COMPRESS_FROM_BYTES;
        if is_large {
            response.headers_mut().insert(header::VARY, HeaderValue::from_static("accept-encoding"));
        }
        if is_large && self.gzip {
            response.headers_mut().insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
            response.set_body(compressed.unwrap_or_default().get_or_init(|| compress(&json)).clone());
        } else {
            response.set_body(json);
        }
        response
    }

    pub fn refusal(self, error: RequestError) -> Response {
        let status = match error.cause() {
            Some(ApiError::Unauthenticated(_)) => StatusCode::UNAUTHORIZED,
            Some(ApiError::Malformed(status, _)) => StatusCode::from_u16(*status).unwrap_or(StatusCode::BAD_REQUEST),
            Some(ApiError::RateLimited(_)) => StatusCode::TOO_MANY_REQUESTS,
            Some(ApiError::Domain(_)) => StatusCode::SERVICE_UNAVAILABLE,
            Some(ApiError::PersistedQueryNotFound) => StatusCode::OK,
            _ if self.strict => StatusCode::BAD_REQUEST,
            _ => StatusCode::OK,
        };
        let advice = match (status, error.cause().and_then(ApiError::retry_after)) {
            (_, Some(wait)) => Some((header::RETRY_AFTER, HeaderValue::from(wait.as_millis().div_ceil(1000) as u64))),
            (StatusCode::UNAUTHORIZED, _) => Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            (StatusCode::METHOD_NOT_ALLOWED, _) => Some((header::ALLOW, HeaderValue::from_static("GET, POST"))),
            _ => None,
        };
        let mut response = self.answer(&Answer::from(error));
        response.set_status(status);
        response.headers_mut().extend(advice);
        response
    }
}

/// A refusal for a route that is not GraphQL, on which it must never have the status 200.
pub fn plain_refusal(error: ApiError) -> Response {
    let is_forbidden = matches!(error, ApiError::Forbidden(_));
    let mut response = Format { strict: true, gzip: false }.refusal(error.into());
    if is_forbidden {
        response.set_status(StatusCode::FORBIDDEN);
    }
    response
}

pub fn json(answer: &impl Serialize) -> Body {
    let mut body = Vec::with_capacity(256);
    // It fails only for a map whose keys are not text, and an answer has none.
    serde_json::to_writer(&mut body, answer).ok();
    body.into()
}

fn compress(json: &[u8]) -> Bytes {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    // Writing to memory does not fail.
    encoder.write_all(json).and_then(|()| encoder.finish()).unwrap_or_default().into()
}
