//! An error that a server sent: what it says, and what can be done about it.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::Value;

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
    /// The key may be sound, and lack a permission, or come from the wrong region.
    Forbidden,
    Balance,
    NotFound,
    Overflow,
    NoTools,
    Transient,
    Rejected,
}

impl ErrorResponse {
    /// The error itself, out of whichever wrapping the protocol gives it.
    fn error(&self) -> &Value {
        let body = self.body.get(0).unwrap_or(&self.body);
        body.get("error").filter(|it| !it.is_null()).unwrap_or(body)
    }

    pub fn quote(&self) -> String {
        let error = self.error();
        let fields = [error, &error["message"], &error["detail"], &error["Message"]];
        let message = fields
            .into_iter()
            .find_map(Value::as_str)
            .map_or_else(|| error.to_string(), str::to_owned);
        let request_id = self.request_id.as_deref().or(self.body["request_id"].as_str());
        let parts = [
            self.status.map(|status| format!("HTTP {status}")),
            request_id.map(|id| format!("request {id}")),
            error["param"].as_str().map(|name| format!("parameter {name}")),
            Some(message).filter(|it| !it.trim().is_empty()),
            error["metadata"]["provider_name"].as_str().map(str::to_owned),
            self.upstream().map(|it| it.quote()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(": ")
    }

    /// OpenRouter's own message is "Provider returned error", and the real one lies within.
    fn upstream(&self) -> Option<Self> {
        let raw = self.error().pointer("/metadata/raw").filter(|it| !it.is_null())?;
        let body = raw
            .as_str()
            .and_then(|it| serde_json::from_str(it).ok())
            .unwrap_or_else(|| raw.clone());
        Some(Self { body, ..Self::default() })
    }

    /// The wait that the server asks for, in a header or in its own words.
    pub fn wait(&self) -> Option<Duration> {
        static WAIT: LazyLock<Regex> = LazyLock::new(|| {
            let lead = r#"retry_?delay[\\": ]+|retry[_-]after(?:_seconds)?[\\": ]+|(?:retry|try again) (?:in|after) "#;
            Regex::new(&format!(r"(?:{lead})(?:([0-9]+)h)?(?:([0-9]+)m)??([0-9]+(?:\.[0-9]+)?) ?(ms|milli|min|hour|m[^0-9a-z]|s|[^0-9a-z.])")).expect("the pattern is valid")
        });
        self.retry_after.or_else(|| {
            let text = self.error().to_string().to_lowercase();
            let found = WAIT.captures(&text)?;
            let number =
                |group| found.get(group).and_then(|it| it.as_str().parse().ok()).unwrap_or(0.0);
            let unit = match &found[4] {
                "ms" | "milli" => 0.001,
                "hour" => 3600.0,
                unit if unit.starts_with('m') => 60.0,
                _ => 1.0,
            };
            Duration::try_from_secs_f64(number(1) * 3600.0 + number(2) * 60.0 + number(3) * unit)
                .ok()
        })
    }

    /// The whole numbers in its message.
    pub fn numbers(&self) -> Vec<u32> {
        let message = Self { body: self.error().clone(), ..Self::default() }.quote();
        message
            .split(|it: char| !it.is_ascii_alphanumeric())
            .filter_map(|it| it.parse().ok())
            .collect()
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
            Some(401) => Kind::Key,
            Some(403) if self.mentions(KEY) => Kind::Key,
            Some(403) => Kind::Forbidden,
            // One request is over the account's tokens for a minute, so no wait would help.
            Some(429) if self.mentions(&["request too large for"]) => Kind::Overflow,
            Some(408 | 409 | 429) => Kind::Transient,
            Some(413) => Kind::Overflow,
            _ if self.mentions(OVERFLOW) => Kind::Overflow,
            _ if self.mentions(NO_TOOLS) => Kind::NoTools,
            _ if self.mentions(KEY) => Kind::Key,
            _ if self.mentions(&["permission_error"]) => Kind::Forbidden,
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
    pub fn window(&self) -> Option<u32> {
        static LIMIT: LazyLock<Regex> = LazyLock::new(|| {
            let before =
                Vec::from_iter(BEFORE_THE_WINDOW.iter().map(|it| regex::escape(it))).join("|");
            Regex::new(&format!("(?:{before})([0-9]+(?:,[0-9]{{3}})*)"))
                .expect("the pattern is valid")
        });
        let window = LIMIT.captures(&self.error().to_string().to_lowercase())?[1]
            .replace(',', "")
            .parse()
            .ok();
        window.filter(|tokens| *tokens > 0)
    }
}

const BALANCE: &[&str] = &[
    "insufficient_quota",
    "spend_limit_reached",
    "api usage limits",
    "budget has been exceeded",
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
    "context length of only",
    "greater than the context length",
    "context length only supports",
    "input is too long",
    "maximum prompt length",
    "exceeded model token limit",
    "longer than the model's context length",
    "`inputs` tokens + `max_new_tokens`",
    "range of input length",
    "context window exceeds limit",
    "reduce the length of the messages",
    "contextwindowexceedederror",
    "prompt exceeds max length",
    "context size has been exceeded",
];
const BEFORE_THE_WINDOW: &[&str] = &[
    "\"n_ctx\":",
    "n_ctx: ",
    "context length is ",
    "context length (",
    "context length of only ",
    "context length only supports ",
    "tokens > ",
    "tokens allowed (",
    "context size (",
    "maximum prompt length is ",
    "model token limit: ",
    "`max_new_tokens` must be <= ",
    "input length should be [1, ",
    "too large for model with ",
    "(tpm): limit ",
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
    "invalid_api_key",
    "invalid api key",
    "incorrect api key",
    "token is expired",
    "token has expired",
    "expiredtoken",
    "included in the request is",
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
            (
                429,
                "Request too large for m on tokens per min (TPM): Limit 30000, Requested 50000",
                Kind::Overflow,
                Some(30_000),
            ),
            (
                400,
                "the model is loaded with context length of only 4096 tokens",
                Kind::Overflow,
                Some(4096),
            ),
            (400, "Input is too long for requested model.", Kind::Overflow, None),
            (
                400,
                "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
                Kind::Overflow,
                Some(131_072),
            ),
            (400, "Your request exceeded model token limit: 262144", Kind::Overflow, Some(262_144)),
            (
                400,
                "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
                Kind::Overflow,
                Some(8192),
            ),
            (
                422,
                "`inputs` tokens + `max_new_tokens` must be <= 8193. Given: 9000",
                Kind::Overflow,
                Some(8193),
            ),
            (400, "Range of input length should be [1, 30720]", Kind::Overflow, Some(30_720)),
            (400, "invalid params, context window exceeds limit (2013)", Kind::Overflow, None),
            (
                429,
                "You have reached your specified workspace API usage limits.",
                Kind::Balance,
                None,
            ),
            (403, "Country, region, or territory not supported", Kind::Forbidden, None),
            (403, "The security token included in the request is expired", Kind::Key, None),
        ];
        for (status, message, kind, window) in cases {
            let body = json!({"error": message});
            let response = ErrorResponse { status: Some(status), body, ..ErrorResponse::default() };
            assert_eq!((response.kind(), response.window()), (kind, window), "{message}");
        }
    }

    #[test]
    fn a_wait_is_read_from_the_body() {
        for (error, seconds) in [
            (json!({"details": [{"retryDelay": "37s"}]}), Some(37.0)),
            (json!({"metadata": {"raw": "{\"retryDelay\": \"1.5s\"}"}}), Some(1.5)),
            (json!({"retry_after": 3, "code": 429}), Some(3.0)),
            (json!("Please try again in 250ms."), Some(0.25)),
            (json!("Please try again in 1m30s."), Some(90.0)),
            (json!("Please try again in 2m."), Some(120.0)),
            (json!("Please retry after 6 seconds."), Some(6.0)),
            (json!("Try again in 5 minutes"), Some(300.0)),
            (json!("Try again in a while"), None),
        ] {
            let response =
                ErrorResponse { body: json!({"error": error}), ..ErrorResponse::default() };
            assert_eq!(response.wait().map(|it| it.as_secs_f64()), seconds, "{error}");
        }
    }
}
