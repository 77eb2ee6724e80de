//! Verifies a token with one key: its signature, times, issuer, audience and purpose.

use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Validation, crypto, errors::ErrorKind};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{Claims, EXPIRED, INVALID, header::Header, purpose};
use crate::{config::Settings, graphql::ApiError};

/// How far an issuer's clock may run ahead of ours.
const NOT_BEFORE_LEEWAY_SECONDS: u64 = 30;
const OTHER_AUDIENCE: ApiError =
    ApiError::Unauthenticated("The token is for another audience. In Keycloak, add an audience mapper.");
const LACKS_CLAIM: ApiError = ApiError::Unauthenticated("The token lacks a required claim: exp, iss or aud.");

/// A key with the algorithms that it is for, so that no token chooses how it is checked.
pub struct Key {
    key: DecodingKey,
    rules: Validation,
    /// Fires when the key is dropped, as it is when its provider withdraws it.
    pub withdrawn: CancellationToken,
}

impl Drop for Key {
    fn drop(&mut self) {
        self.withdrawn.cancel();
    }
}

/// The issuer and the audiences that the settings require of every token.
#[derive(Clone)]
pub struct Expected {
    issuer: Option<String>,
    audience: Vec<String>,
}

impl Expected {
    pub fn new(settings: &Settings) -> Self {
        Self { issuer: settings.jwt_issuer.clone(), audience: settings.jwt_audience.clone() }
    }

    pub fn key(&self, key: DecodingKey, algorithms: &[Algorithm]) -> Key {
        let mut rules = Validation::new(Algorithm::HS256);
        rules.algorithms = algorithms.into();
        rules.validate_nbf = true;
        // `leeway` applies to both `nbf` and `exp`. The second setting cancels it for `exp`, so tokens expire on time.
        (rules.leeway, rules.reject_tokens_expiring_in_less_than) =
            (NOT_BEFORE_LEEWAY_SECONDS, NOT_BEFORE_LEEWAY_SECONDS);
        rules.validate_aud = !self.audience.is_empty();
        if let Some(issuer) = &self.issuer {
            rules.set_issuer(&[issuer]);
            rules.required_spec_claims.insert("iss".into());
        }
        rules.aud = rules.validate_aud.then(|| self.audience.iter().cloned().collect());
        Key { key, rules, withdrawn: CancellationToken::new() }
    }
}

impl Key {
    /// The token's claims. `None` if this key has not signed it, and an error if it is not acceptable for another
    /// reason.
    pub fn verify(&self, token: &str) -> Result<Option<Claims>, ApiError> {
        self.check(jsonwebtoken::decode(token, &self.key, &self.rules))
    }

    /// `verify` for a token whose algorithm is "Ed25519". jsonwebtoken knows that only as "EdDSA", and the name is part
    /// of what is signed. So the signature is checked here. The claims are then signed again with a stand-in secret, so
    /// that jsonwebtoken can check them.
    pub fn verify_ed25519(&self, token: &str, header: Header) -> Result<Option<Claims>, ApiError> {
        const STAND_IN: &[u8] = b"Any key will do, since the real signature has been checked.";

        let (message, signature) = token.rsplit_once('.').ok_or(INVALID)?;
        let is_signed = || crypto::verify(signature, message.as_bytes(), &self.key, Algorithm::EdDSA).unwrap_or(false);
        if self.rules.algorithms != [Algorithm::EdDSA] || !is_signed() {
            return Ok(None);
        }
        let message = format!("{}.{}", header.with_algorithm("HS256"), message.split_once('.').ok_or(INVALID)?.1);
        let mut rules = self.rules.clone();
        rules.algorithms = vec![Algorithm::HS256];
        self.check(EncodingKey::from_secret(STAND_IN).and_then(|key| {
            let signature = crypto::sign(message.as_bytes(), &key, Algorithm::HS256)?;
            jsonwebtoken::decode(format!("{message}.{signature}"), &DecodingKey::from_secret(STAND_IN)?, &rules)
        }))
    }

    fn check(
        &self,
        decoded: jsonwebtoken::errors::Result<jsonwebtoken::TokenData<Claims>>,
    ) -> Result<Option<Claims>, ApiError> {
        let token = match decoded.map_err(jsonwebtoken::errors::Error::into_kind) {
            Ok(token) => token,
            Err(ErrorKind::InvalidSignature | ErrorKind::InvalidAlgorithm) => return Ok(None),
            Err(ErrorKind::ExpiredSignature) => return Err(EXPIRED),
            Err(ErrorKind::ImmatureSignature) => return Err(ApiError::Unauthenticated("The token is not valid yet.")),
            Err(ErrorKind::InvalidIssuer) => {
                return Err(ApiError::Unauthenticated("The token is from another issuer."));
            }
            Err(ErrorKind::InvalidAudience) => return Err(OTHER_AUDIENCE),
            Err(ErrorKind::MissingRequiredClaim(_)) => return Err(LACKS_CLAIM),
            Err(_) => return Err(INVALID),
        };
        let claims = token.claims;
        if !purpose::is_for_access(token.header.typ.as_deref(), &claims) {
            return Err(ApiError::Unauthenticated("This is a refresh or a logout token. Send an access token."));
        }
        // Without `aud`, Cognito names the application in `client_id`, and Clerk and Keycloak in `azp`.
        if let Some(audiences) = &self.rules.aud
            && claims.get("aud").is_none_or(Value::is_null)
        {
            let application = ["client_id", "azp"].iter().find_map(|name| claims.get(*name)?.as_str());
            if !audiences.contains(application.ok_or(LACKS_CLAIM)?) {
                return Err(OTHER_AUDIENCE);
            }
        }
        Ok(Some(claims))
    }
}
