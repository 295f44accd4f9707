//! Asks a server what it knows about its model. The catalogue supplies what it does not say.

use std::time::Duration;

use serde_json::{Value, json};

use super::catalogue;
use super::http::Http;
use super::protocol::{ModelInfo, Reasoning, items, text};
use super::providers::Api;
use crate::config::Price;

const TIMEOUT: Duration = Duration::from_secs(5);
/// Their lists hold names alone.
const SILENT: &[&str] = &["azure", "bedrock", "vertex"];

pub async fn discover(http: &Http) -> ModelInfo {
    let endpoint = &http.endpoint;
    let ask = async |path: &str, body: Option<Value>| {
        let answer = http.json(path, body.map(|it| it.to_string()), TIMEOUT);
        let answer = tokio::time::timeout(TIMEOUT, answer).await;
        answer.ok().and_then(Result::ok).unwrap_or_default()
    };
    let listed = async |path| from_list(&ask(path, None).await, &endpoint.model);
    let is_silent =
        SILENT.contains(&endpoint.service) || endpoint.base.host_str() == Some("api.openai.com");
    let served = match endpoint.api {
        // A key's command may take longer than a server is given.
        _ if is_silent || http.fetched_key(None).await.is_err() => ModelInfo::default(),
        Api::Ollama => {
            return from_ollama(&ask("show", Some(json!({"model": endpoint.model}))).await);
        }
        Api::Messages => match ask(&format!("models/{}", endpoint.model), None).await {
            Value::Null => listed("models").await,
            entry => from_entry(&entry),
        },
        _ if endpoint.service == "lmstudio" => return listed("../api/v0/models").await,
        _ => listed("models").await,
    };
    // A server of the user's own may give any model any name.
    if served.accepts_temperature {
        return served;
    }
    let published = catalogue::look_up(endpoint.service, &endpoint.model);
    ModelInfo {
        window: served.window.or(published.window),
        output_limit: served.output_limit.or(published.output_limit),
        reasoning: served.reasoning.or(published.reasoning),
        price: served.price.or(published.price),
        ..served
    }
}

fn from_list(list: &Value, model: &str) -> ModelInfo {
    let is_named = |entry: &&Value| {
        entry["id"] == model || items(&entry["aliases"]).iter().any(|it| it == model)
    };
    let entry = match items(&list["data"]) {
        // With one model loaded, llama.cpp answers to any name.
        [only] if only["owned_by"] == "llamacpp" => Some(only),
        entries => entries.iter().find(is_named),
    };
    entry.map(from_entry).unwrap_or_default()
}

fn from_entry(entry: &Value) -> ModelInfo {
    let first = |fields: &[&str]| fields.iter().find_map(|field| tokens(entry.pointer(field)?));
    // LM Studio loads a model with far less than its greatest window.
    let is_lm_studio = entry.get("compatibility_type").is_some();
    let window = match is_lm_studio {
        true => first(&["/loaded_context_length"]),
        false => first(&[
            "/meta/n_ctx",
            "/max_model_len",
            "/context_length",
            "/max_input_tokens",
            "/max_context_length",
            "/context_window",
        ]),
    };
    // `library` is Ollama.
    let is_self_hosted =
        is_lm_studio || matches!(text(&entry["owned_by"]), "llamacpp" | "vllm" | "library");
    let output_limit = first(&[
        "/max_tokens",
        "/max_output_tokens",
        "/max_completion_tokens",
        "/top_provider/max_completion_tokens",
    ]);
    ModelInfo {
        window,
        output_limit: output_limit.or(window.filter(|_| is_self_hosted)),
        reasoning: reasoning(entry),
        price: price(&entry["pricing"]),
        accepts_temperature: is_self_hosted,
        lacks_tools: false,
    }
}

fn reasoning(entry: &Value) -> Option<Reasoning> {
    if entry["reasoning"]["mandatory"] == true {
        return Some(Reasoning::Always);
    }
    let kinds = entry.pointer("/capabilities/thinking/types")?;
    let takes = |kind: &str| kinds[kind]["supported"].as_bool();
    Some(match (takes("adaptive") == Some(true), takes("disabled")) {
        (false, _) if takes("enabled") == Some(true) => Reasoning::Budget,
        (false, _) => Reasoning::Never,
        (true, Some(true)) => Reasoning::Optional,
        _ if takes("between_tools") == Some(true) => Reasoning::BetweenTools,
        (true, Some(false)) => Reasoning::Always,
        (true, None) => return None,
    })
}

/// OpenRouter gives the price of one token, as text, and -1 where it varies.
fn price(pricing: &Value) -> Option<Price> {
    let of = |field: &str| {
        pricing[field]
            .as_str()?
            .parse::<f64>()
            .ok()
            .map(|it| it * 1e6)
            .filter(|it| it.is_finite() && *it >= 0.0)
    };
    Some(Price {
        input: of("prompt")?,
        cached_input: of("input_cache_read"),
        cache_write: of("input_cache_write"),
        output: of("completion")?,
    })
}

fn from_ollama(shown: &Value) -> ModelInfo {
    let (info, capabilities) = (&shown["model_info"], items(&shown["capabilities"]));
    let window = tokens(&info[format!("{}.context_length", text(&info["general.architecture"]))]);
    ModelInfo {
        window,
        output_limit: window,
        accepts_temperature: true,
        lacks_tools: !capabilities.is_empty() && !capabilities.contains(&"tools".into()),
        ..ModelInfo::default()
    }
}

fn tokens(value: &Value) -> Option<u32> {
    u32::try_from(value.as_u64()?).ok().filter(|tokens| *tokens > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_gives_the_named_models_facts_alone() {
        let list = json!({"data": [
            {"id": "routed", "context_length": 200_000},
            {"id": "served", "owned_by": "vllm", "max_model_len": 4096},
            {"id": "odd", "context_length": 0},
        ]});
        let info = ["routed", "served", "odd", "absent"].map(|model| from_list(&list, model));
        assert_eq!(
            info.map(|it| (it.window, it.accepts_temperature)),
            [(Some(200_000), false), (Some(4096), true), (None, false), (None, false)]
        );
    }
}
