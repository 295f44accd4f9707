//! Classifies a failed request by what can be done about it, and words it for the user.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::Value;

use super::api::{NoTools, Overflow};
use super::endpoint::{Endpoint, Provider};

const LONGEST_QUOTE: usize = 600;

/// Stream decoders pass it through as their error's cause. The user sees [`Self::into_error`].
#[derive(Debug, thiserror::Error)]
#[error("the reply could not be read")]
pub enum RequestError {
    Unreachable(String),
    /// The reply stopped short, or made no sense.
    Broken(String),
    Stalled(Duration),
    Server(ErrorResponse),
    /// To ask again would change nothing. The text includes the next step.
    Fatal(String),
}

/// An error that the server sent, as a status or in the middle of a stream.
#[derive(Debug, Default)]
pub struct ErrorResponse {
    pub status: Option<u16>,
    pub body: Value,
    pub request_id: Option<String>,
    pub retry_after: Option<Duration>,
    pub should_retry: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Key,
    Balance,
    NotFound,
    Overflow,
    NoTools,
    Transient,
    Rejected,
}

impl RequestError {
    pub fn in_stream(body: &Value) -> Self {
        Self::Server(ErrorResponse { body: body.clone(), ..ErrorResponse::default() })
    }

    pub fn ended_early() -> Self {
        Self::Broken("the stream ended before the reply did".to_owned())
    }

    pub fn too_large(limit_mib: usize) -> Self {
        Self::Fatal(format!(
            "the reply is over the limit of {limit_mib} MiB. Check that the server keeps to the output limit"
        ))
    }

    /// What happened, in one line.
    pub fn cause(&self, endpoint: &Endpoint) -> String {
        let text = match self {
            Self::Unreachable(text) => format!("cannot reach {}: {text}", endpoint.address()),
            Self::Broken(text) | Self::Fatal(text) => text.clone(),
            Self::Stalled(wait) => format!("the reply stalled for {} s", wait.as_secs()),
            Self::Server(response) => response.quote(),
        };
        // Masked before it is cut, or half a key could stay.
        let text = endpoint.secrets.redact(&text).replace(char::is_control, " ");
        let mut line = text.split_whitespace().collect::<Vec<_>>().join(" ");
        if line.len() > LONGEST_QUOTE {
            line.replace_range(line.floor_char_boundary(LONGEST_QUOTE).., "…");
        }
        line.trim_end_matches('.').to_owned()
    }

    /// The error that ends the request, after `attempts` tries.
    pub fn into_error(self, endpoint: &Endpoint, attempts: u32) -> anyhow::Error {
        let (name, address, cause) = (&endpoint.name, endpoint.address(), self.cause(endpoint));
        let gave_up = format!("{name} at {address} failed on attempt {attempts}: {cause}");
        anyhow::Error::msg(match self {
            Self::Unreachable(_) if endpoint.provider == Provider::Ollama => {
                format!("{cause}. Check that `ollama serve` is running, and `base_url`.")
            }
            Self::Unreachable(_) => format!(
                "{cause}. Check that the server is running, and that `base_url` and any proxy are right."
            ),
            Self::Broken(_) => format!("{gave_up}. Check the server and `base_url`; try again."),
            Self::Stalled(_) => {
                format!("{gave_up}. If the model is just slow, raise `provider.stall_timeout`.")
            }
            Self::Fatal(_) => format!("{name} at {address}: {cause}."),
            Self::Server(response) => match response.kind() {
                Kind::Key => match &endpoint.key_variable {
                    Some(variable) => format!(
                        "{address} refuses the key in {variable} ({cause}). Put a key there that may use {name}."
                    ),
                    None => format!(
                        "{address} wants a key ({cause}). Set REIN_API_KEY for the main model, or name a variable in `api_key_env`."
                    ),
                },
                Kind::Balance => format!(
                    "the credit or spending limit for {name} has run out ({cause}). Top up the balance at the provider, or choose another model."
                ),
                Kind::NotFound if endpoint.provider == Provider::Ollama => format!(
                    "{address} does not know the model {0} ({cause}). Run `ollama pull {0}`.",
                    endpoint.model
                ),
                Kind::NotFound => format!(
                    "{address} does not know the model {}, or the path ({cause}). Check the model's name, and `base_url`, which mostly ends in /v1.",
                    endpoint.model
                ),
                Kind::Overflow => {
                    let message = format!(
                        "the request does not fit the window of {name} ({cause}). Set `context_window` to what the server allows, or give the server a larger window."
                    );
                    return Overflow { window: response.window(), message }.into();
                }
                Kind::NoTools => {
                    return NoTools { message: format!("{name} cannot call tools ({cause})") }
                        .into();
                }
                Kind::Transient => match response.retry_after {
                    Some(wait) => format!("{gave_up}. Try again in {} s.", wait.as_secs().max(1)),
                    None => format!("{gave_up}. Try again later, or raise `provider.retries`."),
                },
                Kind::Rejected => format!(
                    "{name} at {address} rejects the request ({cause}). Check the model's name, `max_output_tokens` and the `[provider]` settings."
                ),
            },
        })
    }
}

