//! Authentication: checks who signed a token (a JWT), and reads the buyer and the roles that it names.

mod header;
mod jwks;
mod key;
mod purpose;
mod remembered;
pub mod signatures;
mod signer;

use std::{sync::Arc, time::Duration};

use chrono::{DateTime, Utc};
use jsonwebtoken::{Algorithm, DecodingKey};
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

pub use self::signer::Signer;
use self::{
    header::Header,
    jwks::Jwks,
    key::{Expected, Key},
    remembered::{Fingerprint, Remembered},
};
use crate::{
    config::Settings,
    domain::{caller::Caller, ids::BuyerId},
    graphql::ApiError,
};

/// An `exp` from here up was written in milliseconds. In seconds it would be the year 33658, and in milliseconds it is
/// 2001.
const NOT_SECONDS: f64 = 1e12;
/// The algorithms that `jwt_secret` may be used with. Libraries pick one by the length of the secret.
const WITH_SECRET: [Algorithm; 3] = [Algorithm::HS256, Algorithm::HS384, Algorithm::HS512];
const INVALID: ApiError = ApiError::Unauthenticated("The token is not valid.");
const EXPIRED: ApiError = ApiError::Unauthenticated("The token has expired.");
const NO_SUBJECT: ApiError = ApiError::Unauthenticated(
    "The token's `sub`, or the claim that jwt_subject_claim names, must be an integer, or text of 1 to 255 bytes.",
);

type Claims = Map<String, Value>;

pub struct Auth {
    secrets: Vec<Key>,
    jwks: Option<Jwks>,
    remembered: Remembered,
    subject_claim: String,
    roles_claim: String,
}

impl Auth {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let expected = Expected::new(settings);
        let secrets = settings.jwt_secret.iter().map(|secret| DecodingKey::from_secret(secret.0.as_bytes()));
        let refresh = Duration::from_secs(settings.jwks_refresh_seconds);
        Ok(Self {
            secrets: secrets.map(|key| anyhow::Ok(expected.key(key?, &WITH_SECRET))).collect::<Result<_, _>>()?,
            jwks: settings.jwks_url.as_ref().map(|url| Jwks::start(&url.0, expected, refresh)).transpose()?,
            remembered: Remembered::new(),
            subject_claim: settings.jwt_subject_claim.clone(),
            roles_claim: settings.jwt_roles_claim.clone(),
        })
    }

    /// Reads the value of an `Authorization` header.
    pub async fn authenticate(&self, authorization: &[u8]) -> Result<Caller, ApiError> {
        Ok(self.identify(authorization).await?.0)
    }

    /// `authenticate` for a connection that lasts, such as a WebSocket. If a provider's key has signed the token, it
    /// also gives a signal that fires when the provider withdraws that key.
    pub async fn authenticate_for_long(
        &self,
        authorization: &[u8],
    ) -> Result<(Caller, Option<CancellationToken>), ApiError> {
        let (caller, key) = self.identify(authorization).await?;
        Ok((caller, key.map(|key| key.withdrawn.clone())))
    }

    async fn identify(&self, authorization: &[u8]) -> Result<(Caller, Option<Arc<Key>>), ApiError> {
        let token = str::from_utf8(authorization).ok().and_then(|text| text.split_once(' '));
        let token = token.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let token = token.ok_or(ApiError::Unauthenticated("Write the token as `Bearer <token>`."))?.1.trim();

        let (caller, key) = match &self.jwks {
            Some(jwks) => self.by_provider(jwks, token).await?,
            None => (self.by_secret(token)?, None),
        };
        if Utc::now() < caller.expires_at { Ok((caller, key)) } else { Err(EXPIRED) }
    }

    async fn by_provider(&self, jwks: &Jwks, token: &str) -> Result<(Caller, Option<Arc<Key>>), ApiError> {
        let fingerprint = Fingerprint::of(token);
        if let Some((caller, key)) = self.remembered.caller(&fingerprint) {
            return Ok((caller, Some(key)));
        }
        let header = Header::of(token).ok_or(INVALID)?;
        if header.algorithm().starts_with("HS") {
            return Ok((self.by_secret(token)?, None));
        }
        let check = |key: &Key| match header.algorithm() {
            "Ed25519" => key.verify_ed25519(token, header.clone()),
            _ => key.verify(token),
        };
        let (claims, key) = Box::pin(jwks.verify(header.key_id(), check)).await?;
        let caller = self.caller(&claims)?;
        self.remembered.insert(fingerprint, caller.clone(), &key);
        Ok((caller, Some(key)))
    }

    /// Checks a token against each `jwt_secret`. The result is not cached, since checking is as quick as looking it up.
    fn by_secret(&self, token: &str) -> Result<Caller, ApiError> {
        self.caller(&self.secrets.iter().find_map(|secret| secret.verify(token).transpose()).ok_or(INVALID)??)
    }

    fn caller(&self, claims: &Claims) -> Result<Caller, ApiError> {
        let buyer = match claim(claims, &self.subject_claim) {
            Some(Value::String(text)) => BuyerId::new(text),
            // A float may have been rounded, and would then name somebody else.
            Some(Value::Number(number)) if !number.is_f64() => BuyerId::new(&number.to_string()),
            _ => None,
        };
        if buyer.as_ref().is_some_and(BuyerId::is_alias) {
            return Err(ApiError::Unauthenticated("The token's `sub` has the form that is kept for erased buyers."));
        }
        let expires_at = claims.get("exp").and_then(Value::as_f64).filter(|exp| *exp < NOT_SECONDS);
        let expires_at = expires_at
            .and_then(|exp| DateTime::from_timestamp(exp as i64, 0))
            .ok_or(ApiError::Unauthenticated("The token's `exp` must be in seconds, not milliseconds."))?;
        let roles = match claim(claims, &self.roles_claim) {
            Some(Value::Array(roles)) => roles.iter().filter_map(role_name).collect(),
            // Only OAuth's scopes are a list in one string. Elsewhere "helpdesk admin" is the name of one role.
            Some(Value::String(scopes)) if matches!(&*self.roles_claim, "scope" | "scp") => {
                scopes.split_whitespace().collect()
            }
            role => Vec::from_iter(role.and_then(role_name)),
        };
        Ok(Caller::new(buyer.ok_or(NO_SUBJECT)?, roles.into_iter(), expires_at))
    }
}

/// A role is a text or, as Casdoor sends it, an object with a `name`, which counts unless it is switched off.
fn role_name(role: &Value) -> Option<&str> {
    role.as_str().or_else(|| role["name"].as_str().filter(|_| role["isEnabled"] != false))
}

/// The claim of that very name, which may be a URL, or else the one at that dotted path.
fn claim<'a>(claims: &'a Claims, name: &str) -> Option<&'a Value> {
    claims.get(name).or_else(|| {
        let (first, rest) = name.split_once('.')?;
        rest.split('.').try_fold(claims.get(first)?, |value, name| value.get(name))
    })
}
