//! Tokens, from the shared secret and from an identity provider.

use std::{
    cell::Cell,
    sync::{Arc, Mutex},
};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use jsonwebtoken::{Algorithm, EncodingKey, Header, jwk::Jwk};
use poem::{IntoResponse, http::StatusCode, listener::TcpAcceptor};
use tokio_util::task::AbortOnDropHandle;

use crate::support::{socket::Socket, *};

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
        (json!({ "roles": "admin" }), "admin"),
        (json!({ "roles": [{ "owner": "shop", "name": "admin" }] }), "admin"),
        (json!({ "roles": [{ "name": "admin", "isEnabled": false }, { "owner": "admin" }] }), "buyer"),
        (json!({ "typ": "Bearer", "tokenType": "access-token", "token_use": "id", "type": "offline" }), "buyer"),
        (json!({ "typ": "Refresh" }), "401"),
        (json!({ "typ": "Offline" }), "401"),
        (json!({ "tokenType": "refresh-token" }), "401"),
        (json!({ "token_type": "refresh" }), "401"),
        (json!({ "events": { "http://schemas.openid.net/event/backchannel-logout": {} } }), "401"),
        (json!({ "roles": "helpdesk admin" }), "buyer"),
        (json!({ "exp": 253_402_300_799_u64 }), "buyer"),
        (json!({ "exp": (now - 600) * 1_000_000 }), "401"),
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
    for algorithm in [Algorithm::HS256, Algorithm::HS384, Algorithm::HS512] {
        assert_eq!(standing(&server, &signed(algorithm, SECRET)).await, "buyer");
        assert_eq!(standing(&server, &signed(algorithm, &SECRET.to_uppercase())).await, "401");
    }
    for (typ, expected) in [("at+jwt", "buyer"), ("logout+jwt", "401"), ("application/rt+jwt", "401")] {
        let mut header = Header::new(Algorithm::HS256);
        header.typ = Some(typ.into());
        let token = jsonwebtoken::encode(&header, &claims, &EncodingKey::from_secret(SECRET.as_bytes()).unwrap());
        assert_eq!(standing(&server, &token.unwrap()).await, expected, "{typ}");
    }
    for token in [unsigned, "a.b.c".into()] {
        assert_eq!(standing(&server, &token).await, "401");
    }
    let in_milliseconds = server.with_claims(json!({ "sub": "ann", "exp": (now - 600) * 1000 }));
    let reply = in_milliseconds.raw("{ __typename }", json!({})).await;
    assert!(text(&reply["errors"][0]["message"]).contains("not milliseconds"), "{reply}");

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
        ("scope", json!({ "scope": "openid admin" })),
        ("scp", json!({ "scp": "admin openid" })),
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

#[tokio::test]
async fn the_buyer_is_named_by_the_claim_that_the_settings_say() {
    let site = Site::new().await.with("jwt_subject_claim", "oid");
    let server = site.serve(&[]).await;
    let admin = server.with_claims(json!({ "oid": "operator", "roles": ["admin"] }));
    let voucher = admin.open_sale(2).await;
    let order = server.with_claims(json!({ "sub": "on the web", "oid": "ann" })).win(&voucher).await;
    let owner = admin.ask("query($id: ID!) { order(id: $id) { buyerId } }", json!({ "id": order })).await;
    assert_eq!(owner["buyerId"], "ann");
    let printed = stdout(&site.run(&["token", "ann"], &[]).await);
    assert_eq!(server.with_token(Some(printed.trim().into())).outcome(&voucher).await, "ALREADY_ORDERED");
    assert_eq!(standing(&server, &sign(json!({ "sub": "ann" }))).await, "401");
}

#[tokio::test]
async fn a_malformed_role_is_no_role() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let roles =
        ["till:anything", "till:", "till:0", "till:01", "till:-1", "till:1:2", "manager:x", "admin:1", "till:7"];
    let viewer =
        server.with_claims(json!({ "sub": "ann", "roles": roles })).ask("{ viewer { roles } }", json!({})).await;
    assert_eq!(viewer["roles"], json!(["till:7"]));
}

#[tokio::test]
async fn a_provider_is_not_trusted_without_an_audience() {
    let output = Site::new().await.run(&["migrate"], &[("jwks_url", "http://127.0.0.1:1/keys")]).await;
    assert!(complaint(&output).contains("jwks_url needs jwt_audience"));
    let output = Site::empty().await.run(&["schema"], &[("jwt_audience", "shop, account")]).await;
    assert!(complaint(&output).contains("audience mapper"));
}

