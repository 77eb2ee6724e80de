//! Tokens: who signed one, and whom it names.

use std::time::Duration;

use anyhow::ensure;
use chrono::{DateTime, Utc};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
use serde_json::{Map, Value, json};

use super::jwks::Jwks;
use crate::{
    config::{Settings, required},
    domain::{caller::Caller, ids::BuyerId},
    graphql::ApiError,
};

/// How far an issuer's clock may run ahead of ours.
const NOT_BEFORE_LEEWAY_SECONDS: u64 = 30;
const INVALID: ApiError = ApiError::Unauthenticated("The token is not valid.");
const OTHER_AUDIENCE: ApiError = ApiError::Unauthenticated("The token is for another audience.");
const LACKS_CLAIM: ApiError = ApiError::Unauthenticated("The token lacks a required claim: exp, iss or aud.");

type Claims = Map<String, Value>;

/// A key with the one algorithm that it is for, so that no token chooses how it is checked.
pub struct Key {
    key: DecodingKey,
    rules: Validation,
}

#[derive(Clone)]
pub struct Expected {
    issuer: Option<String>,
    audience: Option<String>,
}

impl Expected {
    pub fn key(&self, key: DecodingKey, algorithm: Algorithm) -> Key {
        let mut rules = Validation::new(algorithm);
        rules.validate_nbf = true;
        // The second takes the leeway back from `exp`.
        (rules.leeway, rules.reject_tokens_expiring_in_less_than) =
            (NOT_BEFORE_LEEWAY_SECONDS, NOT_BEFORE_LEEWAY_SECONDS);
        rules.validate_aud = self.audience.is_some();
        if let Some(issuer) = &self.issuer {
            rules.set_issuer(&[issuer]);
            rules.required_spec_claims.insert("iss".into());
        }
        rules.aud = self.audience.as_deref().map(|setting| audiences(setting).map(Into::into).collect());
        Key { key, rules }
    }
}

/// The items of `jwt_audience`, and last the whole of it, since one audience may hold a comma.
fn audiences(setting: &str) -> impl Iterator<Item = &str> {
    setting.split(',').map(str::trim).filter(|item| !item.is_empty()).chain([setting])
}

impl Key {
    fn verify(&self, token: &str) -> Result<Claims, ApiError> {
        let token = jsonwebtoken::decode(token, &self.key, &self.rules).map_err(|error| match error.kind() {
            ErrorKind::ExpiredSignature => ApiError::Unauthenticated("The token has expired."),
            ErrorKind::ImmatureSignature => ApiError::Unauthenticated("The token is not valid yet."),
            ErrorKind::InvalidIssuer => ApiError::Unauthenticated("The token is from another issuer."),
            ErrorKind::InvalidAudience => OTHER_AUDIENCE,
            ErrorKind::MissingRequiredClaim(_) => LACKS_CLAIM,
            _ => INVALID,
        })?;
        let claims: Claims = token.claims;
        // Cognito's access tokens have no `aud`, and name the application in `client_id`.
        if let Some(audiences) = &self.rules.aud
            && claims.get("aud").is_none_or(Value::is_null)
            && !audiences.contains(claims.get("client_id").and_then(Value::as_str).ok_or(LACKS_CLAIM)?)
        {
            return Err(OTHER_AUDIENCE);
        }
        Ok(claims)
    }
}

pub struct Auth {
    secret: Option<Key>,
    jwks: Option<Jwks>,
    roles_claim: String,
}

impl Auth {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let expected = Expected { issuer: settings.jwt_issuer.clone(), audience: settings.jwt_audience.clone() };
        let secret =
            settings.jwt_secret.as_ref().map(|secret| DecodingKey::from_secret(secret.0.as_bytes())).transpose()?;
        let refresh = Duration::from_secs(settings.jwks_refresh_seconds);
        Ok(Self {
            secret: secret.map(|key| expected.key(key, Algorithm::HS256)),
            jwks: settings.jwks_url.as_ref().map(|url| Jwks::start(&url.0, expected, refresh)).transpose()?,
            roles_claim: settings.jwt_roles_claim.clone(),
        })
    }

    /// Reads the value of an `Authorization` header.
    pub async fn authenticate(&self, authorization: &[u8]) -> Result<Caller, ApiError> {
        let token = str::from_utf8(authorization).ok().and_then(|text| text.split_once(' '));
        let token = token.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let token = token.ok_or(ApiError::Unauthenticated("Write the token as `Bearer <token>`."))?.1.trim();

        let header = self.jwks.as_ref().map(|_| jsonwebtoken::decode_header(token).map_err(|_| INVALID)).transpose()?;
        let claims = match self.jwks.as_ref().zip(header).filter(|(_, header)| header.alg != Algorithm::HS256) {
            Some((jwks, header)) => Box::pin(jwks.key(header.kid)).await?.ok_or(INVALID)?.verify(token)?,
            None => self.secret.as_ref().ok_or(INVALID)?.verify(token)?,
        };
        self.caller(&claims)
            .ok_or(ApiError::Unauthenticated("The token's `sub` must be an integer, or text of 1 to 255 bytes."))
    }

    fn caller(&self, claims: &Claims) -> Option<Caller> {
        let buyer = match claims.get("sub")? {
            Value::String(text) => BuyerId::new(text)?,
            // A float may have been rounded, and would then name somebody else.
            Value::Number(number) if !number.is_f64() => BuyerId::new(&number.to_string())?,
            _ => return None,
        };
        let expires_at =
            DateTime::from_timestamp(claims.get("exp")?.as_f64()? as i64, 0).unwrap_or(DateTime::<Utc>::MAX_UTC);
        Some(match self.roles(claims) {
            Some(Value::Array(roles)) => Caller::new(buyer, roles.iter().filter_map(Value::as_str), expires_at),
            other => {
                Caller::new(buyer, other.and_then(Value::as_str).unwrap_or_default().split_whitespace(), expires_at)
            }
        })
    }

    /// The claim of that very name, which may be a URL, or else the one at that dotted path.
    fn roles<'a>(&self, claims: &'a Claims) -> Option<&'a Value> {
        claims.get(&self.roles_claim).or_else(|| {
            let (first, rest) = self.roles_claim.split_once('.')?;
            rest.split('.').try_fold(claims.get(first)?, |value, name| value.get(name))
        })
    }
}

/// Makes tokens that a server with the same settings accepts.
pub struct Signer {
    key: EncodingKey,
    common_claims: Claims,
    roles_claim: String,
}

impl Signer {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let audience = settings.jwt_audience.as_deref().and_then(|setting| audiences(setting).next());
        let claims = [("iss", settings.jwt_issuer.as_deref()), ("aud", audience)];
        Ok(Self {
            key: EncodingKey::from_secret(required("jwt_secret", &settings.jwt_secret)?.as_bytes())?,
            common_claims: claims.into_iter().filter_map(|(name, value)| Some((name.into(), json!(value?)))).collect(),
            roles_claim: settings.jwt_roles_claim.clone(),
        })
    }

    pub fn sign(&self, buyer: &str, roles: &[String], life: Duration) -> anyhow::Result<String> {
        ensure!(BuyerId::new(buyer).is_some(), "a buyer id must be 1 to 255 bytes long");
        let mut claims = self.common_claims.clone();
        claims.insert("sub".into(), buyer.into());
        claims.insert("exp".into(), (Utc::now() + life).timestamp().into());
        if !roles.is_empty() {
            claims.insert(self.roles_claim.clone(), roles.into());
        }
        Ok(jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &self.key)?)
    }
}
