//! A test opens a `Site`, serves it, plays its story through the API, and checks the promises.

pub mod client;
pub mod line;
pub mod proxy;
pub mod receiver;
pub mod redis;
mod rewind;
pub mod server;
pub mod site;
pub mod socket;

use std::{
    collections::BTreeSet,
    process::Output,
    time::{Duration, Instant},
};

use chrono::{SecondsFormat, TimeDelta, Utc};
pub use serde_json::{Value, json};

pub use self::{client::Client, proxy::Proxy, server::Server, site::Site};

pub const BINARY: &str = env!("CARGO_BIN_EXE_flashgate");
pub const SECRET: &str = "a-secret-for-tests-only-0123456789abcdef";
/// How long a condition may take on a busy machine before the test fails.
pub const PATIENCE: Duration = Duration::from_secs(40);

/// Runs the listed tests once for each choice, in a module named after it. It is for the one suite that every queue, cache or
/// mode must pass.
macro_rules! conformance {
    ($($module:ident = $choice:literal),* => $tests:tt) => { $(mod $module { instances!($choice $tests); })* };
}

/// The same for stories. `scripts/test` plays them on the first choice, which is the default. The others are in modules named
/// `rerun`, which only `scripts/test --all` runs.
macro_rules! suite {
    ($default:ident = $first:literal, $($module:ident = $choice:literal),* => $tests:tt) => {
        conformance!($default = $first => $tests);
        $(mod $module { use super::*; mod rerun { instances!($choice $tests); } })*
    };
}

macro_rules! instances {
    ($choice:literal [$($test:ident),* $(,)?]) => {
        $(#[tokio::test]
        async fn $test() {
            super::$test($choice).await;
        })*
    };
}

/// Polls until `check` holds.
pub async fn until(what: &str, check: impl AsyncFnMut() -> bool) {
    within(PATIENCE, what, check).await;
}

/// For the conditions whose deadline is itself a promise.
pub async fn within(limit: Duration, what: &str, mut check: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + limit;
    while !check().await {
        assert!(Instant::now() < deadline, "not within {limit:?}: {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

/// A size that scripts/drill raises.
pub fn knob(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{variable} is no number")))
}

pub fn in_seconds(seconds: i64) -> String {
    (Utc::now() + TimeDelta::seconds(seconds)).to_rfc3339_opts(SecondsFormat::Millis, true)
}

/// An HS256 token with these claims, valid for an hour unless they say otherwise.
pub fn sign(claims: Value) -> String {
    let claims = merged(json!({ "exp": Utc::now().timestamp() + 3600 }), claims);
    let key = jsonwebtoken::EncodingKey::from_secret(SECRET.as_bytes()).unwrap();
    jsonwebtoken::encode(&jsonwebtoken::Header::default(), &claims, &key).unwrap()
}

/// `base` with the fields of `changes` on top.
pub fn merged(mut base: Value, changes: Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

/// The schema's mutations that are not among these, for the tests that must play them all.
pub fn mutations_but(played: &BTreeSet<String>) -> Vec<String> {
    let schema = apollo_compiler::Schema::parse(include_str!("../../../schema.graphql"), "schema.graphql").unwrap();
    let all = schema.get_object("Mutation").unwrap().fields.keys().map(ToString::to_string);
    all.filter(|name| !played.contains(name)).collect()
}

/// A field under the names a0, a1 and so on.
pub fn aliases(count: usize, field: &str) -> String {
    (0..count).map(|alias| format!("a{alias}: {field} ")).collect()
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("not a string: {value}")).into()
}

/// The first top-level error's code.
pub fn code(reply: &Value) -> &str {
    reply["errors"][0]["extensions"]["code"].as_str().unwrap_or("none")
}

/// A payload's user errors, as `CODE path.to.field`.
pub fn user_errors(payload: &Value) -> Vec<String> {
    let path = |error: &Value| error["field"].as_array().unwrap().iter().map(text).collect::<Vec<_>>().join(".");
    payload["userErrors"]
        .as_array()
        .unwrap()
        .iter()
        .map(|error| format!("{} {}", text(&error["code"]), path(error)))
        .collect()
}

/// What a command that succeeded has printed.
pub fn stdout(output: &Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout.clone()).unwrap()
}

/// What a command that could not do its work has said.
pub fn complaint(output: &Output) -> String {
    assert_eq!(output.status.code(), Some(2));
    String::from_utf8(output.stderr.clone()).unwrap()
}
