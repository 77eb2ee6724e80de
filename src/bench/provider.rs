//! An identity provider on loopback, which signs with ES256.

use std::sync::Arc;

use anyhow::anyhow;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use chrono::{TimeDelta, Utc};
use poem::{Server, endpoint::make_sync, listener::TcpAcceptor, web::Json};
use ring::{
    rand::SystemRandom,
    signature::{ECDSA_P256_SHA256_FIXED_SIGNING as ES256, EcdsaKeyPair, KeyPair},
};
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use crate::config::{Secret, Settings};

const AUDIENCE: &str = "bench";

pub struct Provider {
    url: String,
    key: EcdsaKeyPair,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

impl Provider {
    pub async fn start() -> anyhow::Result<Self> {
        let random = SystemRandom::new();
        let made = EcdsaKeyPair::generate_pkcs8(&ES256, &random).map_err(|error| anyhow!("{error}"))?;
        let key = EcdsaKeyPair::from_pkcs8(&ES256, made.as_ref(), &random).map_err(|error| anyhow!("{error}"))?;
        let (x, y) = key.public_key().as_ref()[1..].split_at(32);
        let set = json!({ "keys": [{ "kty": "EC", "crv": "P-256", "x": BASE64.encode(x), "y": BASE64.encode(y) }] });
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}/", listener.local_addr()?);
        let server =
            Server::new_with_acceptor(TcpAcceptor::from_tokio(listener)?).run(make_sync(move |_| Json(set.clone())));
        Ok(Self { url, key, _server: AbortOnDropHandle::new(tokio::spawn(server)) })
    }

    pub fn trusted_by(&self, settings: &Settings) -> Settings {
        Settings { jwks_url: Some(Secret(self.url.clone())), jwt_audience: vec![AUDIENCE.into()], ..settings.clone() }
    }

    pub fn sign(&self, buyer: &str) -> anyhow::Result<Arc<str>> {
        let claims = json!({ "sub": buyer, "aud": AUDIENCE, "exp": (Utc::now() + TimeDelta::days(1)).timestamp() });
        let message = [json!({ "alg": "ES256" }), claims].map(|part| BASE64.encode(part.to_string())).join(".");
        let signature = self.key.sign(&SystemRandom::new(), message.as_bytes()).map_err(|error| anyhow!("{error}"))?;
        Ok(format!("{message}.{}", BASE64.encode(signature)).into())
    }
}
