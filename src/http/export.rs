//! /orders.csv, which streams the orders that match a filter as CSV.

use std::sync::Arc;

use futures_util::StreamExt;
use poem::{
    Body, Endpoint, Request, Response,
    http::{Method, Version, header},
};
use tokio::sync::Semaphore;

use super::{cors, guard::Guard, rate_limit::Rate, reply::plain_refusal};
use crate::{
    domain::{error::Error, zone::Zone},
    graphql::{ApiError, ExportQuery, NO_TOKEN},
    services::orders::Orders,
};

/// The most exports that a process runs at once. Each takes a connection to MySQL, and up to a core.
const MOST_AT_ONCE: usize = 2;

pub struct ExportEndpoint {
    guard: Arc<Guard>,
    orders: Arc<Orders>,
    places: Arc<Semaphore>,
}

impl Endpoint for ExportEndpoint {
    type Output = Response;

    async fn call(&self, request: Request) -> poem::Result<Response> {
        let mut response = match request.method() == Method::OPTIONS {
            true => cors::preflight(&request),
            false => self.run(&request).await.unwrap_or_else(plain_refusal),
        };
        cors::grant(&mut response, &request, &self.guard.settings.cors_origins);
        Ok(response)
    }
}

/// The query string for the log, with `buyerId` hidden, since an erasure cannot reach the log.
fn without_buyer(query: &str) -> String {
    let pairs = url::form_urlencoded::parse(query.as_bytes());
    let hidden = pairs.map(|(name, value)| format!("{name}={}", if name == "buyerId" { "hidden" } else { &value }));
    Vec::from_iter(hidden).join("&")
}

impl ExportEndpoint {
    pub fn new(guard: Arc<Guard>, orders: Arc<Orders>) -> Self {
        Self { guard, orders, places: Arc::new(Semaphore::new(MOST_AT_ONCE)) }
    }

    async fn run(&self, request: &Request) -> Result<Response, ApiError> {
        let address = self.guard.address(request);
        let caller = self.guard.identify(request, address).await?;
        self.guard.meter(caller.as_ref(), address).operation(Rate::Other)?;
        let caller = caller.ok_or(NO_TOKEN)?;
        let query = request.uri().query().unwrap_or_default();
        let ExportQuery { filter, time_zone } = ExportQuery::parse(query)?;
        let filter = filter.for_caller(&caller)?;
        if request.method() != Method::GET {
            return Err(ApiError::Malformed(405, "Use GET.".into()));
        }
        // HTTP/1.0 has no chunked encoding, without which a client cannot tell that an export was cut short.
        if request.version() < Version::HTTP_11 {
            return Err(ApiError::Malformed(
                505,
                "An export needs HTTP/1.1. In nginx, set `proxy_http_version 1.1`.".into(),
            ));
        }
        let place = self.places.clone().try_acquire_owned();
        let place = place.map_err(|_| Error::unavailable("The export", "too many are under way"))?;

        tracing::info!(who = caller.buyer.as_str(), filter = format!("{:.600}", without_buyer(query)), "export");
        let chunks = self.orders.clone().export(&filter, time_zone.unwrap_or(Zone::UTC)).await?.map(move |chunk| {
            let _held_until_the_end = &place;
            chunk.inspect_err(|error| tracing::warn!(%error, "an export was cut short")).map_err(std::io::Error::other)
        });
        Ok(Response::builder()
            .content_type("text/csv; charset=utf-8")
            .header(header::CONTENT_DISPOSITION, "attachment; filename=\"orders.csv\"")
            .header(header::CACHE_CONTROL, "no-store")
            .body(Body::from_bytes_stream(chunks)))
    }
}
