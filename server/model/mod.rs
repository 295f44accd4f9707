//! One client per wire protocol, behind one trait.
//!
//! Invariant: only this module knows a provider's JSON, and a key never leaves it.

mod anthropic;
mod api;
mod chat;
mod client;
mod discovery;
mod embeddings;
mod endpoint;
mod error;
mod history;
mod http;
mod ollama;
mod protocol;
mod responses;
mod retry;
mod secrets;

use anyhow::Result;

pub use self::api::*;
use self::client::Client;
pub use self::embeddings::Embedder;
use self::endpoint::Endpoint;
pub use self::http::install_cryptography;
use crate::config::{Config, ModelSettings};

/// This checks the settings and contacts nothing.
pub fn connect_to(config: &Config, model: &ModelSettings) -> Result<Box<dyn Model>> {
    let endpoint = Endpoint::resolve(&config.settings, model, &endpoint::process_variable)?;
    Ok(Box::new(Client::new(endpoint)))
}
