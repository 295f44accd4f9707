//! What a wire protocol must provide, and the pieces that the protocols share.

use serde_json::{Value, json};

use super::api::{Finish, Request, ToolCall, Turn};
use super::endpoint::Endpoint;
use super::error::RequestError;
use super::http::Framing;
use super::providers::Api;
use super::quirks::Quirks;
use crate::config::Price;
use crate::run::Usage;

pub struct Protocol {
    pub path: fn(&Endpoint) -> String,
    pub framing: Framing,
    pub encode: fn(&Outgoing) -> Value,
    /// Takes one message of the stream.
    pub decode: fn(&mut PartialReply, &Value) -> Result<(), RequestError>,
    /// Moves what was gathered in `parts` to its place, once the stream has ended.
    pub conclude: fn(&mut PartialReply, &Outgoing),
}

/// A request, with all that is settled about how to send it.
pub struct Outgoing<'a> {
    pub endpoint: &'a Endpoint,
    pub request: &'a Request<'a>,
    pub temperature: Option<f64>,
    pub window: u32,
    pub info: ModelInfo,
    pub quirks: Quirks,
}

/// What a server or the catalogue says of a model.
#[derive(Debug, Clone, Copy, Default)]
pub struct ModelInfo {
    pub window: Option<u32>,
    pub output_limit: Option<u32>,
    pub reasoning: Option<Reasoning>,
    pub price: Option<Price>,
    pub accepts_temperature: bool,
    pub lacks_tools: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reasoning {
    Never,
    /// It takes an effort, which may be none.
    Optional,
    /// A Claude that takes a number of tokens to think with, and no effort.
    Budget,
    /// A Claude whose thinking is turned off with `between_tools`, and not with `disabled`.
    BetweenTools,
    Always,
}

/// A reply while it streams.
#[derive(Debug, Default)]
pub struct PartialReply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The stream's own numbers for the calls or blocks, in order of arrival.
    pub indexes: Vec<Option<u64>>,
    /// The protocol's own blocks or items.
    pub parts: Vec<Value>,
    /// What must go back with the turn. Null if nothing.
    pub replay: Value,
    /// The protocol's own counts of tokens, where they come in parts.
    pub counts: Value,
    pub usage: Usage,
    pub cache_write_tokens: u64,
    /// The server has sent reasoning apart from the text.
    pub has_thought: bool,
    /// Why the model or a filter refused.
    pub refusal: Option<String>,
    pub finish: Option<Finish>,
    /// Nothing more is coming, even if the connection stays open.
    pub is_over: bool,
}

impl Outgoing<'_> {
    /// What `turn` must take back, or null. Only the model that made it can read it.
    pub fn replay<'a>(&self, turn: &'a Turn) -> &'a Value {
        let is_ours = |opaque: &&Value| {
            opaque["maker"] == origin(self.endpoint) && !self.quirks.refuses_reasoning
        };
        turn.opaque.as_ref().filter(is_ours).map_or(&Value::Null, |opaque| &opaque["replay"])
    }

    /// The user's choice, or the nearest to it that the model allows.
    pub fn effort(&self) -> Option<&str> {
        let must_think = self.info.reasoning == Some(Reasoning::Always)
            || self.info.reasoning == Some(Reasoning::BetweenTools)
                && self.endpoint.api != Api::Messages;
        match self.endpoint.settings.reasoning_effort.as_deref()? {
            "none" if self.info.reasoning == Some(Reasoning::Never) => None,
            "none" if must_think => Some("low"),
            // Whether it always thinks or never does is unknown, and its own default suits both.
            "none" if self.quirks.refuses_not_to_think => None,
            effort => Some(effort),
        }
    }

    pub fn wants_cache(&self) -> bool {
        self.endpoint.settings.prompt_cache && !self.quirks.refuses_cache_hints
    }

    pub fn system(&self) -> Option<&str> {
        Some(self.request.system).filter(|text| !text.is_empty())
    }

    /// The system prompt as Chat Completions and Ollama take it.
    pub fn system_message(&self) -> Option<Value> {
        self.system().map(|text| json!({"role": "system", "content": text}))
    }

    /// The tools as Chat Completions and Ollama take them.
    pub fn function_tools(&self) -> Option<Value> {
        list(self.request.tools.iter().map(|tool| json!({"type": "function", "function": tool})))
    }
}

pub fn origin(endpoint: &Endpoint) -> String {
    format!("{} at {}", endpoint.name, endpoint.address())
}

/// Servers refuse an empty list where they accept none.
pub fn list(items: impl Iterator<Item = Value>) -> Option<Value> {
    let items: Vec<Value> = items.collect();
    (!items.is_empty()).then(|| items.into())
}

/// An object without its null fields, which is how an unset option is left out.
pub fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

/// A call's arguments for the history, where servers fail on any that are not an object.
pub fn arguments_object(arguments: &str) -> Value {
    serde_json::from_str(arguments).ok().filter(Value::is_object).unwrap_or_else(|| json!({}))
}

/// The same as text, byte for byte where it is sound, so that the server's cache still matches.
pub fn arguments_text(arguments: &str) -> &str {
    let is_valid = serde_json::from_str::<Value>(arguments).is_ok_and(|it| it.is_object());
    if is_valid { arguments } else { "{}" }
}

/// Arguments as they arrive: as text from most servers, and as an object from some.
pub fn arguments_received(arguments: &Value) -> String {
    if arguments.is_object() { arguments.to_string() } else { text(arguments).to_owned() }
}

/// A call that arrived whole. `function` holds its name and its arguments.
pub fn received_call(id: &Value, function: &Value) -> ToolCall {
    ToolCall {
        id: text(id).to_owned(),
        name: text(&function["name"]).to_owned(),
        arguments: arguments_received(&function["arguments"]),
    }
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// Adds `piece` to the text in `slot`, which may not be there yet.
pub fn append(slot: &mut Value, piece: &str) {
    match slot {
        Value::String(text) => text.push_str(piece),
        _ => *slot = piece.into(),
    }
}
