//! One client per wire protocol, behind one trait.
//!
//! Invariant: only this module knows a provider's JSON, and a key never leaves it.

mod anthropic;
mod api;
mod catalogue;
mod chat;
mod client;
mod discovery;
mod embeddings;
mod endpoint;
mod error;
mod error_response;
mod finish;
mod history;
mod http;
mod key_command;
mod ollama;
mod progress;
mod protocol;
mod providers;
mod quirks;
mod responses;
mod retry;
mod secrets;
mod thoughts;

use anyhow::Result;

pub use self::api::*;
use self::client::Client;
pub use self::embeddings::Embedder;
use self::endpoint::Endpoint;
pub use self::endpoint::is_loopback;
pub use self::http::install_cryptography;
use crate::config::{Config, ModelSettings};

/// Whether the model named `PROVIDER/NAME` can be expected to have a price with no setting.
pub fn is_priced(name: &str) -> bool {
    providers::split_name(name).is_ok_and(|(provider, model)| {
        provider.name == "openrouter" || catalogue::look_up(provider.name, model).price.is_some()
    })
}

/// The usual keys that are set, each with its provider.
pub fn keys_at_hand() -> Vec<(&'static str, &'static str)> {
    let is_set = |name: &&&str| endpoint::process_variable(name).is_some();
    providers::PROVIDERS
        .iter()
        .filter_map(|it| Some((*it.usual_keys.iter().find(is_set)?, it.name)))
        .collect()
}

/// This checks the settings and contacts nothing.
pub fn connect_to(config: &Config, model: &ModelSettings) -> Result<Box<dyn Model>> {
    let endpoint = Endpoint::resolve(&config.settings, model, &endpoint::process_variable)?;
    Ok(Box::new(Client::new(endpoint)))
}
