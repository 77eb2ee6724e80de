//! `flashgate rush`.

use std::sync::Arc;

use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use tokio::net::{TcpListener, TcpStream};

use crate::{bench::words, support::*, tls::issue};

#[tokio::test]
async fn a_rush_sells_out_with_new_buyers_each_time() {
    let site = Site::new().await.with("rate_limit", "on");
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_sale(450).await;
    let rush = async |flags: &str, settings: &[(&str, &str)]| {
        site.run(&words(&format!("rush {flags}")), &[&[("listen", &*server.address)], settings].concat()).await
    };

    let first = rush(&format!("{voucher} --buyers 300"), &[]).await;
    assert!(
        stdout(&first).contains(" 300  ACCEPTED\n") && String::from_utf8_lossy(&first.stderr).contains("real orders")
    );
    assert_eq!(site.count("orders").await, 300, "the crowd has waited");
    let by_url = format!("{voucher} --no-wait --buyers 200 --rate 2000 --url {}", server.url(""));
    let second = stdout(&rush(&by_url, &[("listen", "127.0.0.1:0")]).await);
    assert!(second.contains(" 150  ACCEPTED\n") && second.contains(" 50  SOLD_OUT\n"), "{second}");
    site.check_promises(&server).await;

    let pairs = server.admin().sale_with(21, json!({ "perBuyer": 2 })).await;
    let couples = stdout(&rush(&format!("{pairs} --buyers 15 --quantity 2"), &[]).await);
    assert!(couples.contains(" 10  ACCEPTED\n") && couples.contains(" 5  NOT_ENOUGH\n"), "{couples}");

    let draw = server.admin().sale_with(5, json!({ "beginsAt": in_seconds(600), "draw": {} })).await;
    let entered = rush(&format!("{draw} --buyers 40 --line"), &[]).await;
    assert!(stdout(&entered).contains(" 40  JOINED\n"));
    assert!(String::from_utf8_lossy(&entered.stderr).contains("real entries"));

    assert!(complaint(&rush("99 --buyers 5", &[]).await).contains("voucher 99 has no sale"));
    assert!(complaint(&rush("1", &[("jwt_secret", "")]).await).contains("jwt_secret is not set"));
    assert!(
        complaint(&rush("1 --buyers 2000", &[("jwt_secret", &"x".repeat(32))]).await).contains("another jwt_secret")
    );
}

/// A mapped address does not count as loopback, yet leads only to our own server if the question is skipped.
#[tokio::test]
async fn a_rush_asks_before_it_leaves_loopback() {
    let site = Site::new().await;
    let server = site.serve(&[]).await;
    let (voucher, url) = (server.admin().open_sale(5).await, server.url("").replace("127.0.0.1", "[::ffff:127.0.0.1]"));
    let said = complaint(&site.run(&["rush", &voucher, "--url", &url], &[]).await);
    assert!(said.contains("Go on?") && said.contains("nothing was sent"), "{said}");
    // The series appears with the first purchase, and this one is to be the only one.
    server.buyer("ann").win(&voucher).await;
    assert_eq!(server.metric("flashgate_seckill_total").await, 1.0);
}

#[tokio::test]
async fn a_rush_enters_a_members_sale_with_a_role_or_with_given_tokens() {
    let (site, file) = (Site::new().await, tempfile::NamedTempFile::new().unwrap());
    let server = site.serve(&[]).await;
    let voucher = server.admin().sale_with(50, json!({ "audience": { "role": "member" } })).await;
    let rush = async |flags: &str, settings: &[(&str, &str)]| {
        site.run(&words(&format!("rush {voucher} --json --url {} {flags}", server.url(""))), settings).await
    };
    let outcomes = |output| serde_json::from_str::<Value>(&stdout(&output)).unwrap()["outcomes"].take();
    assert_eq!(outcomes(rush("--buyers 5", &[]).await), json!({ "NOT_ELIGIBLE": 5 }));
    assert_eq!(outcomes(rush("--buyers 5 --role member", &[]).await), json!({ "ACCEPTED": 5 }));

    let token = async |name| stdout(&site.run(&["token", name, "--role", "member"], &[]).await).trim().to_owned();
    let (ann, bob, given) = (token("ann").await, token("bob").await, format!("--tokens {}", file.path().display()));
    std::fs::write(&file, format!("\u{feff}{ann}\r\n\r\nBearer {bob} \r\n")).unwrap();
    assert_eq!(outcomes(rush(&given, &[("jwt_secret", "")]).await), json!({ "ACCEPTED": 2 }));
    assert_eq!(site.count("orders WHERE buyer_id IN ('ann', 'bob')").await, 2);
    assert!(complaint(&rush(&format!("{given} --buyers 3"), &[]).await).contains("holds only 2 tokens"));

    std::fs::write(&file, format!("{ann}\nbob,{bob}\n")).unwrap();
    let said = complaint(&rush(&given, &[]).await);
    assert!(said.contains("line 2 is not a JWT") && !said.contains(&bob), "{said}");
}

#[tokio::test]
async fn a_rush_reaches_a_server_behind_https_only_if_it_trusts_the_certificate() {
    let (site, folder) = (Site::new().await, tempfile::tempdir().unwrap());
    let server = site.serve(&[]).await;
    let voucher = server.admin().open_sale(5).await;
    let ([ca, certificate, key], [other_ca, ..]) =
        (issue(folder.path(), "ours", "127.0.0.1"), issue(folder.path(), "theirs", "127.0.0.1"));
    let (chain, key) =
        (vec![CertificateDer::from_pem_file(certificate).unwrap()], PrivateKeyDer::from_pem_file(key).unwrap());
    let config =
        rustls::ServerConfig::builder_with_provider(rustls::crypto::CryptoProvider::get_default().unwrap().clone())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .unwrap();
    let (tls, listener) =
        (tokio_rustls::TlsAcceptor::from(Arc::new(config)), TcpListener::bind("127.0.0.1:0").await.unwrap());
    let (url, behind) = (format!("https://{}", listener.local_addr().unwrap()), server.address.clone());
    tokio::spawn(async move {
        while let Ok((socket, _)) = listener.accept().await {
            let (accepting, behind) = (tls.accept(socket), behind.clone());
            tokio::spawn(async move {
                tokio::io::copy_bidirectional(&mut accepting.await?, &mut TcpStream::connect(behind).await?).await
            });
        }
    });

    let rush = async |authority: &str| {
        let mut command = site.command(&["rush", &voucher, "--buyers", "8", "--connections", "4", "--url", &url], &[]);
        command.env("SSL_CERT_FILE", authority).env_remove("SSL_CERT_DIR").output().await.unwrap()
    };
    assert!(complaint(&rush(&other_ca).await).contains("invalid peer certificate"));
    let tally = stdout(&rush(&ca).await);
    assert!(tally.contains(" 5  ACCEPTED\n") && tally.contains(" 3  SOLD_OUT\n"), "{tally}");
}
