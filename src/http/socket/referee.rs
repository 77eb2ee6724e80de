//! Holds both ends of a WebSocket to graphql-transport-ws, where async-graphql's socket is lax.
//!
//! It sees each message as that socket reads or writes it, so the two agree on which operations are open.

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
    open: HashSet<String>,
}

#[derive(Deserialize)]
struct Envelope<P> {
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    payload: Option<P>,
}

#[derive(Deserialize)]
struct Outcome {
    /// Only `refusal` sets any.
    extensions: Option<Value>,
    errors: Option<Value>,
}

impl Referee {
    /// An error closes the socket.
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
            // A reason has room for 123 bytes.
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

    /// `None` for a message about an operation that is over: nothing follows an `error`, or a client's `complete`.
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

/// async-graphql can only send it as a result. `outgoing` knows it by its mark, and makes it an `error`.
pub fn refusal(error: RequestError) -> Response {
    Response::from_errors(error.into_errors()).extension("refused", true.into())
}
