//! /graphql over graphql-transport-ws, with the limits that async-graphql's socket lacks.

pub mod referee;

use std::{
    net::IpAddr,
    sync::{Arc, OnceLock},
    time::Duration,
};

use async_graphql::{Data, Executor, http::WebSocketProtocols};
use async_graphql_poem::{GraphQLProtocol, GraphQLWebSocket};
use async_stream::stream;
use chrono::Utc;
use futures_util::{
    SinkExt, StreamExt, TryStreamExt,
    future::pending,
    sink,
    stream::{BoxStream, SplitSink, SplitStream, select_all},
};
use metrics::gauge;
use parking_lot::Mutex;
use poem::{
    FromRequest, IntoResponse, Request, Response,
    http::{StatusCode, header::SEC_WEBSOCKET_PROTOCOL},
    web::websocket::{Message, WebSocket, WebSocketConfig, WebSocketStream},
};
use serde_json::Value;
use tokio::{
    sync::{Notify, Semaphore, mpsc},
    time::{sleep, timeout},
};
use tokio_util::{
    sync::CancellationToken,
    task::{AbortOnDropHandle, TaskTracker},
};

use self::referee::{Farewell, Referee, refusal};
use super::{connections::server::ConnectionPermit, guard::Guard};
use crate::{
    domain::caller::Caller,
    graphql::{ApiError, OperationType, Params, Prepared, RequestError},
    telemetry::{request_id, with_request_id},
};

/// How often a socket is pinged. Pings keep proxies from closing a quiet socket, and find peers that are gone.
const PING_PERIOD: Duration = Duration::from_secs(20);
/// How long a closing socket waits for its unanswered operations. It is longer than a winner waits for the commit.
const LONGEST_WAIT_FOR_ANSWERS: Duration = Duration::from_secs(8);
/// How many operations beyond `max_socket_operations` may wait for their refusal. One more closes the socket.
const MOST_AWAITING_REFUSAL: usize = 100;
const PROTOCOL: WebSocketProtocols = WebSocketProtocols::GraphQLWS;
const BUFFER_BYTES: usize = 1024;

pub async fn upgrade(request: Request, guard: Arc<Guard>) -> poem::Result<Response> {
    let websocket = WebSocket::from_request_without_body(&request).await?;
    let mut offered = request.headers().get_all(SEC_WEBSOCKET_PROTOCOL).iter().flat_map(|line| line.to_str());
    if !offered.any(|line| line.split(',').any(|name| name.trim() == PROTOCOL.sec_websocket_protocol())) {
        let advice = "Offer the WebSocket protocol graphql-transport-ws, as the graphql-ws library does.";
        return Err(poem::Error::from_string(advice, StatusCode::BAD_REQUEST));
    }
    let most_bytes = Some(guard.settings.max_body_bytes);
    // The default buffers would cost 256 KiB for each watcher.
    let config = WebSocketConfig::default().read_buffer_size(BUFFER_BYTES).write_buffer_size(0);
    let config = config.max_message_size(most_bytes).max_frame_size(most_bytes);
    let (fouls, foul) = mpsc::channel(1);
    let session = Session(Arc::new(State {
        address: guard.address(&request),
        request_id: request_id(),
        operations: Semaphore::new(guard.settings.max_socket_operations),
        received: Arc::new(Semaphore::new(guard.settings.max_socket_operations + MOST_AWAITING_REFUSAL)),
        referee: Mutex::default(),
        fouls,
        guard,
        greeting: OnceLock::new(),
        greeted: Notify::new(),
        answering: TaskTracker::new(),
    }));
    let ((stop, tracked), place) =
        (session.0.guard.server.keep_running(), request.data::<Arc<ConnectionPermit>>().cloned());
    let upgraded =
        websocket.protocols([PROTOCOL.sec_websocket_protocol()]).config(config).on_upgrade(move |socket| async move {
            gauge!("flashgate_websockets").increment(1);
            session.serve(socket, foul, stop).await;
            gauge!("flashgate_websockets").decrement(1);
            drop((tracked, place));
        });
    Ok(upgraded.into_response())
}

/// One WebSocket's state, shared by its tasks and operations.
#[derive(Clone)]
struct Session(Arc<State>);

/// A caller, and what fires if the key that has signed their token is withdrawn.
type SignedIn = (Caller, Option<CancellationToken>);

