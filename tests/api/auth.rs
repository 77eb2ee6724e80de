//! Tokens, from the shared secret and from an identity provider.

use std::sync::{Arc, Mutex};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use jsonwebtoken::{Algorithm, EncodingKey, Header, jwk::Jwk};
use poem::{IntoResponse, http::StatusCode, listener::TcpAcceptor};
use tokio_util::task::AbortOnDropHandle;

use crate::support::*;

/// What a token lets its holder do: `admin`, `buyer`, or the HTTP status of its refusal.
async fn standing(server: &Server, token: &str) -> String {
    let response =
        server.with_token(Some(token.into())).post(&json!({ "query": "{ system { mode } }" })).send().await.unwrap();
    let (status, reply) = (response.status().as_u16(), response.json().await.unwrap());
    match (status, code(&reply)) {
        (200, "none") => "admin".into(),
        (200, "FORBIDDEN") => "buyer".into(),
        (401, "UNAUTHENTICATED") | (503, "UNAVAILABLE") => status.to_string(),
        _ => panic!("{status}: {reply}"),
    }
}

#[tokio::test]
async fn only_a_sound_token_is_accepted() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let now = chrono::Utc::now().timestamp();
    for (claims, expected) in [
        (json!({ "roles": ["admin"] }), "admin"),
        (json!({ "roles": ["Admin", "administrator", 1] }), "buyer"),
        (json!({ "sub": 42, "aud": "anyone", "nbf": now + 5 }), "buyer"),
        (json!({ "exp": now as f64 + 600.5 }), "buyer"),
        (json!({ "exp": now - 2 }), "401"),
        (json!({ "exp": null }), "401"),
        (json!({ "exp": "never" }), "401"),
        (json!({ "nbf": now + 600 }), "401"),
        (json!({ "sub": "" }), "401"),
        (json!({ "sub": 1.5 }), "401"),
        (json!({ "sub": "é".repeat(128) }), "401"),
    ] {
        assert_eq!(
            standing(&server, &sign(merged(json!({ "sub": "ann" }), claims.clone()))).await,
            expected,
            "{claims}"
        );
    }

    let claims = json!({ "sub": "ann", "exp": now + 600 });
    let signed = |algorithm, secret: &str| {
        jsonwebtoken::encode(&Header::new(algorithm), &claims, &EncodingKey::from_secret(secret.as_bytes()).unwrap())
            .unwrap()
    };
    let unsigned = format!("{}.{}.", BASE64.encode(r#"{"alg":"none"}"#), BASE64.encode(claims.to_string()));
    for token in
        [signed(Algorithm::HS256, &SECRET.to_uppercase()), signed(Algorithm::HS384, SECRET), unsigned, "a.b.c".into()]
    {
        assert_eq!(standing(&server, &token).await, "401");
    }

    let voucher = server.admin().open_sale(2).await;
    server.with_claims(json!({ "sub": 42 })).win(&voucher).await;
    assert_eq!(server.buyer("42").outcome(&voucher).await, "ALREADY_ORDERED");
}

#[tokio::test]
async fn issuer_audience_and_roles_are_where_the_settings_say() {
    let site = Site::new().await.with("jwt_issuer", "https://id.example").with("jwt_audience", "flashgate");
    let base = json!({ "sub": "ann", "iss": "https://id.example", "aud": ["account", "flashgate"] });
    for (claim, roles) in [
        ("realm_access.roles", json!({ "realm_access": { "roles": ["admin"] } })),
        ("https://shop.example/roles", json!({ "https://shop.example/roles": ["admin"] })),
    ] {
        let setting = [("jwt_roles_claim", claim)];
        let server = site.serve(&setting).await;
        for (claims, expected) in [
            (roles, "admin"),
            (json!({ "roles": ["admin"] }), "buyer"),
            (json!({ "iss": "https://other.example" }), "401"),
            (json!({ "iss": null }), "401"),
            (json!({ "aud": "other" }), "401"),
            (json!({ "aud": null }), "401"),
        ] {
            assert_eq!(standing(&server, &sign(merged(base.clone(), claims.clone()))).await, expected, "{claims}");
        }
        let printed = String::from_utf8(site.run(&["token", "ann", "--role", "admin"], &setting).await.stdout).unwrap();
        assert_eq!(standing(&server, printed.trim()).await, "admin");
    }
}

struct SigningKey {
    id: &'static str,
    algorithm: Algorithm,
    key: EncodingKey,
}

impl SigningKey {
    fn elliptic(id: &'static str) -> Self {
        Self {
            id,
            algorithm: Algorithm::ES256,
            key: EncodingKey::from_ec_der(
                &rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap().serialize_der(),
            ),
        }
    }

    /// Made for this test alone, since making one takes an unoptimised build many seconds.
    fn rsa(id: &'static str) -> Self {
        Self {
            id,
            algorithm: Algorithm::RS256,
            key: EncodingKey::from_rsa_der(include_bytes!("support/test-only-rsa-key.der")),
        }
    }

    fn public(&self) -> Value {
        merged(json!(Jwk::from_encoding_key(&self.key, self.algorithm).unwrap()), json!({ "kid": self.id }))
    }

    fn token(&self) -> String {
        let mut header = Header::new(self.algorithm);
        header.kid = Some(self.id.into());
        jsonwebtoken::encode(&header, &json!({ "sub": "ann", "exp": chrono::Utc::now().timestamp() + 600 }), &self.key)
            .unwrap()
    }
}

/// A key server. With no keys it answers 500.
struct Provider {
    url: String,
    state: Arc<Mutex<(Vec<Value>, u64)>>,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

impl Provider {
    async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, state) = (
            format!("http://{}/keys?secret=hunter2", listener.local_addr().unwrap()),
            Arc::<Mutex<(Vec<Value>, u64)>>::default(),
        );
        let shared = state.clone();
        let keys = poem::endpoint::make_sync(move |_| {
            let (keys, fetches) = &mut *shared.lock().unwrap();
            *fetches += 1;
            poem::web::Json(json!({ "keys": keys })).with_status(if keys.is_empty() {
                StatusCode::INTERNAL_SERVER_ERROR
            } else {
                StatusCode::OK
            })
        });
        let server = poem::Server::new_with_acceptor(TcpAcceptor::from_tokio(listener).unwrap()).run(keys);
        Self { url, state, _server: AbortOnDropHandle::new(tokio::spawn(server)) }
    }

    fn publish(&self, keys: Vec<Value>) {
        self.state.lock().unwrap().0 = keys;
    }

    fn fetches(&self) -> u64 {
        self.state.lock().unwrap().1
    }
}

