//! Accepts connections and hands their requests to poem.
//!
//! poem's own server has no TCP_NODELAY, header timeout or cap on connections, spins when it cannot
//! accept, and does not wait for WebSockets.

use std::{
    collections::VecDeque,
    convert::Infallible,
    net::SocketAddr,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::Context;
use futures_util::future::select;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use poem::{
    Endpoint,
    http::{HeaderValue, StatusCode, header, uri::Scheme},
    web::{LocalAddr, RemoteAddr},
};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpSocket, TcpStream},
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{sleep, timeout},
};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::{
    sync::CancellationToken,
    task::{AbortOnDropHandle, TaskTracker, task_tracker::TaskTrackerToken},
};

use super::{
    backpressure::{Backpressure, Schedule},
    watchdog::Watchdog,
};
use crate::{
    config::Settings,
    domain::error::Error,
    graphql::{ApiError, RequestError},
    http::request_id,
    telemetry,
};

const LISTEN_BACKLOG: u32 = 8192;
const LARGEST_HEAD_BYTES: usize = 64 * 1024;
/// The most connections beyond `max_connections` that are kept open to be told that the server is full.
const MOST_TURNED_AWAY_AT_ONCE: usize = 256;

/// Raises the limit on open files to the hard limit. The usual soft limit of 1,024 is far too low for a crowd.
pub fn raise_file_limit() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum.or(Some(10_240)), maximum }).ok();
}

pub fn bind(address: SocketAddr) -> anyhow::Result<TcpListener> {
    raise_file_limit();
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(LISTEN_BACKLOG)
    };
    listen().with_context(|| format!("cannot listen on {address}"))
}

/// A handle that starts listeners, and drains and stops them together with their connections.
#[derive(Clone, Default)]
pub struct Server {
    draining: Arc<AtomicBool>,
    stop: CancellationToken,
    connections: TaskTracker,
}

impl Server {
    pub fn accept(&self, listener: TcpListener, routes: impl Endpoint + 'static, settings: &Settings) {
        let mut http = http1::Builder::new();
        http.header_read_timeout(None);
        // Our answers are small, so one copy costs less than a vectored write.
        http.max_buf_size(LARGEST_HEAD_BYTES).writev(false);
        let acceptor = Acceptor {
            server: self.clone(),
            http,
            routes: Arc::new(routes),
            places: Arc::new(Semaphore::new(settings.max_connections)),
            refusals: VecDeque::new(),
            schedule: Schedule::default(),
            head_timeout: Duration::from_secs(settings.header_timeout_seconds),
            idle_timeout: Duration::from_secs(settings.idle_timeout_seconds.max(settings.header_timeout_seconds)),
            write_timeout: Duration::from_secs(settings.body_timeout_seconds),
        };
        tokio::spawn(self.stop.clone().run_until_cancelled_owned(acceptor.run(listener)));
    }

    /// Registers work that outlives its request. The work must end when the first token fires, and `stop` waits until
    /// the second is dropped.
    pub fn keep_running(&self) -> (CancellationToken, TaskTrackerToken) {
        (self.stop.child_token(), self.connections.token())
    }

    /// Goes on serving, but fails /readyz and closes each connection after its answer, so that clients move away.
    pub fn drain(&self) {
        self.draining.store(true, Ordering::Relaxed);
    }

    pub fn is_draining(&self) -> bool {
        self.draining.load(Ordering::Relaxed)
    }

    /// Accepts no more, and waits for the requests in flight.
    pub async fn stop(&self) {
        self.stop.cancel();
        self.connections.close();
        self.connections.wait().await;
    }
}

/// One of `max_connections`. A request for an upgrade carries it, so that its WebSocket can keep it.
pub struct ConnectionPermit {
    _permit: OwnedSemaphorePermit,
}

impl ConnectionPermit {
    fn new(permit: OwnedSemaphorePermit) -> Self {
        metrics::gauge!("flashgate_connections").increment(1);
        Self { _permit: permit }
    }
}

impl Drop for ConnectionPermit {
    fn drop(&mut self) {
        metrics::gauge!("flashgate_connections").decrement(1);
    }
}