#[tokio::test]
async fn any_listed_audience_will_do_and_the_application_stands_in_for_none() {
    let site = Site::new().await.with("jwt_audience", "web, phone");
    let server = site.serve(&[]).await;
    for (claims, expected) in [
        (json!({ "aud": "web" }), "buyer"),
        (json!({ "aud": ["other", "phone"] }), "buyer"),
        (json!({ "aud": "web, phone" }), "buyer"),
        (json!({ "client_id": "phone" }), "buyer"),
        (json!({ "client_id": "other" }), "401"),
        (json!({ "azp": "web" }), "buyer"),
        (json!({ "azp": "other" }), "401"),
        (json!({ "azp": "web", "aud": "other" }), "401"),
        (json!({ "client_id": "phone", "aud": "other" }), "401"),
        (json!({ "client_id": "phone", "aud": [] }), "401"),
        (json!({ "client_id": "phone", "aud": 1 }), "401"),
        (json!({}), "401"),
    ] {
        assert_eq!(
            standing(&server, &sign(merged(json!({ "sub": "ann" }), claims.clone()))).await,
            expected,
            "{claims}"
        );
    }
    assert_eq!(standing(&server, stdout(&site.run(&["token", "ann"], &[]).await).trim()).await, "buyer");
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

    fn elliptic_384(id: &'static str) -> Self {
        let pair = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P384_SHA384).unwrap();
        Self { id, algorithm: Algorithm::ES384, key: EncodingKey::from_ec_der(&pair.serialize_der()) }
    }

    fn edwards(id: &'static str) -> Self {
        const PKCS8_HEAD: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
        let key = EncodingKey::from_ed_der(&[PKCS8_HEAD, &rand::random::<[u8; 32]>()].concat());
        Self { id, algorithm: Algorithm::EdDSA, key }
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
        self.token_naming(self.id)
    }

    fn token_naming(&self, id: &str) -> String {
        self.token_until(id, chrono::Utc::now().timestamp() + 600)
    }

    fn token_until(&self, id: &str, exp: i64) -> String {
        let mut header = Header::new(self.algorithm);
        header.kid = Some(id.into());
        let claims = json!({ "sub": "ann", "aud": "shop", "exp": exp });
        jsonwebtoken::encode(&header, &claims, &self.key).unwrap()
    }
}