struct State {
    guard: Arc<Guard>,
    address: IpAddr,
    /// The id of the HTTP request that opened the socket.
    request_id: Option<Arc<str>>,
    /// One permit for each running operation, up to `max_socket_operations`.
    operations: Semaphore,
    /// One permit for each operation that is running or waits to be refused. It needs a limit of its own, since
    /// async-graphql reads faster than it answers.
    received: Arc<Semaphore>,
    referee: Mutex<Referee>,
    /// Carries the client's violations of the protocol or its limits. The first one closes the socket.
    fouls: mpsc::Sender<Farewell>,
    /// The outcome of checking the token in `connection_init`. It is `Ok(None)` for a client without a token.
    greeting: OnceLock<Result<Option<SignedIn>, ApiError>>,
    greeted: Notify,
    /// Tracks the queries and mutations that have not been answered. The tracker is closed when the socket is about to
    /// close.
    answering: TaskTracker,
}

impl Session {
    async fn serve(self, socket: WebSocketStream, mut foul: mpsc::Receiver<Farewell>, stop: CancellationToken) {
        let (outgoing, incoming) = socket.split();
        let outgoing = Arc::new(Outgoing::new(outgoing));
        // `talk` has a task of its own, so that a subscription's update does not poll every branch of the `select!`
        // below.
        let talk = with_request_id(self.0.request_id.clone(), self.clone().talk(incoming, outgoing.clone()));
        let mut talk = AbortOnDropHandle::new(tokio::spawn(talk));
        let (farewell, answers_first): (Option<Farewell>, _) = tokio::select! {
            _ = &mut talk => (None, false),
            _ = keep_pinging(&outgoing) => (None, false),
            (code, reason) = self.until_unwelcome() => (Some((code, reason.into())), self.caller().is_some()),
            farewell = foul.recv() => (farewell, false),
            () = stop.cancelled() => (Some((1001, "The server is stopping".into())), self.0.greeting.get().is_some()),
        };
        self.0.answering.close();
        // As over HTTP, a winner who is waiting hears of the win before the server stops or the token's time ends.
        if answers_first {
            timeout(LONGEST_WAIT_FOR_ANSWERS, &mut talk).await.ok();
        }
        drop(talk);
        let close = async {
            let mut outgoing = outgoing.lock().await;
            if let Some((code, reason)) = farewell {
                outgoing.send(Message::close_with(code, reason)).await?;
            }
            outgoing.close().await
        };
        timeout(Duration::from_secs(1), close).await.ok();
    }

    /// Runs async-graphql's side of the protocol, with every message passing the referee.
    async fn talk(self, incoming: SplitStream<WebSocketStream>, outgoing: Arc<Outgoing>) {
        // The talk ends with this stream, once the last answer has been sent.
        // `select_all` polls it only when it has woken, and not for every update.
        let incoming = incoming.and_then(|message| self.clone().judge(message)).take_until(self.0.answering.wait());
        let incoming = select_all([Box::pin(incoming)]);
        // A slow client holds up its own subscriptions, and buffers nothing. A write that stalls times out.
        let sink = sink::unfold((), |(), message| async {
            let message = match message {
                Message::Text(text) => self.0.referee.lock().outgoing(text).map(Message::Text),
                other => Some(other),
            };
            match message {
                Some(message) => outgoing.lock().await.send(message).await,
                None => Ok(()),
            }
        });
        let greeter = self.clone();
        let graphql = GraphQLWebSocket::new_with_pair(sink, incoming, self.clone(), GraphQLProtocol(PROTOCOL));
        graphql.on_connection_init(move |parameters| greeter.greet(parameters)).serve().await;
    }

    /// Passes on a message that keeps to the protocol. For any other it reports a foul, which closes the socket, and
    /// never returns.
    async fn judge(self, message: Message) -> std::io::Result<Message> {
        let is_data = message.is_text() || message.is_binary();
        let verdict = if is_data { self.0.referee.lock().incoming(message.as_bytes()) } else { Ok(()) };
        let Err(farewell) = verdict else { return Ok(message) };
        self.0.fouls.try_send(farewell).ok();
        pending().await
    }

    async fn greet(self, parameters: Value) -> async_graphql::Result<Data> {
        let caller = match authorization(&parameters).or_else(|| authorization(&parameters["headers"])) {
            Some(value) => self.0.guard.auth.authenticate_for_long(value.as_bytes()).await.map(Some),
            None => Ok(None),
        };
        let is_welcome = self.0.greeting.get_or_init(|| caller).is_ok();
        self.0.greeted.notify_one();
        // Returning an error would close with 1002, which clients take for a broken server. `until_unwelcome` closes
        // the socket with the right code instead.
        if is_welcome { Ok(Data::default()) } else { pending().await }
    }

