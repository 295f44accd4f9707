//! The `[provider]` table, and which host its key goes to.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderSettings {
    /// Unset, it is 0.1 for llama.cpp, vLLM and Ollama, and the provider's own choice elsewhere.
    pub temperature: Option<f64>,
    /// How hard the model thinks, in the provider's words: `none`, `low`, `medium`, `high`, ...
    pub reasoning_effort: Option<String>,
    /// Ask for prompt caching where the provider wants to be asked.
    pub prompt_cache: bool,
    /// How often a request that failed for a passing reason is sent again.
    pub retries: u32,
    /// Seconds of silence after which a reply counts as stalled. It doubles with each stall.
    pub stall_timeout: NonZeroU32,
    /// Extra HTTP headers. They replace Rein's own of the same name.
    // They may hold a key, so they are never written out.
    #[serde(skip_serializing)]
    pub headers: BTreeMap<String, String>,
    /// Extra HTTP headers, each with the name of the environment variable that holds its value.
    pub headers_env: BTreeMap<String, String>,
}

impl Default for ProviderSettings {
    fn default() -> Self {
        Self {
            temperature: None,
            reasoning_effort: None,
            prompt_cache: true,
            retries: 5,
            stall_timeout: const { NonZeroU32::new(90).unwrap() },
            headers: BTreeMap::new(),
            headers_env: BTreeMap::new(),
        }
    }
}

/// Takes the key and the headers out of `lower` where the stronger layer `upper` sends requests
/// to another host than the one that they were set beside.
pub(super) fn drop_stale_credentials(lower: &mut Map<String, Value>, upper: &Map<String, Value>) {
    // Of two ways to get the key, the stronger layer's counts.
    if upper.iter().any(|(name, value)| name.starts_with("api_key_") && !value.is_null()) {
        lower.retain(|name, _| !name.starts_with("api_key_"));
    }
    // The provider of a model, and the host of an address.
    let (key, marker) =
        if lower.contains_key("base_url") { ("base_url", "://") } else { ("model", "") };
    let place = |layer: &Map<String, Value>| {
        let (_, rest) = layer.get(key)?.as_str()?.split_once(marker)?;
        rest.split('/').next().map(str::to_lowercase)
    };
    if place(lower).zip(place(upper)).is_some_and(|(old, new)| old != new) {
        lower.retain(|name, _| !name.starts_with("api_key_"));
        if let Some(Value::Object(provider)) = lower.get_mut("provider") {
            provider.retain(|name, _| !name.starts_with("headers"));
        }
    }
}
