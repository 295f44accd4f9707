//! One client per wire protocol, behind one trait.
//!
//! Invariant: only this module knows a provider's JSON, and a key never leaves it.

mod anthropic;
mod chat;
mod client;
mod discovery;
mod embeddings;
mod endpoint;
mod fault;
mod history;
mod http;
mod ollama;
mod protocol;
mod responses;
mod retry;
mod secrets;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::client::Client;
pub use self::embeddings::Embedder;
use self::endpoint::Endpoint;
pub use self::http::install_cryptography;
use crate::config::{Config, ModelSettings};
use crate::run::{Reporter, Usage};

pub trait Model: Send + Sync {
    /// As `PROVIDER/NAME`.
    fn name(&self) -> &str;

    /// In tokens: the setting, else the server's word, else the default.
    fn window(&self, reporter: &Reporter) -> u32;

    /// Streams one reply, with retries. Fails with `Cancelled`, with [`Overflow`], with
    /// [`NoTools`], or with a message that says what the user can do.
    fn reply(&self, reporter: &Reporter, request: &Request) -> Result<Reply>;
}

/// This checks the settings and contacts nothing.
pub fn connect_to(config: &Config, model: &ModelSettings) -> Result<Box<dyn Model>> {
    let endpoint = Endpoint::resolve(&config.settings, model, &endpoint::process_variable)?;
    Ok(Box::new(Client::new(endpoint)))
}

pub struct Request<'a> {
    pub system: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
    pub max_output_tokens: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    User { text: String },
    Assistant(Turn),
    Tool(ToolResult),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// What the provider wants back unchanged, such as reasoning items.
    pub opaque: Option<Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which may not be JSON.
    pub arguments: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub call_id: String,
    pub name: String,
    pub text: String,
    pub is_error: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub turn: Turn,
    pub finish: Finish,
    pub usage: Usage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    Complete,
    /// The output limit ended it, so its calls are dropped.
    CutOff,
    Refused,
}

/// The request did not fit the model's window.
#[derive(Debug)]
pub struct Overflow {
    pub window: Option<u32>,
    pub message: String,
}

impl std::fmt::Display for Overflow {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Overflow {}

/// The request offered tools, and the model or its server cannot call any.
#[derive(Debug)]
pub struct NoTools {
    pub message: String,
}

impl std::fmt::Display for NoTools {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for NoTools {}
