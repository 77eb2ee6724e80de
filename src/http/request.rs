//! Reads GraphQL parameters from an HTTP request.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited, combinators::BoxBody};
use poem::{Request, http::header};
use serde::Deserialize;

use crate::{
    config::Settings,
    graphql::{ApiError, Params},
};

pub enum Payload {
    Single(Params),
    Batch(Vec<Params>),
}

fn malformed(what: &str, error: impl std::fmt::Display) -> ApiError {
    ApiError::Malformed(400, format!("{what} cannot be read: {:.200}", error.to_string()))
}

pub fn from_query_string(query_string: &str) -> Result<Payload, ApiError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Texts {
        query: Option<String>,
        operation_name: Option<String>,
        variables: Option<String>,
        extensions: Option<String>,
    }

    fn json<T: Default + for<'a> Deserialize<'a>>(name: &str, text: Option<String>) -> Result<T, ApiError> {
        let text = text.filter(|text| !text.is_empty());
        text.map_or_else(
            || Ok(T::default()),
            |text| serde_json::from_str(&text).map_err(|error| malformed(name, error)),
        )
    }

    let texts: Texts = serde_urlencoded::from_str(query_string).map_err(|error| malformed("The URL", error))?;
    Ok(Payload::Single(Params {
        query: texts.query,
        operation_name: texts.operation_name,
        variables: json("`variables`", texts.variables)?,
        extensions: json("`extensions`", texts.extensions)?,
    }))
}

pub fn from_json(body: &[u8], max_batch: usize) -> Result<Payload, ApiError> {
    let unreadable = |error| malformed("The body", error);
    if !body.trim_ascii_start().starts_with(b"[") {
        return serde_json::from_slice(body).map(Payload::Single).map_err(unreadable);
    }
    let count = serde_json::from_slice::<Vec<serde::de::IgnoredAny>>(body).map_err(unreadable)?.len();
    if !(1..=max_batch).contains(&count) {
        return Err(ApiError::Malformed(
            400,
            format!("A batch must hold from 1 to {max_batch} operations (max_batch)."),
        ));
    }
    serde_json::from_slice(body).map(Payload::Batch).map_err(unreadable)
}

/// Reads the body, within its limits of size and time. It accepts only JSON, which a form on another site cannot send.
pub async fn read_body(request: &mut Request, settings: &Settings) -> Result<Bytes, ApiError> {
    let media_type = request.content_type().and_then(|text| text.split(';').next());
    if !media_type.is_some_and(|name| name.trim().eq_ignore_ascii_case("application/json")) {
        return Err(ApiError::Malformed(415, "Send the body as application/json.".into()));
    }
    let most = settings.max_body_bytes;
    let too_large = || ApiError::Malformed(413, format!("The body is larger than {most} bytes (max_body_bytes)."));
    let length = request.headers().get(header::CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse::<usize>().ok());
    if length.is_some_and(|length| length > most) {
        return Err(too_large());
    }
    let body = Limited::new(BoxBody::from(request.take_body()), most).collect();
    match tokio::time::timeout(Duration::from_secs(settings.body_timeout_seconds), body).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(error)) => Err(malformed("The body", error)),
        Err(_) => Err(ApiError::Malformed(408, "The body took too long to arrive (body_timeout_seconds).".into())),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_body_is_read_or_gets_400(body in r#"([\[\]{}:,1]|null|"query"|"variables"|"extensions"|"é")*|.*"#) {
            prop_assert!(matches!(from_json(body.as_bytes(), 2), Ok(_) | Err(ApiError::Malformed(400, _))));
        }

        #[test]
        fn any_url_is_read_or_gets_400(url in "(query|variables|extensions|[=&%{}+]|%ff|%7B|é)*|.*") {
            prop_assert!(matches!(from_query_string(&url), Ok(_) | Err(ApiError::Malformed(400, _))));
        }
    }
}
