//! The server that a crowd is sent to, and the connections to it.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use anyhow::{Context, bail, ensure};
use bytes::Bytes;
use futures_util::future::select_ok;
use http_body_util::Full;
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use rustls::{ClientConfig, RootCertStore, crypto::CryptoProvider, pki_types::ServerName};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    time::timeout,
};
use tokio_rustls::TlsConnector;
use url::{Position, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const PATH: &str = "/graphql";

pub type Connection = http1::SendRequest<Full<Bytes>>;

pub struct Target {
    /// The connections are dealt out among them.
    pub addresses: Vec<SocketAddr>,
    /// The `Host` header.
    pub host: String,
    pub path: String,
    /// For https, with the name that the certificate must have.
    tls: Option<(TlsConnector, ServerName<'static>)>,
}

impl Target {
    pub fn plain(host: String, addresses: Vec<SocketAddr>) -> Self {
        Self { addresses, host, path: PATH.into(), tls: None }
    }

    /// The URL's path counts only if it ends in /graphql, as it does where a proxy adds a prefix.
    pub fn of(url: &Url) -> anyhow::Result<Self> {
        let tls = match url.scheme() {
            "http" => None,
            "https" => {
                let name = url.host_str().unwrap_or_default().trim_matches(['[', ']']).to_owned();
                Some((trusting_the_system()?, name.try_into()?))
            }
            _ => bail!("--url must begin with http:// or https://"),
        };
        let host = &url[Position::BeforeHost..Position::AfterPort];
        let addresses = url.socket_addrs(|| None).with_context(|| format!("cannot find {host}"))?;
        let path = Some(url.path().trim_end_matches('/')).filter(|path| path.ends_with(PATH)).unwrap_or(PATH);
        Ok(Self { addresses, host: host.into(), path: path.into(), tls })
    }

    pub fn is_on_loopback(&self) -> bool {
        self.addresses.iter().all(|address| address.ip().is_loopback() || address.ip().is_unspecified())
    }

    /// Keeps one address, since a name may have one of a family on which the server does not listen.
    pub async fn keep_first_reachable(&mut self) -> anyhow::Result<()> {
        ensure!(!self.addresses.is_empty(), "the server's name has no address");
        let attempts = self.addresses.iter().map(|it| Box::pin(async { self.connect(*it).await.map(|_| *it) }));
        let first = select_ok(attempts).await?.0;
        self.addresses = vec![first];
        Ok(())
    }

    pub async fn connect(&self, address: SocketAddr) -> anyhow::Result<Connection> {
        let connecting = async {
            let socket = TcpStream::connect(address).await?;
            socket.set_nodelay(true)?;
            match &self.tls {
                Some((tls, name)) => speak_http(tls.connect(name.clone(), socket).await?).await,
                None => speak_http(socket).await,
            }
        };
        let connected = async { timeout(CONNECT_TIMEOUT, connecting).await? };
        connected.await.with_context(|| format!("cannot reach a server at {address}"))
    }
}

/// `SSL_CERT_FILE` names other authorities.
fn trusting_the_system() -> anyhow::Result<TlsConnector> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let provider = CryptoProvider::get_default().context("TLS is not set up")?;
    let config = ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions()?;
    Ok(Arc::new(config.with_root_certificates(roots).with_no_client_auth()).into())
}

async fn speak_http(socket: impl AsyncRead + AsyncWrite + Unpin + Send + 'static) -> anyhow::Result<Connection> {
    let (connection, driver) = http1::handshake(TokioIo::new(socket)).await?;
    tokio::spawn(driver);
    Ok(connection)
}