impl ErrorResponse {
    /// The error itself, out of whichever wrapping the protocol gives it.
    fn error(&self) -> &Value {
        let body = self.body.get(0).unwrap_or(&self.body);
        body.get("error").filter(|it| !it.is_null()).unwrap_or(body)
    }

    fn quote(&self) -> String {
        let error = self.error();
        let message =
            [error, &error["message"], &error["detail"]].into_iter().find_map(Value::as_str);
        let message = message.map_or_else(|| error.to_string(), str::to_owned);
        let request_id = self.request_id.as_deref().or(self.body["request_id"].as_str());
        let parts = [
            self.status.map(|status| format!("HTTP {status}")),
            request_id.map(|id| format!("request {id}")),
            error["param"].as_str().map(|name| format!("parameter {name}")),
            Some(message).filter(|it| !it.trim().is_empty()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(": ")
    }

    pub fn mentions(&self, phrases: &[&str]) -> bool {
        let text = self.error().to_string().to_lowercase();
        phrases.iter().any(|phrase| text.contains(phrase))
    }

    pub fn kind(&self) -> Kind {
        let code = self.error()["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        match self.status.or(code) {
            Some(402) => Kind::Balance,
            _ if self.mentions(BALANCE) => Kind::Balance,
            Some(401 | 403) => Kind::Key,
            Some(408 | 409 | 429) => Kind::Transient,
            Some(413) => Kind::Overflow,
            _ if self.mentions(OVERFLOW) => Kind::Overflow,
            _ if self.mentions(NO_TOOLS) => Kind::NoTools,
            _ if self.mentions(KEY) => Kind::Key,
            Some(404) => Kind::NotFound,
            _ if self.mentions(NOT_FOUND) => Kind::NotFound,
            Some(300..=499 | 501) => Kind::Rejected,
            None if self.mentions(&["invalid_request", "invalid_prompt", "policy"]) => {
                Kind::Rejected
            }
            _ => Kind::Transient,
        }
    }

    /// The window that an overflow names.
    fn window(&self) -> Option<u32> {
        static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
            let before =
                r#""n_ctx":|context length is |tokens > |tokens allowed \(|context size \("#;
            Regex::new(&format!("(?:{before})([0-9]+)")).expect("the pattern is valid")
        });
        let window = LIMIT.captures(&self.error().to_string())?[1].parse().ok();
        window.filter(|tokens| *tokens > 0)
    }
}

const BALANCE: &[&str] = &[
    "insufficient_quota",
    "enforced_spend_limit_reached",
    "billing_error",
    "credit balance",
    "insufficient balance",
];
const OVERFLOW: &[&str] = &[
    "exceed_context_size_error",
    "context_length_exceeded",
    "exceeds the context",
    "exceeds the available context",
    "exceed context limit",
    "maximum context length",
    "prompt is too long",
    "too large to process",
    "larger than the max context size",
    "exceeds the maximum number of tokens",
];
const NO_TOOLS: &[&str] = &[
    "does not support tool",
    "does not support function",
    "tools are not supported",
    "tools is not supported",
    "tool use is not supported",
    "calling is not supported",
    "calling is not enabled",
    "that support tool use",
    "--enable-auto-tool-choice",
    "tools param requires --jinja",
    "unsupported param: tools",
];
const KEY: &[&str] = &[
    "authentication_error",
    "permission_error",
    "invalid_api_key",
    "valid api key",
    "api key not valid",
];
const NOT_FOUND: &[&str] =
    &["model_not_found", "not_found_error", "model not exist", "not a valid model"];

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn errors_are_classified_by_their_words_where_the_status_misleads() {
        let cases = [
            (400, "the input length exceeds the context length", Kind::Overflow, None),
            (
                400,
                "The input token count (9) exceeds the maximum number of tokens allowed (8)",
                Kind::Overflow,
                Some(8),
            ),
            (413, "", Kind::Overflow, None),
            (429, "maximum context length per minute", Kind::Transient, None),
            (400, "gemma:2b does not support tools", Kind::NoTools, None),
            (404, "No endpoints found that support tool use", Kind::NoTools, None),
            (500, "tools param requires --jinja flag", Kind::NoTools, None),
            (400, "smollm2 does not support thinking", Kind::Rejected, None),
            (501, "This server does not support embeddings", Kind::Rejected, None),
            (503, "Loading model", Kind::Transient, None),
        ];
        for (status, message, kind, window) in cases {
            let body = json!({"error": message});
            let response = ErrorResponse { status: Some(status), body, ..ErrorResponse::default() };
            assert_eq!((response.kind(), response.window()), (kind, window), "{message}");
        }
    }
}
