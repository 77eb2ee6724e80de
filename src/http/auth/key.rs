//! One key, and what a token that it signed must claim.

use jsonwebtoken::{Algorithm, DecodingKey, Validation, errors::ErrorKind};
use serde_json::Value;

use super::{Claims, EXPIRED, INVALID};
use crate::{config::Settings, graphql::ApiError};

/// How far an issuer's clock may run ahead of ours.
const NOT_BEFORE_LEEWAY_SECONDS: u64 = 30;
const OTHER_AUDIENCE: ApiError = ApiError::Unauthenticated("The token is for another audience.");
const LACKS_CLAIM: ApiError = ApiError::Unauthenticated("The token lacks a required claim: exp, iss or aud.");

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
    pub fn new(settings: &Settings) -> Self {
        Self { issuer: settings.jwt_issuer.clone(), audience: settings.jwt_audience.clone() }
    }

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
pub fn audiences(setting: &str) -> impl Iterator<Item = &str> {
    setting.split(',').map(str::trim).filter(|item| !item.is_empty()).chain([setting])
}

impl Key {
    pub fn verify(&self, token: &str) -> Result<Claims, ApiError> {
        let token = jsonwebtoken::decode(token, &self.key, &self.rules).map_err(|error| match error.kind() {
            ErrorKind::ExpiredSignature => EXPIRED,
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