    /// Returns a close code and its reason once the client may not stay: it sent no `connection_init` in time, or its
    /// token was refused, has expired or has lost its key.
    async fn until_unwelcome(&self) -> (u16, &'static str) {
        timeout(Duration::from_secs(self.0.guard.settings.header_timeout_seconds), self.0.greeted.notified())
            .await
            .ok();
        match self.0.greeting.get() {
            None => (4408, "Connection initialisation timeout"),
            Some(Err(ApiError::Unauthenticated(reason))) => (4403, reason),
            Some(Err(_)) => (1013, "The identity provider is unavailable"),
            Some(Ok(None)) => pending().await,
            Some(Ok(Some((caller, withdrawn)))) => {
                let expiry = sleep((caller.expires_at - Utc::now()).to_std().unwrap_or_default());
                match withdrawn.clone().unwrap_or_default().run_until_cancelled_owned(expiry).await {
                    Some(()) => (4403, "The token has expired."),
                    None => (4403, "The token's key has been withdrawn."),
                }
            }
        }
    }

    fn caller(&self) -> Option<&Caller> {
        Some(&self.0.greeting.get()?.as_ref().ok()?.as_ref()?.0)
    }

    fn prepare(&self, request: async_graphql::Request) -> Result<Prepared, RequestError> {
        let extensions = serde_json::to_value(request.extensions).and_then(serde_json::from_value).ok();
        let params = Params {
            query: Some(request.query),
            operation_name: request.operation_name,
            variables: request.variables,
            extensions,
        };
        self.0.guard.prepare(params, &mut self.0.guard.meter(self.caller(), self.0.address))
    }
}

fn authorization(parameters: &Value) -> Option<&str> {
    let (_, value) = parameters.as_object()?.iter().find(|(name, _)| name.eq_ignore_ascii_case("authorization"))?;
    value.as_str().filter(|value| !value.is_empty())
}

type Outgoing = tokio::sync::Mutex<SplitSink<WebSocketStream, Message>>;

async fn keep_pinging(outgoing: &Outgoing) -> std::io::Result<()> {
    loop {
        sleep(PING_PERIOD).await;
        outgoing.lock().await.send(Message::ping([])).await?;
    }
}

impl Executor for Session {
    async fn execute(&self, request: async_graphql::Request) -> async_graphql::Response {
        self.execute_stream(request, None).next().await.unwrap_or_default()
    }

    fn execute_stream(
        &self,
        request: async_graphql::Request,
        _: Option<Arc<Data>>,
    ) -> BoxStream<'static, async_graphql::Response> {
        let Ok(received) = self.0.received.clone().try_acquire_owned() else {
            self.0.fouls.try_send((4429, "Too many operations".into())).ok();
            return futures_util::stream::empty().boxed();
        };
        let session = self.clone();
        Box::pin(stream! {
            let _received = received;
            let (guard, mut answering) = (&session.0.guard, Some(session.0.answering.token()));
            // The socket is closing. The operation is not begun, so the client can safely send it again on its next
            // socket.
            if session.0.answering.is_closed() {
                drop(answering);
                return pending().await;
            }
            let start = async {
                let most = guard.settings.max_socket_operations;
                let too_many = |_| ApiError::BadRequest(format!("A socket can run {most} operations at once (max_socket_operations)."));
                let slot = session.0.operations.try_acquire().map_err(too_many)?;
                let (prepared, caller) = (session.prepare(request)?, session.caller().cloned());
                Ok(match prepared.kind {
                    // A subscription mostly waits, so it takes no place in a lane, and a closing socket does not wait
                    // for it.
                    OperationType::Subscription => {
                        answering = None;
                        (guard.engine.subscribe(prepared, caller)?.boxed(), slot)
                    }
                    _ => {
                        let budget = guard.engine.budget([&prepared]);
                        (futures_util::stream::iter([guard.execute(prepared, caller, &budget).await?]).boxed(), slot)
                    }
                })
            };
            match Box::pin(start).await {
                Ok((responses, _slot)) => {
                    for await response in responses {
                        yield response;
                    }
                }
                Err(error) => yield refusal(error),
            }
            drop(answering);
        })
    }
}
