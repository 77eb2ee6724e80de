//! Reads Redis's answers to stream commands.

use fred::types::Value;

use crate::{domain::queue::Batch, gate::wire};

/// The messages of one reply: their ids in the stream, and all their orders as one batch.
#[derive(Default)]
pub struct Messages {
    pub ids: Vec<String>,
    pub batch: Batch,
}

fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        _ => &[],
    }
}

/// The id and the text of each message, in a list as XRANGE gives it.
pub fn entries(list: &Value) -> impl Iterator<Item = (String, &[u8])> {
    items(list).iter().filter_map(|entry| {
        let [id, fields] = items(entry) else { return None };
        Some((id.as_string()?, items(fields).get(1).and_then(Value::as_bytes).unwrap_or_default()))
    })
}

impl Messages {
    /// From XREAD or XREADGROUP on one stream: `[[name, messages]]`, or nil.
    pub fn from_read(reply: &Value) -> Self {
        items(reply).first().map(Self::from_second_item).unwrap_or_default()
    }

    /// From XAUTOCLAIM: `[cursor, messages, deleted ids]`. The sweeper carries the deleted ones.
    pub fn from_claim(reply: &Value) -> Self {
        Self::from_second_item(reply)
    }

    fn from_second_item(reply: &Value) -> Self {
        items(reply).get(1).map(Self::from_range).unwrap_or_default()
    }

    /// From XRANGE.
    pub fn from_range(list: &Value) -> Self {
        let mut messages = Self::default();
        for (id, message) in entries(list) {
            messages.ids.push(id);
            wire::add_message(&mut messages.batch, message);
        }
        messages
    }
}