struct Acceptor<E> {
    server: Server,
    http: http1::Builder,
    routes: Arc<E>,
    places: Arc<Semaphore>,
    /// The tasks that answer connections beyond `max_connections`, newest first. The oldest is dropped to make room, so
    /// that silent clients cannot keep a health probe out.
    refusals: VecDeque<AbortOnDropHandle<()>>,
    schedule: Schedule,
    head_timeout: Duration,
    idle_timeout: Duration,
    /// How long a client may leave our writes unread.
    write_timeout: Duration,
}

impl<E: Endpoint + 'static> Acceptor<E> {
    async fn run(mut self, listener: TcpListener) {
        loop {
            match listener.accept().await {
                Ok((stream, peer)) => self.serve(stream, peer),
                Err(error) => {
                    telemetry::warn_sparingly("accepting a connection", &error);
                    sleep(Duration::from_millis(50)).await;
                }
            }
        }
    }

    fn serve(&mut self, stream: TcpStream, peer: SocketAddr) {
        let Ok(place) = self.places.clone().try_acquire_owned() else { return self.turn_away(stream) };
        stream.set_nodelay(true).ok();
        let (watchdog, stream) = Watchdog::watch(stream);
        let backpressure = Backpressure::new(self.schedule.clone());
        let shared = Arc::new((self.routes.clone(), backpressure, watchdog.clone(), self.server.clone()));
        let place = Arc::new(ConnectionPermit::new(place));
        let service = service_fn(move |request| {
            let mut request =
                poem::Request::from((request, LocalAddr::default(), RemoteAddr(peer.into()), Scheme::HTTP));
            if request.headers().contains_key(header::UPGRADE) {
                request.set_data(place.clone());
            }
            let shared = shared.clone();
            async move {
                let (routes, backpressure, watchdog, server) = &*shared;
                watchdog.note_request();
                backpressure.wait().await;
                let id = request_id::of(request.headers());
                let echo = id.as_deref().and_then(|id| HeaderValue::from_str(id).ok());
                let mut response = telemetry::with_request_id(id, routes.get_response(request)).await;
                response.headers_mut().extend(echo.map(|id| (request_id::HEADER, id)));
                backpressure.note(&response);
                if response.status() != StatusCode::SWITCHING_PROTOCOLS {
                    watchdog.note_answer();
                    if server.is_draining() {
                        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
                    }
                }
                Ok::<_, Infallible>(hyper::Response::from(response))
            }
        });
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(self.write_timeout));
        let connection = self.http.serve_connection(TokioIo::new(Box::pin(stream)), service).with_upgrades();
        let (stop, head_timeout, idle_timeout) = (self.server.stop.child_token(), self.head_timeout, self.idle_timeout);
        self.server.connections.spawn(async move {
            let (mut connection, mut overdue) = (pin!(connection), pin!(watchdog.bark(head_timeout, idle_timeout)));
            if stop.run_until_cancelled(select(&mut connection, &mut overdue)).await.is_none() {
                connection.as_mut().graceful_shutdown();
                select(connection, overdue).await;
            }
        });
    }

    fn turn_away(&mut self, stream: TcpStream) {
        let refusal = tokio::spawn(async { _ = timeout(Duration::from_secs(1), answer_when_full(stream)).await });
        self.refusals.push_front(AbortOnDropHandle::new(refusal));
        self.refusals.truncate(MOST_TURNED_AWAY_AT_ONCE);
    }
}

/// Answers a connection beyond `max_connections` with 503. /healthz still gets 200, so that a supervisor does not
/// restart a server that is merely full.
async fn answer_when_full(mut stream: TcpStream) -> std::io::Result<()> {
    // Read the start of the request first, since a client drops an answer that comes before its request. No request is
    // shorter than these 14 bytes.
    let mut start = [0; 14];
    stream.read_exact(&mut start).await?;
    let mut words = start.split(|byte| matches!(byte, b' ' | b'?'));
    let answer = if words.nth(1) == Some(b"/healthz") {
        "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: 0\r\n\r\n".to_owned()
    } else {
        let full = ApiError::from(Error::unavailable("The server", "max_connections is reached"));
        let body = serde_json::json!({ "errors": RequestError::from(full).into_errors() }).to_string();
        let head =
            "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/json\r\nretry-after: 1\r\nconnection: close";
        format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
    };
    stream.write_all(answer.as_bytes()).await?;
    stream.shutdown().await?;
    // Closing with the request unread would reset the connection, and lose the answer.
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await.map(drop)
}
