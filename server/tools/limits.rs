//! Refuses an argument that is too long to be meant, before any work is done on it.

use serde_json::Value;

use super::error::{ToolError, reject};

pub const MAX_PATH_BYTES: usize = 1024;
pub const MAX_NAME_BYTES: usize = 1024;
const MAX_ITEMS: usize = 100;

/// Texts of files and commands have limits of their own.
const MAX_BYTES: &[(&str, usize)] = &[
    ("path", MAX_PATH_BYTES),
    ("glob", MAX_PATH_BYTES),
    ("name", MAX_NAME_BYTES),
    ("new_name", MAX_NAME_BYTES),
    ("pattern", 8192),
    ("query", 8192),
    ("url", 8192),
    ("question", 32_768),
    ("options", MAX_NAME_BYTES),
];

pub fn check(arguments: &Value) -> Result<(), ToolError> {
    for (name, limit) in MAX_BYTES {
        let value = &arguments[name];
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        if items.len() > MAX_ITEMS {
            reject!("Not run: `{name}` has over {MAX_ITEMS} items. Send fewer.");
        }
        if items.iter().filter_map(Value::as_str).any(|it| it.len() > *limit) {
            reject!("Not run: `{name}` is over the limit of {limit} bytes. Send a shorter one.");
        }
    }
    Ok(())
}
