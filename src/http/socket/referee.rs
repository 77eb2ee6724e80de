//! Enforces the graphql-transport-ws protocol on both ends of a WebSocket, where async-graphql's socket is lax.
//!
//! The referee sees each message as that socket reads or writes it, so the two agree on which operations are open.

use std::collections::HashSet;

use async_graphql::{Response, http::ClientMessage};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::graphql::RequestError;

/// A close code and its reason.
pub type Farewell = (u16, String);

#[derive(Default)]
pub struct Referee {
    is_initialised: bool,
    /// The ids of the operations that have begun and not ended.
    open: HashSet<String>,
}

#[derive(Deserialize)]
struct Envelope<P> {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    payload: Option<P>,
}

/// The payload of an outgoing result.
#[derive(Deserialize)]
struct Outcome {
    /// Present only in a response made by `refusal`, which is how one is recognised.
    extensions: Option<Value>,
    errors: Option<Value>,
}

impl Referee {
    /// Checks a message from the client. An error closes the socket.
    pub fn incoming(&mut self, message: &[u8]) -> Result<(), Farewell> {
        let invalid = || (4400, "Invalid message received".to_owned());
        ClientMessage::from_bytes(message).map_err(|_| invalid())?;
        let Envelope::<serde_json::Map<_, _>> { kind, id, .. } =
            serde_json::from_slice(message).map_err(|_| invalid())?;
        match (kind.as_str(), id.filter(|id| !id.is_empty())) {
            ("connection_init", _) if self.is_initialised => {
                return Err((4429, "Too many initialisation requests".into()));
            }
            ("connection_init", _) => self.is_initialised = true,
            ("subscribe", Some(_)) if !self.is_initialised => return Err((4401, "Unauthorized".into())),
            // A close reason has room for only 123 bytes, so the id is cut short.
            ("subscribe", Some(id)) if self.open.contains(&id) => {
                return Err((4409, format!("Subscriber for {} already exists", &id[..id.floor_char_boundary(80)])));
            }
            ("subscribe", Some(id)) => drop(self.open.insert(id)),
            ("complete", Some(id)) => drop(self.open.remove(&id)),
            ("ping" | "pong", _) => {}
            _ => return Err(invalid()),
        }
        Ok(())
    }

    /// Gives the message to send, with a refusal turned into an `error`. `None` if its operation is over: nothing may
    /// follow an `error`, or a client's `complete`.
    pub fn outgoing(&mut self, message: String) -> Option<String> {
        let envelope = serde_json::from_str::<Envelope<Outcome>>(&message).ok();
        let Some(Envelope { id: Some(id), payload, .. }) = envelope else { return Some(message) };
        match payload {
            Some(Outcome { extensions: None, .. }) => self.open.contains(&id).then_some(message),
            Some(Outcome { errors, .. }) => {
                self.open.remove(&id).then(|| json!({ "type": "error", "id": id, "payload": errors }).to_string())
            }
            None => self.open.remove(&id).then_some(message),
        }
    }
}

/// The response to an operation that did not run. async-graphql can send it only as a result, so it carries a mark by
/// which `outgoing` turns it into an `error` message.
pub fn refusal(error: RequestError) -> Response {
    Response::from_errors(error.into_errors()).extension("refused", true.into())
}
