//! TLS to Redis and MySQL, with a private certificate authority.

use std::path::Path;

use flashgate::local::{LocalMysql, LocalRedis, free_port};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::support::{redis::start_cluster, *};

/// Writes a new authority's certificate, and a server's certificate and key from it for `host`.
pub fn issue(folder: &Path, name: &str, host: &str) -> [String; 3] {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, name);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new([host.into()]).unwrap().signed_by(&key, &authority).unwrap();
    [("ca", authority.pem()), ("certificate", certificate.pem()), ("key", key.serialize_pem())].map(|(part, pem)| {
        let path = folder.join(format!("{name}-{part}.pem"));
        std::fs::write(&path, pem).unwrap();
        path.to_str().unwrap().into()
    })
}

#[tokio::test]
async fn both_servers_are_reached_by_tls_and_checked() {
    let folder = tempfile::tempdir().unwrap();
    let ([ca, certificate, key], [other_ca, ..]) =
        (issue(folder.path(), "ours", "127.0.0.1"), issue(folder.path(), "theirs", "127.0.0.1"));
    let port = free_port().unwrap().to_string();
    let redis_options =
        ["--tls-port", &port, "--tls-cert-file", &certificate, "--tls-key-file", &key, "--tls-auth-clients", "no"];
    let redis = LocalRedis::start(&folder.path().join("redis"), &redis_options).await.unwrap();
    let mysql = LocalMysql::start(
        &folder.path().join("mysql"),
        &[&format!("--ssl-cert={certificate}"), &format!("--ssl-key={key}")],
    )
    .await
    .unwrap();

    let site = Site::on(&redis.url(), &mysql.url()).await;
    site.execute("CREATE USER careful@'%' IDENTIFIED BY 'pass' REQUIRE SSL; GRANT ALL ON *.* TO careful@'%'").await;
    let database_url = site.database_url.replace("root@", "careful:pass@");
    let site = site.with("database_url", &database_url).with("redis_url", &format!("rediss://127.0.0.1:{port}"));
    let site = site.with("database_ca_file", &ca).with("redis_ca_file", &ca);

    let server = site.serve(&[]).await;
    server.buyer("ann").win(&server.admin().open_sale(1).await).await;
    site.check_promises(&server).await;

    for (setting, file, message) in [
        ("redis_ca_file", &*other_ca, "cannot reach Redis"),
        ("database_ca_file", &other_ca, "cannot reach MySQL"),
        ("database_ca_file", "", "cannot reach MySQL"),
    ] {
        // Not even an API, which can do without MySQL, starts with a certificate that is wrong.
        let refusal = site.refusal(&[(setting, file), ("role", "api")]).await;
        assert!(refusal.contains(message), "{refusal}");
    }
}

#[tokio::test]
async fn a_cluster_that_announces_addresses_may_be_certified_by_name_or_by_address() {
    for (certified, is_trusted) in [("localhost", true), ("127.0.0.1", true), ("other.example", false)] {
        let folder = tempfile::tempdir().unwrap();
        let [ca, certificate, key] = issue(folder.path(), "ours", certified);
        let nodes = start_cluster(|| {
            let port = free_port().unwrap().to_string();
            let files = ["--tls-cert-file", &certificate, "--tls-key-file", &key, "--tls-ca-cert-file", &ca];
            let uses =
                ["--tls-port", &port, "--tls-cluster", "yes", "--tls-replication", "yes", "--tls-auth-clients", "no"];
            files.into_iter().chain(uses).map(Into::into).collect()
        })
        .await;
        let (_, port): (String, String) = nodes[0].ask(&["CONFIG", "GET", "tls-port"]).await;
        let host = if is_trusted { certified } else { "localhost" };
        let site = Site::on_redis(&format!("rediss-cluster://{host}:{port}")).await.with("redis_ca_file", &ca);
        if is_trusted {
            let server = site.serve(&[]).await;
            server.buyer("ann").win(&server.admin().open_sale(1).await).await;
            site.check_promises(&server).await;
        } else {
            assert!(site.refusal(&[]).await.contains("cannot reach Redis"));
        }
    }
}

/// As the one that MySQL generates for itself.
#[tokio::test]
async fn a_mysql_certificate_for_no_host_of_ours_can_only_go_unchecked() {
    let folder = tempfile::tempdir().unwrap();
    let [ca, certificate, key] = issue(folder.path(), "ours", "other.example");
    let options = [&*format!("--ssl-cert={certificate}"), &format!("--ssl-key={key}")];
    let mysql = LocalMysql::start(&folder.path().join("mysql"), &options).await.unwrap();
    let site = Site::on(&site::shared_url("TEST_REDIS_URL"), &mysql.url()).await;
    let url = site.mysql_user("ALL").await + "&require_ssl=true";
    site.execute(&format!("ALTER USER {} REQUIRE SSL", site.prefix)).await;

    // When this fails the driver is mended, and docs/configuration.md can offer `verify_identity=false`.
    let by_authority = [("database_url", &*format!("{url}&verify_identity=false")), ("database_ca_file", &ca)];
    assert!(site.refusal(&by_authority).await.contains("not valid for name"));
    let server = site.serve(&[("database_url", &format!("{url}&verify_ca=false"))]).await;
    server.buyer("ann").win(&server.admin().open_sale(1).await).await;
}
