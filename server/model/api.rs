//! The interface of a model, and its requests and replies in a form that no provider owns.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::Price;
use crate::run::{Image, Reporter, Usage};
use crate::shadow::{Shadow, View};

pub trait Model: Send + Sync {
    /// As `PROVIDER/NAME`.
    fn name(&self) -> &str;

    fn facts(&self, reporter: &Reporter) -> Facts;

    /// Streams one reply, with retries. Fails with `Cancelled`, with [`Overflow`], with
    /// [`NoTools`], or with a message that says what the user can do.
    fn reply(&self, reporter: &Reporter, request: &Request) -> Result<Reply>;

    /// As `reply`, for a model that has tools of its own, and needs the files to use them on.
    fn reply_in(
        &self,
        _shadow: &Shadow,
        _view: &View,
        reporter: &Reporter,
        request: &Request,
    ) -> Result<Reply> {
        self.reply(reporter, request)
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Facts {
    /// The tokens of its window that Rein uses.
    pub window: u32,
    pub output_limit: Option<u32>,
    /// In US dollars, as its provider lists it.
    pub price: Option<Price>,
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
    User {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    Assistant(Turn),
    Tool(ToolResult),
}

impl Message {
    pub fn user(text: impl Into<String>) -> Self {
        Self::User { text: text.into(), images: Vec::new() }
    }

    pub fn images(&self) -> &[Image] {
        match self {
            Self::User { images, .. } => images,
            _ => &[],
        }
    }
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
    /// Of the input tokens, those that were written to a cache, which has a price of its own.
    #[serde(skip)]
    pub cache_write_tokens: u64,
    /// Why an agent broke off. The turn's calls hold its work so far.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// A sentence for each change of an agent's that no proposal can hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lost_changes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    Complete,
    /// The output limit ended it, so its calls are dropped.
    CutOff,
    /// The turn's text says why, where the server has.
    Refused,
    /// An agent has ended its round. The calls hold its changes, and the text its closing words.
    Final,
}

/// The request did not fit the model's window.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Overflow {
    pub window: Option<u32>,
    pub message: String,
}

/// The request offered tools, and the model or its server cannot call any.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct NoTools {
    pub message: String,
}
