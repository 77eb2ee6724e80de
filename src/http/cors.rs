//! Lets pages on the listed origins call /graphql and /orders.csv.
//!
//! poem's middleware answers 403 to every other origin, our own console's included.

use poem::{
    Request, Response,
    http::{HeaderValue, StatusCode, header},
};

/// The request's origin, if it is listed.
fn allowed_origin(request: &Request, origins: &[String]) -> Option<HeaderValue> {
    let origin = request.headers().get(header::ORIGIN)?;
    origins.iter().any(|listed| listed == "*" || listed == origin).then(|| origin.clone())
}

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
    headers.append(header::VARY, HeaderValue::from_static("origin"));
    if let Some(origin) = allowed_origin(request, origins) {
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("retry-after"));
    }
}
