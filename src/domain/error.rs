//! The error type of the domain and the services, and the user errors that the API returns.

use std::{fmt::Display, sync::Arc, time::Duration};

use super::reason::Reason;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. It is `Clone`, because one failed batch answers many callers.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Something that the operation needs is away or busy. The operation is worth repeating, though the first attempt
    /// may have taken effect. Users are told only `part`, and never `cause`.
    #[error("{part} is unavailable: {cause}")]
    Unavailable { part: &'static str, cause: Arc<str> },
    #[error("{0}")]
    Internal(Arc<str>),
    /// The caller lacks a right. This is for rights that depend on stored data, and so can be judged only under a lock.
    #[error("{0}")]
    Forbidden(&'static str),
    #[error("refused: {}", .0.iter().map(|user_error| &*user_error.message).collect::<Vec<_>>().join(" "))]
    User(Vec<UserError>),
}

impl Error {
    pub fn unavailable(part: &'static str, cause: impl Display) -> Self {
        let cause = cause.to_string().into();
        Self::Unavailable { part, cause }
    }

    pub fn internal(cause: impl Display) -> Self {
        Self::Internal(cause.to_string().into())
    }

    pub fn is_unavailable(&self) -> bool {
        matches!(self, Self::Unavailable { .. })
    }
}

/// Input that a person can correct.
#[derive(Clone, Debug, PartialEq)]
pub struct UserError {
    pub code: UserErrorCode,
    pub reason: Reason,
    /// The dotted path to the argument at fault.
    pub field: String,
    pub message: String,
    /// The id of the order or the voucher that stands in the way.
    pub subject: Option<i64>,
    /// The lower bound, if a number, a text's length or a list's length was out of range.
    pub least: Option<i64>,
    /// The upper bound, in the same cases.
    pub most: Option<i64>,
}

/// The broad kind of a user error. Its `Reason` gives the exact cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UserErrorCode {
    Invalid,
    NotFound,
    Conflict,
    WrongState,
    TooLate,
}

impl UserErrorCode {
    pub fn at(self, field: impl Into<String>, reason: Reason, message: impl Into<String>) -> UserError {
        let (field, message) = (field.into(), message.into());
        UserError { code: self, reason, field, message, subject: None, least: None, most: None }
    }
}

impl UserError {
    pub fn about(self, subject: i64) -> Self {
        Self { subject: Some(subject), ..self }
    }

    /// The error for a thing that does not exist. `reason` must be a `NoSuch…`, since the message is made from its
    /// name.
    pub fn missing(reason: Reason, field: &str) -> Self {
        let words = <&str>::from(reason).to_lowercase().replace('_', " ");
        UserErrorCode::NotFound.at(field, reason, format!("There is {words}."))
    }
}

impl From<UserError> for Error {
    fn from(user_error: UserError) -> Self {
        Self::User(vec![user_error])
    }
}

/// Waits for `work`, and calls `part` unavailable if it takes longer than `limit`.
pub async fn within<T>(limit: Duration, part: &'static str, work: impl Future<Output = Result<T>>) -> Result<T> {
    let late = |_| Error::unavailable(part, format_args!("no answer within {limit:?}"));
    tokio::time::timeout(limit, work).await.map_err(late)?
}
