//! Tokens: who signed one, and whom it names.

pub mod jwks;

use std::time::Duration;

use anyhow::ensure;
use chrono::{DateTime, Utc};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Header, Validation, errors::ErrorKind};
use serde_json::{Map, Value, json};

use self::jwks::Jwks;
use crate::{
    config::{Settings, required},
    domain::{caller::Caller, ids::BuyerId},
    graphql::ApiError,
};

/// How far an issuer's clock may run ahead of ours.
const NOT_BEFORE_LEEWAY_SECONDS: u64 = 30;
/// In seconds this is the year 33658, and in milliseconds 2001.
const NOT_SECONDS: f64 = 1e12;
/// Libraries pick one of these by the length of the secret.
const WITH_SECRET: [Algorithm; 3] = [Algorithm::HS256, Algorithm::HS384, Algorithm::HS512];
const INVALID: ApiError = ApiError::Unauthenticated("The token is not valid.");
const OTHER_AUDIENCE: ApiError = ApiError::Unauthenticated("The token is for another audience.");
const LACKS_CLAIM: ApiError = ApiError::Unauthenticated("The token lacks a required claim: exp, iss or aud.");
const NO_SUBJECT: ApiError = ApiError::Unauthenticated(
    "The token's `sub`, or the claim that jwt_subject_claim names, must be an integer, or text of 1 to 255 bytes.",
);

type Claims = Map<String, Value>;

/// A key with the algorithms that it is for, so that no token chooses how it is checked.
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
    pub fn key(&self, key: DecodingKey, algorithms: &[Algorithm]) -> Key {
        let mut rules = Validation::new(Algorithm::HS256);
        rules.algorithms = algorithms.into();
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
        // Without `aud`, Cognito names the application in `client_id`, and Clerk and Keycloak in `azp`.
        if let Some(audiences) = &self.rules.aud
            && claims.get("aud").is_none_or(Value::is_null)
        {
            let application = ["client_id", "azp"].iter().find_map(|name| claims.get(*name)?.as_str());
            if !audiences.contains(application.ok_or(LACKS_CLAIM)?) {
                return Err(OTHER_AUDIENCE);
            }
        }
        Ok(claims)
    }
}

pub struct Auth {
    secret: Option<Key>,
    jwks: Option<Jwks>,
    subject_claim: String,
    roles_claim: String,
}

impl Auth {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let expected = Expected { issuer: settings.jwt_issuer.clone(), audience: settings.jwt_audience.clone() };
        let secret =
            settings.jwt_secret.as_ref().map(|secret| DecodingKey::from_secret(secret.0.as_bytes())).transpose()?;
        let refresh = Duration::from_secs(settings.jwks_refresh_seconds);
        Ok(Self {
            secret: secret.map(|key| expected.key(key, &WITH_SECRET)),
            jwks: settings.jwks_url.as_ref().map(|url| Jwks::start(&url.0, expected, refresh)).transpose()?,
            subject_claim: settings.jwt_subject_claim.clone(),
            roles_claim: settings.jwt_roles_claim.clone(),
        })
    }

    /// Reads the value of an `Authorization` header.
    pub async fn authenticate(&self, authorization: &[u8]) -> Result<Caller, ApiError> {
        let token = str::from_utf8(authorization).ok().and_then(|text| text.split_once(' '));
        let token = token.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let token = token.ok_or(ApiError::Unauthenticated("Write the token as `Bearer <token>`."))?.1.trim();

        let header = self.jwks.as_ref().map(|_| jsonwebtoken::decode_header(token).map_err(|_| INVALID)).transpose()?;
        let claims = match self.jwks.as_ref().zip(header).filter(|(_, header)| !WITH_SECRET.contains(&header.alg)) {
            Some((jwks, header)) => Box::pin(jwks.key(header.kid)).await?.ok_or(INVALID)?.verify(token)?,
            None => self.secret.as_ref().ok_or(INVALID)?.verify(token)?,
        };
        self.caller(&claims)
    }

    fn caller(&self, claims: &Claims) -> Result<Caller, ApiError> {
        let buyer = match claim(claims, &self.subject_claim) {
            Some(Value::String(text)) => BuyerId::new(text),
            // A float may have been rounded, and would then name somebody else.
            Some(Value::Number(number)) if !number.is_f64() => BuyerId::new(&number.to_string()),
            _ => None,
        };
        let expires_at = claims.get("exp").and_then(Value::as_f64).filter(|exp| *exp < NOT_SECONDS);
        let expires_at = expires_at
            .and_then(|exp| DateTime::from_timestamp(exp as i64, 0))
            .ok_or(ApiError::Unauthenticated("The token's `exp` must be in seconds, not milliseconds."))?;
        let roles = match claim(claims, &self.roles_claim) {
            Some(Value::Array(roles)) => roles.iter().filter_map(Value::as_str).collect(),
            // Only OAuth's scopes are a list in one string. Elsewhere "helpdesk admin" is the name of one role.
            Some(Value::String(scopes)) if matches!(&*self.roles_claim, "scope" | "scp") => {
                scopes.split_whitespace().collect()
            }
            Some(Value::String(role)) => vec![role.as_str()],
            _ => Vec::new(),
        };
        Ok(Caller::new(buyer.ok_or(NO_SUBJECT)?, roles.into_iter(), expires_at))
    }
}

/// The claim of that very name, which may be a URL, or else the one at that dotted path.
fn claim<'a>(claims: &'a Claims, name: &str) -> Option<&'a Value> {
    claims.get(name).or_else(|| {
        let (first, rest) = name.split_once('.')?;
        rest.split('.').try_fold(claims.get(first)?, |value, name| value.get(name))
    })
}

/// Makes tokens that a server with the same settings accepts.
pub struct Signer {
    key: EncodingKey,
    common_claims: Claims,
    subject_claim: String,
    roles_claim: String,
}

impl Signer {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let audience = settings.jwt_audience.as_deref().and_then(|setting| audiences(setting).next());
        let claims = [("iss", settings.jwt_issuer.as_deref()), ("aud", audience)];
        Ok(Self {
            key: EncodingKey::from_secret(required("jwt_secret", &settings.jwt_secret)?.as_bytes())?,
            common_claims: claims.into_iter().filter_map(|(name, value)| Some((name.into(), json!(value?)))).collect(),
            subject_claim: settings.jwt_subject_claim.clone(),
            roles_claim: settings.jwt_roles_claim.clone(),
        })
    }

    pub fn sign(&self, buyer: &str, roles: &[String], life: Duration) -> anyhow::Result<String> {
        ensure!(BuyerId::new(buyer).is_some(), "a buyer id must be 1 to 255 bytes long");
        let mut claims = self.common_claims.clone();
        claims.insert(self.subject_claim.clone(), buyer.into());
        claims.insert("exp".into(), (Utc::now() + life).timestamp().into());
        if !roles.is_empty() {
            claims.insert(self.roles_claim.clone(), roles.into());
        }
        Ok(jsonwebtoken::encode(&Header::new(Algorithm::HS256), &claims, &self.key)?)
    }
}
