//! Makes tokens that a server with the same settings accepts.

use std::time::Duration;

use anyhow::ensure;
use chrono::Utc;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::json;

use super::Claims;
use crate::{
    config::{Settings, required},
    domain::ids::BuyerId,
};

pub struct Signer {
    key: EncodingKey,
    common_claims: Claims,
    subject_claim: String,
    roles_claim: String,
}

impl Signer {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let audience = settings.jwt_audience.first().map(String::as_str);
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
