//! TLS to Redis: which authorities are trusted, and which names a node's certificate may have.

use std::{path::Path, sync::Arc};

use anyhow::{Context, ensure};
use fred::types::config::{Server, TlsConnector};
use rustls::{
    ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        WebPkiServerVerifier,
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    },
    crypto::CryptoProvider,
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
};

/// Trusts the authority in `ca_file`, or else the system's. `hosts` are those of the URL.
pub fn connector(ca_file: Option<&Path>, hosts: &[Server]) -> anyhow::Result<TlsConnector> {
    let mut roots = RootCertStore::empty();
    match ca_file {
        Some(file) => add_authorities(&mut roots, file).context("cannot read redis_ca_file")?,
        None => drop(roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs)),
    }
    let provider = CryptoProvider::get_default().context("TLS is not set up")?;
    let standard = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone()).build();
    let verifier = NodeVerifier {
        standard: standard.context("the system trusts no authority: name one in redis_ca_file")?,
        url_names: hosts.iter().filter_map(|server| server.host.to_string().try_into().ok()).collect(),
    };
    let config = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions()?;
    Ok(config.dangerous().with_custom_certificate_verifier(Arc::new(verifier)).with_no_client_auth().into())
}

fn add_authorities(roots: &mut RootCertStore, file: &Path) -> anyhow::Result<()> {
    for certificate in CertificateDer::pem_file_iter(file)? {
        roots.add(certificate?)?;
    }
    ensure!(!roots.is_empty(), "it holds no certificate");
    Ok(())
}

/// Accepts a certificate that names either the node's IP address or a host of the URL. Clusters and Sentinels announce
/// nodes by IP address, and fred's `TlsHostMapping` would accept only one of the two names.
#[derive(Debug)]
struct NodeVerifier {
    standard: Arc<WebPkiServerVerifier>,
    url_names: Vec<ServerName<'static>>,
}

impl ServerCertVerifier for NodeVerifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let verify = |name| self.standard.verify_server_cert(certificate, intermediates, name, ocsp, now);
        let others = if matches!(name, ServerName::IpAddress(_)) { &self.url_names[..] } else { &[] };
        verify(name).or_else(|error| others.iter().find_map(|other| verify(other).ok()).ok_or(error))
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.standard.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.standard.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.standard.supported_verify_schemes()
    }
}
