//! Reads arguments that are not quite JSON.

use jsonc_parser::ParseOptions;
use serde_json::{Value, json};

/// The error is the strict parser's, which says where the fault is.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    if text.trim().is_empty() {
        return Ok(json!({}));
    }
    // A further escape, or a missing comma, could be a slip that changes the text of an edit.
    let options = ParseOptions {
        allow_extended_string_escapes: false,
        allow_missing_commas: false,
        ..ParseOptions::default()
    };
    serde_json::from_str(text)
        .or_else(|error| jsonc_parser::parse_to_serde_value(text, &options).map_err(|_| error))
}
