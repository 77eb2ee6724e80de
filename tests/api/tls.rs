//! TLS to Redis and MySQL, with a private certificate authority.

use std::path::Path;

use flashgate::local::{LocalMysql, LocalRedis, free_port};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

use crate::support::*;

/// Writes a new authority's certificate, and a server's certificate and key from it.
fn issue(folder: &Path, name: &str) -> [String; 3] {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, name);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new(["127.0.0.1".into()]).unwrap().signed_by(&key, &authority).unwrap();
    [("ca", authority.pem()), ("certificate", certificate.pem()), ("key", key.serialize_pem())].map(|(part, pem)| {
        let path = folder.join(format!("{name}-{part}.pem"));
        std::fs::write(&path, pem).unwrap();
        path.to_str().unwrap().into()
    })
}

#[tokio::test]
async fn both_servers_are_reached_by_tls_and_checked() {
    let folder = tempfile::tempdir().unwrap();
    let ([ca, certificate, key], [other_ca, ..]) = (issue(folder.path(), "ours"), issue(folder.path(), "theirs"));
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
        let output = site.run(&["serve"], &[(setting, file), ("listen", "127.0.0.1:0")]).await;
        assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
    }
}