/// A key server. With no keys it answers 500, and so it does to a request without a User-Agent.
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
        let keys = poem::endpoint::make_sync(move |request| {
            let (keys, fetches) = &mut *shared.lock().unwrap();
            *fetches += 1;
            poem::web::Json(json!({ "keys": keys })).with_status(
                if keys.is_empty() || request.header("user-agent").is_none() {
                    StatusCode::INTERNAL_SERVER_ERROR
                } else {
                    StatusCode::OK
                },
            )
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
    let (site, provider) = (Site::new().await.with("jwt_audience", "shop"), Provider::start().await);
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
async fn a_remembered_token_ends_with_its_time_or_its_key() {
    let (site, provider) = (Site::new().await.with("jwt_audience", "shop"), Provider::start().await);
    let (leaving, staying) = (SigningKey::rsa("leaving"), SigningKey::elliptic("staying"));
    provider.publish(vec![leaving.public(), staying.public()]);
    let server = site.serve(&[("jwks_url", &provider.url), ("jwks_refresh_seconds", "1")]).await;
    let (lasting, remembered) = (leaving.token(), async || server.metric("flashgate_remembered_tokens_total").await);
    assert_eq!((standing(&server, &lasting).await, remembered().await), ("buyer".into(), 0.0));
    let before = provider.fetches();
    until("the same keys have been fetched again", async || provider.fetches() > before + 1).await;
    assert_eq!((standing(&server, &lasting).await, remembered().await), ("buyer".into(), 1.0));
    assert_eq!(standing(&server, &lasting[..lasting.len() - 2]).await, "401");

    let exp = chrono::Utc::now().timestamp() + 3;
    let brief = staying.token_until("staying", exp);
    until("its time is over", async || {
        let was_over = chrono::Utc::now().timestamp() >= exp;
        let is_refused = standing(&server, &brief).await == "401";
        assert!(if is_refused { chrono::Utc::now().timestamp() >= exp } else { !was_over });
        is_refused
    })
    .await;

    // The id stays, and the key behind it goes.
    provider.publish(vec![SigningKey::elliptic("leaving").public(), staying.public()]);
    let before = provider.fetches();
    until("the new keys have been fetched", async || provider.fetches() > before + 1).await;
    assert_eq!(standing(&server, &lasting).await, "401");
}

#[tokio::test]
async fn a_modulus_may_begin_with_a_zero_but_not_be_short() {
    let (site, provider) = (Site::new().await.with("jwt_audience", "shop"), Provider::start().await);
    let (signed, weak) = (SigningKey::rsa("signed"), SigningKey::rsa("weak"));
    let modulus = BASE64.decode(text(&signed.public()["n"])).unwrap();
    provider.publish(vec![
        merged(signed.public(), json!({ "n": BASE64.encode([&[0], &modulus[..]].concat()) })),
        merged(weak.public(), json!({ "n": BASE64.encode(&modulus[..128]) })),
    ]);
    let server = site.serve(&[("jwks_url", &provider.url)]).await;
    assert_eq!([standing(&server, &signed.token()).await, standing(&server, &weak.token()).await], ["buyer", "401"]);
    assert!(server.log().contains("kid=weak"));
}

#[tokio::test]
async fn a_token_cannot_choose_its_algorithm() {
    let (site, provider, real) =
        (Site::new().await.with("jwt_audience", "shop"), Provider::start().await, SigningKey::rsa("real"));
    let published_secret = json!({ "kty": "oct", "kid": "real", "k": BASE64.encode(SECRET.to_uppercase()) });
    provider.publish(vec![published_secret, real.public()]);
    let server = site.serve(&[("jwks_url", &provider.url)]).await;
    assert_eq!(
        [
            standing(&server, &real.token()).await,
            standing(&server, &sign(json!({ "sub": "ann", "aud": "shop" }))).await
        ],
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

#[tokio::test]
async fn each_kind_of_key_is_used_or_else_logged_once() {
    let (site, provider) = (Site::new().await.with("jwt_audience", "shop"), Provider::start().await);
    let pss = SigningKey { algorithm: Algorithm::PS256, ..SigningKey::rsa("pss") };
    let keys = [SigningKey::edwards("edwards"), SigningKey::elliptic_384("p384"), pss];
    let (short, for_secrets) = (SigningKey::edwards("short"), SigningKey::rsa("for-secrets"));
    let unusable =
        [merged(short.public(), json!({ "x": "AAAA" })), merged(for_secrets.public(), json!({ "use": "enc" }))];
    provider.publish(keys.iter().map(SigningKey::public).chain(unusable).collect());
    let server = site.serve(&[("jwks_url", &provider.url)]).await;

    for key in &keys {
        assert_eq!(standing(&server, &key.token()).await, "buyer", "{}", key.id);
    }
    for key in [SigningKey::edwards("edwards"), SigningKey::rsa("pss"), short, for_secrets] {
        assert_eq!(standing(&server, &key.token()).await, "401", "{}", key.id);
    }
    assert!(provider.fetches() > 1);
    assert_eq!(
        ["skipping a key", "kid=short", "kid=for-secrets"].map(|it| server.log().matches(it).count()),
        [2, 1, 1]
    );
}

#[tokio::test]
async fn a_retired_key_is_waited_for_only_once() {
    let (site, provider) = (Site::new().await.with("jwt_audience", "shop"), Provider::start().await);
    let (current, retired) = (SigningKey::edwards("current"), SigningKey::edwards("retired"));
    provider.publish(vec![current.public()]);
    let server = site.serve(&[("jwks_url", &provider.url)]).await;
    assert_eq!(standing(&server, &retired.token()).await, "401");

    // A request that waited would see a fetch of its own.
    let before = provider.fetches();
    for _ in 0..10 {
        assert_eq!(standing(&server, &retired.token()).await, "401");
    }
    assert!(provider.fetches() - before < 10);

    provider.publish(vec![current.public(), retired.public()]);
    until("it is accepted once published", async || standing(&server, &retired.token()).await == "buyer").await;
}

#[tokio::test]
async fn a_flood_of_unknown_keys_leaves_room_for_buyers_and_a_pause() {
    let (site, provider) = (Site::new().await.with("jwt_audience", "shop"), Provider::start().await);
    let (current, next) = (SigningKey::edwards("current"), SigningKey::edwards("next"));
    provider.publish(vec![current.public()]);
    let server = site.serve(&[("jwks_url", &provider.url), ("max_in_flight", "160")]).await;
    let admin = server.with_claims(json!({ "sub": "root", "aud": "shop", "roles": ["admin"] }));
    let (voucher, other) = (admin.open_sale(100).await, admin.open_sale(1).await);
    let (refusals, is_over) = (Cell::new(0), Cell::new(false));

    // The flood has connections of its own. Most of it makes up a new key id each time.
    let flooder = Client {
        http: reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap(),
        ..server.anonymous()
    };
    let flood = async |lane: usize| {
        while !is_over.get() {
            let id = if lane.is_multiple_of(5) { "retired".into() } else { rand::random::<u64>().to_string() };
            let client = Client { token: Some(current.token_naming(&id)), ..flooder.clone() };
            let reply = client.raw("{ __typename }", json!({})).await;
            assert!(matches!(code(&reply), "UNAUTHENTICATED" | "UNAVAILABLE"), "{reply}");
            refusals.set(refusals.get() + 1);
        }
    };
    let sell = async {
        until("the flood is under way", async || refusals.get() > 250).await;
        for number in 0..20 {
            assert_eq!(server.with_claims(json!({ "sub": number, "aud": "shop" })).outcome(&voucher).await, "ACCEPTED");
        }
        assert_eq!(server.with_token(Some(current.token())).outcome(&voucher).await, "ACCEPTED");
        admin.change("Sale", &other, json!({ "paused": true })).await;
        provider.publish(vec![current.public(), next.public()]);
        until("a new key is accepted", async || standing(&server, &next.token()).await == "buyer").await;
        is_over.set(true);
    };
    tokio::join!(futures_util::future::join_all((0..250).map(flood)), sell);
}

#[tokio::test]
async fn the_first_secret_signs_and_all_verify() {
    let (site, file) = (Site::new().await.with("jwt_secret", ""), tempfile::NamedTempFile::new().unwrap());
    let (new, path) = ("a new secret, with a comma, that is long enough", file.path().to_str().unwrap());
    let token = async |secret| stdout(&site.run(&["token", "ann"], &[("jwt_secret", secret)]).await).trim().to_owned();
    std::fs::write(&file, format!("\u{feff}{new}\r\n\r\n{SECRET}\r\n")).unwrap();
    let (rotating, rotated) =
        (site.serve(&[("jwt_secret_file", path)]).await, site.serve(&[("jwt_secret", new)]).await);

    let (old_token, new_token) = (token(SECRET).await, token(new).await);
    assert_eq!([standing(&rotating, &old_token).await, standing(&rotating, &new_token).await], ["buyer", "buyer"]);
    assert_eq!([standing(&rotated, &old_token).await, standing(&rotated, &new_token).await], ["401", "buyer"]);

    std::fs::write(&file, format!("jwt_secret = {}", json!([new, SECRET]))).unwrap();
    let printed = tokio::process::Command::new(BINARY).args(["--config", path, "token", "ann"]).output().await.unwrap();
    assert_eq!(standing(&rotated, stdout(&printed).trim()).await, "buyer");
}

#[tokio::test]
async fn keys_are_taken_as_providers_really_publish_them() {
    let (site, provider) = (Site::new().await.with("jwt_audience", "shop"), Provider::start().await);
    let (padded, named) = (SigningKey::rsa("padded"), SigningKey::edwards("named"));
    let twins = [SigningKey::elliptic("twin"), SigningKey::elliptic("twin")];
    let modulus = base64::prelude::BASE64_STANDARD.encode(BASE64.decode(text(&padded.public()["n"])).unwrap());
    let odd = [merged(padded.public(), json!({ "n": modulus })), merged(named.public(), json!({ "alg": "Ed25519" }))];
    provider.publish(twins.iter().map(SigningKey::public).chain(odd).collect());
    let server = site.serve(&[("jwks_url", &provider.url)]).await;
    for key in twins.iter().chain([&padded, &named]) {
        assert_eq!(standing(&server, &key.token()).await, "buyer", "{}", key.id);
    }

    let by_new_name = |key: &SigningKey, audience: &str| {
        let claims = json!({ "sub": "ann", "aud": audience, "exp": chrono::Utc::now().timestamp() + 600 });
        let message =
            [json!({ "alg": "Ed25519", "kid": "named" }), claims].map(|it| BASE64.encode(it.to_string())).join(".");
        format!("{message}.{}", jsonwebtoken::crypto::sign(message.as_bytes(), &key.key, Algorithm::EdDSA).unwrap())
    };
    assert_eq!(standing(&server, &by_new_name(&named, "shop")).await, "buyer");
    assert_eq!(standing(&server, &by_new_name(&named, "other")).await, "401");
    assert_eq!(standing(&server, &by_new_name(&SigningKey::edwards("named"), "shop")).await, "401");

    // The next fetch that is due is five minutes away.
    let successor = SigningKey::elliptic("padded");
    provider.publish(vec![successor.public()]);
    until("a new key under a known id works", async || standing(&server, &successor.token()).await == "buyer").await;
}

#[tokio::test]
async fn a_socket_is_closed_when_its_key_is_withdrawn() {
    let (site, provider) = (Site::new().await.with("jwt_audience", "shop"), Provider::start().await);
    let (leaving, staying) = (SigningKey::edwards("leaving"), SigningKey::edwards("staying"));
    provider.publish(vec![leaving.public(), staying.public()]);
    let server = site.serve(&[("jwks_url", &provider.url), ("jwks_refresh_seconds", "1")]).await;
    let open = async |key: &SigningKey| Socket::open(&server.with_token(Some(key.token()))).await;
    let (mut closing, mut lasting) = (open(&leaving).await, open(&staying).await);

    provider.publish(vec![staying.public()]);
    assert_eq!(closing.next().await, json!({ "closed": 4403 }));
    lasting.subscribe("1", "{ viewer { id } }").await;
    assert_eq!(lasting.event().await["id"], "ann");
}
