//! Notices a stream that goes on and says nothing.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::error::RequestError;
use super::http::KEEP_ALIVE_FACTOR;

/// The fields that carry a piece of a reply, in any of the protocols.
const CONTENT: &[&str] = &[
    "content",
    "text",
    "delta",
    "refusal",
    "name",
    "arguments",
    "partial_json",
    "thinking",
    "reasoning",
    "reasoning_content",
    "summary",
    "signature",
    "data",
    "encrypted_content",
];
/// A sound stream has a few empty messages in a row, as where one block ends and the next begins.
const MAX_EMPTY_IN_A_ROW: u32 = 8;

pub struct Progress {
    patience: Duration,
    last_content: Instant,
    empty_in_a_row: u32,
}

impl Progress {
    pub fn new(patience: Duration) -> Self {
        Self { patience, last_content: Instant::now(), empty_in_a_row: 0 }
    }

    /// Empty deltas count as silence. Pings earn more patience, as a model may think unseen.
    pub fn note(&mut self, message: &Value) -> Result<(), RequestError> {
        if has_content(message) {
            (self.last_content, self.empty_in_a_row) = (Instant::now(), 0);
        } else if !matches!(message["type"].as_str(), Some("ping" | "keepalive")) {
            self.empty_in_a_row += 1;
        }
        let factor = if self.empty_in_a_row > MAX_EMPTY_IN_A_ROW { 1 } else { KEEP_ALIVE_FACTOR };
        let patience = self.patience * factor;
        if self.last_content.elapsed() > patience {
            Err(RequestError::Stalled(patience))
        } else {
            Ok(())
        }
    }
}

fn has_content(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_content),
        Value::Object(fields) => fields.iter().any(|(name, field)| match field {
            Value::String(text) => !text.is_empty() && CONTENT.contains(&name.as_str()),
            _ => has_content(field),
        }),
        _ => false,
    }
}
