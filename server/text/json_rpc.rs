//! JSON-RPC 2.0 messages as values, whichever protocol carries them.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::clip::cut;

/// The `error` of a response.
#[derive(Debug, Clone, Default, Serialize, Deserialize, thiserror::Error)]
#[serde(default)]
#[error("{message}{}", self.details())]
pub struct RpcError {
    pub code: i64,
    pub message: String,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub data: Value,
}

impl RpcError {
    pub const NOT_JSON: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const UNKNOWN_METHOD: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const INTERNAL: i64 = -32603;
    pub const NEEDS_LOGIN: i64 = -32000;
    pub const NOT_FOUND: i64 = -32002;

    pub fn new(code: i64, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: Value::Null }
    }

    pub fn unknown_method(method: &str) -> Self {
        Self::new(Self::UNKNOWN_METHOD, format!("Rein has no method `{}`", cut(method, 80)))
    }

    /// Many peers say only "Internal error", and put the cause in `data`.
    fn details(&self) -> String {
        let known = [&self.data, &self.data["details"], &self.data["message"]];
        match known.into_iter().find_map(Value::as_str) {
            _ if self.data.is_null() => String::new(),
            Some(cause) => format!(": {cause}"),
            None => format!(": {}", self.data),
        }
    }
}

#[derive(Debug)]
pub enum Incoming {
    Request { id: Value, method: String, params: Value },
    Notification { method: String, params: Value },
    Response { id: Value, result: Result<Value, RpcError> },
}

impl Incoming {
    /// Returns `None` if `message` is no request, notification or response.
    pub fn parse(message: Value) -> Option<Self> {
        let Value::Object(mut message) = message else { return None };
        let [id, method, params, result, error] =
            ["id", "method", "params", "result", "error"].map(|key| message.remove(key));
        let params = params.unwrap_or_default();
        Some(match (id, method, error.filter(|it| !it.is_null())) {
            (Some(id), Some(Value::String(method)), _) => Self::Request { id, method, params },
            (None, Some(Value::String(method)), _) => Self::Notification { method, params },
            (Some(id), None, Some(error)) => {
                Self::Response { id, result: Err(serde_json::from_value(error).ok()?) }
            }
            (Some(id), None, None) => Self::Response { id, result: Ok(result?) },
            _ => return None,
        })
    }
}

pub fn request(id: u64, method: &str, params: Value) -> Value {
    message([("id", id.into()), ("method", method.into()), ("params", params)])
}

pub fn notification(method: &str, params: Value) -> Value {
    message([("method", method.into()), ("params", params)])
}

pub fn response(id: Value, result: Result<Value, RpcError>) -> Value {
    message([("id", id), result.map_or_else(|it| ("error", json!(it)), |it| ("result", it))])
}

/// Takes the values over, where `json!` would copy them.
fn message<const N: usize>(fields: [(&str, Value); N]) -> Value {
    [("jsonrpc", "2.0".into())].into_iter().chain(fields).collect()
}
