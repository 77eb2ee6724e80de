//! CORS: lets pages on the origins in `cors_origins` call /graphql and /orders.csv.
//!
//! poem's middleware is not used, since it answers 403 to every other origin, our own console's included.

use poem::{
    Request, Response,
    http::{HeaderValue, StatusCode, header},
};

pub fn preflight(request: &Request) -> Response {
    let response = Response::builder()
        .status(StatusCode::NO_CONTENT)
        .header(header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST")
        .header(header::ACCESS_CONTROL_MAX_AGE, "7200");
    match request.headers().get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        Some(asked) => response.header(header::ACCESS_CONTROL_ALLOW_HEADERS, asked).finish(),
        None => response.finish(),
    }
}

pub fn grant(response: &mut Response, request: &Request, origins: &[String]) {
    if origins.is_empty() {
        return;
    }
    let headers = response.headers_mut();
    let allowed = if origins.iter().any(|listed| listed == "*") {
        // Sent even if the request has no Origin, since a CDN may give the same answer to a page.
        Some(HeaderValue::from_static("*"))
    } else {
        // Keep Vary in one header line, since nginx reads only the last.
        let both = headers.get(header::VARY).map(|others| [others.as_bytes(), b", origin"].concat());
        let both = both.and_then(|both| HeaderValue::try_from(both).ok());
        headers.insert(header::VARY, both.unwrap_or(HeaderValue::from_static("origin")));
        request.headers().get(header::ORIGIN).filter(|origin| origins.iter().any(|listed| listed == *origin)).cloned()
    };
    if let Some(origin) = allowed {
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("retry-after, x-request-id"));
    }
}