#[tokio::test]
async fn keys_follow_rotation_and_outlast_an_outage() {
    let (site, provider) = (Site::new().await, Provider::start().await);
    let (old, new, stranger) = (SigningKey::rsa("old"), SigningKey::elliptic("new"), SigningKey::elliptic("stranger"));
    let server = site.serve(&[("jwks_url", &provider.url), ("jwt_secret", ""), ("jwks_refresh_seconds", "1")]).await;
    assert_eq!(standing(&server, &old.token()).await, "503");

    provider.publish(vec![json!({ "kty": "OKP", "kid": "of another kind" }), old.public()]);
    until("the old key is accepted", async || standing(&server, &old.token()).await == "buyer").await;
    provider.publish(vec![old.public(), new.public()]);
    assert_eq!(standing(&server, &new.token()).await, "buyer");

    let (before, began, token) = (provider.fetches(), std::time::Instant::now(), stranger.token());
    let refusals = futures_util::future::join_all((0..100).map(|_| standing(&server, &token))).await;
    assert_eq!(refusals, ["401"; 100]);
    assert!(provider.fetches() - before <= 1 + began.elapsed().as_secs() / 2);

    provider.publish(Vec::new());
    until("a fetch fails", async || standing(&server, &token).await == "503").await;
    assert_eq!([standing(&server, &old.token()).await, standing(&server, &new.token()).await], ["buyer", "buyer"]);
    provider.publish(vec![new.public()]);
    until("the old key is dropped", async || standing(&server, &old.token()).await == "401").await;
    assert!(!server.log().contains("hunter2"));
}

#[tokio::test]
async fn a_token_cannot_choose_its_algorithm() {
    let (site, provider, real) = (Site::new().await, Provider::start().await, SigningKey::rsa("real"));
    let published_secret = json!({ "kty": "oct", "kid": "real", "k": BASE64.encode(SECRET.to_uppercase()) });
    provider.publish(vec![published_secret, real.public()]);
    let server = site.serve(&[("jwks_url", &provider.url)]).await;
    assert_eq!(
        [standing(&server, &real.token()).await, standing(&server, &sign(json!({ "sub": "ann" }))).await],
        ["buyer", "buyer"]
    );

    let with_secret = |secret: String| SigningKey {
        id: "real",
        algorithm: Algorithm::HS256,
        key: EncodingKey::from_secret(secret.as_bytes()).unwrap(),
    };
    for forged in [
        with_secret(text(&real.public()["n"])),
        with_secret(SECRET.to_uppercase()),
        SigningKey { algorithm: Algorithm::RS512, ..SigningKey::rsa("real") },
        SigningKey::elliptic("real"),
    ] {
        assert_eq!(standing(&server, &forged.token()).await, "401");
    }
}
