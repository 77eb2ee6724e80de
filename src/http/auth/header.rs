//! A token's header. It is read before the signature is checked, to find the key that checks it.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::{Map, Value};

#[derive(Clone)]
pub struct Header(Map<String, Value>);

impl Header {
    pub fn of(token: &str) -> Option<Self> {
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(token.split('.').next()?).ok()?).ok().map(Self)
    }

    pub fn algorithm(&self) -> &str {
        self.0.get("alg").and_then(Value::as_str).unwrap_or_default()
    }

    pub fn key_id(&self) -> Option<String> {
        self.0.get("kid")?.as_str().map(Into::into)
    }

    /// The header with `alg` replaced by `name`, in base64 as a token carries it.
    pub fn with_algorithm(mut self, name: &str) -> String {
        self.0.insert("alg".into(), name.into());
        BASE64_URL_SAFE_NO_PAD.encode(Value::Object(self.0).to_string())
    }
}
