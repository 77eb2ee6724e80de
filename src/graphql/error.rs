//! The errors that users see, and the one function that gives each its code.

use std::time::Duration;

use async_graphql::ServerError;

use crate::{
    domain::{self, ids::random_token, rights::Right},
    telemetry,
};

const RETRY_UNAVAILABLE_AFTER: Duration = Duration::from_millis(500);

pub type Result<T, E = ApiError> = std::result::Result<T, E>;

/// What a nullable field resolves to. With `Result<Option<T>>`, async-graphql would answer an error
/// by making the field's parent null, and not the field.
pub type Nullable<T> = Option<Result<T>>;

pub async fn nullable<T>(resolve: impl Future<Output = Result<Option<T>>>) -> Nullable<T> {
    resolve.await.transpose()
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum ApiError {
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("There is no such {0}.")]
    NotFound(&'static str),
    #[error("{0}")]
    BadRequest(String),
    /// A request that is wrong before any GraphQL is read, with the HTTP status to answer it with.
    #[error("{1}")]
    Malformed(u16, String),
    #[error("Too many requests. Try again in {} ms.", .0.as_millis() + 1)]
    RateLimited(Duration),
    /// The hash of a persisted query is unknown. Clients match on this exact message, and then send the query's text.
    #[error("PersistedQueryNotFound")]
    PersistedQueryNotFound,
    #[error(transparent)]
    Domain(#[from] domain::error::Error),
}

impl From<Right> for ApiError {
    fn from(lacking: Right) -> Self {
        Self::Forbidden(lacking.needs())
    }
}

impl ApiError {
    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Self::RateLimited(wait) => Some(*wait + Duration::from_millis(1)),
            Self::Domain(error) if error.is_unavailable() => Some(RETRY_UNAVAILABLE_AFTER),
            _ => None,
        }
    }
}

/// Why a request did not run: a "request error", in the words of the GraphQL specification.
pub struct RequestError(pub Vec<ServerError>);

impl From<ApiError> for ServerError {
    fn from(error: ApiError) -> Self {
        let async_graphql::Error { message, source, .. } = error.into();
        Self { source, ..Self::new(message, None) }
    }
}

impl From<ApiError> for RequestError {
    fn from(error: ApiError) -> Self {
        Self(vec![error.into()])
    }
}

impl From<ServerError> for RequestError {
    fn from(error: ServerError) -> Self {
        Self(vec![error])
    }
}

impl RequestError {
    /// The `ApiError` behind the first error. `None` when the GraphQL document is at fault.
    pub fn cause(&self) -> Option<&ApiError> {
        self.0.first()?.source()
    }

    pub fn into_errors(mut self) -> Vec<ServerError> {
        present(&mut self.0);
        self.0
    }
}

/// Gives every error its code, and moves what users must not see into the log.
pub fn present(errors: &mut [ServerError]) {
    use domain::error::Error::{Forbidden, Internal, Unavailable, User};

    let mut logged_as = None;
    for error in errors {
        let mut request_id = telemetry::request_id();
        let cause = error.source::<ApiError>().cloned();
        let extensions = error.extensions.get_or_insert_default();
        let code = match &cause {
            // An error without a cause comes from a GraphQL library, and is about the document or its arguments.
            None | Some(ApiError::BadRequest(_) | ApiError::Malformed(..) | ApiError::Domain(User(_))) => "BAD_REQUEST",
            Some(ApiError::Unauthenticated(_)) => "UNAUTHENTICATED",
            Some(ApiError::Forbidden(_) | ApiError::Domain(Forbidden(_))) => "FORBIDDEN",
            Some(ApiError::NotFound(_)) => "NOT_FOUND",
            Some(ApiError::RateLimited(_)) => "RATE_LIMITED",
            Some(ApiError::PersistedQueryNotFound) => "PERSISTED_QUERY_NOT_FOUND",
            Some(ApiError::Domain(outage @ Unavailable { part, .. })) => {
                telemetry::warn_sparingly("a request", outage);
                error.message = format!("{part} is unavailable for now. Try again.");
                "UNAVAILABLE"
            }
            Some(ApiError::Domain(Internal(details))) => {
                let log = || {
                    // The log adds a request's own id by itself. Where there is none, an id is made up for the error.
                    let made_up = request_id.is_none().then(random_token);
                    tracing::error!(request_id = made_up, error = &**details, "internal error");
                    request_id.clone().or(made_up.map(Into::into))
                };
                request_id = logged_as.get_or_insert_with(log).clone();
                error.message = "Something went wrong on our side.".into();
                "INTERNAL"
            }
        };
        extensions.set("code", code);
        if let Some(id) = request_id {
            extensions.set("requestId", &*id);
        }
        if let Some(wait) = cause.and_then(|cause| cause.retry_after()) {
            extensions.set("retryAfterMs", wait.as_millis() as u64);
        }
        metrics::counter!("flashgate_errors_total", "code" => code).increment(1);
    }
}
