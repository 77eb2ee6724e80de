//! The id that a client or a proxy has given a request.

use std::sync::Arc;

use poem::http::{HeaderMap, HeaderName};

pub const HEADER: HeaderName = HeaderName::from_static("x-request-id");
const TRACE_PARENT: HeaderName = HeaderName::from_static("traceparent");
const LONGEST: usize = 128;

/// The request's `X-Request-Id`, or else the trace id of `traceparent`. The id is logged unescaped, so one that is too
/// long or has unusual characters is ignored.
pub fn of(headers: &HeaderMap) -> Option<Arc<str>> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:/+=@".contains(&byte);
    let own = headers.get(HEADER).and_then(|value| value.to_str().ok());
    let own = own.filter(|id| (1..=LONGEST).contains(&id.len()) && id.bytes().all(is_plain));
    let is_trace_id = |id: &&str| id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    own.or_else(|| headers.get(TRACE_PARENT)?.to_str().ok()?.split('-').nth(1).filter(is_trace_id)).map(Arc::from)
}
