//! Asks a server what it knows about its model. If it does not answer, defaults are used.

use std::time::Duration;

use serde_json::{Value, json};

use super::endpoint::Provider;
use super::http::Http;
use super::protocol::{ModelInfo, items, text};

const TIMEOUT: Duration = Duration::from_secs(5);

pub async fn discover(http: &Http) -> ModelInfo {
    let endpoint = &http.endpoint;
    let ask = async |path: &str, body: Option<Value>| {
        let answer = http.json(path, body.map(|it| it.to_string()), TIMEOUT);
        let answer = tokio::time::timeout(TIMEOUT, answer).await;
        answer.ok().and_then(Result::ok).unwrap_or_default()
    };
    match endpoint.provider {
        Provider::Ollama => from_ollama(&ask("show", Some(json!({"model": endpoint.model}))).await),
        Provider::OpenAi if endpoint.base.host_str() == Some("api.openai.com") => {
            ModelInfo::default()
        }
        Provider::Anthropic => match ask(&format!("models/{}", endpoint.model), None).await {
            Value::Null => from_list(&ask("models", None).await, &endpoint.model),
            entry => from_entry(&entry),
        },
        _ => from_list(&ask("models", None).await, &endpoint.model),
    }
}

fn from_list(list: &Value, model: &str) -> ModelInfo {
    let entry = match items(&list["data"]) {
        // With one model loaded, llama.cpp answers to any name.
        [only] if only["owned_by"] == "llamacpp" => Some(only),
        entries => entries.iter().find(|entry| entry["id"] == model),
    };
    entry.map(from_entry).unwrap_or_default()
}

fn from_entry(entry: &Value) -> ModelInfo {
    let fields = ["/meta/n_ctx", "/max_model_len", "/context_length", "/max_input_tokens"];
    let thinks = |kind: &str| entry["capabilities"]["thinking"]["types"][kind]["supported"] == true;
    ModelInfo {
        window: fields.into_iter().find_map(|field| tokens(entry.pointer(field)?)),
        output_limit: tokens(&entry["max_tokens"]),
        // `library` is Ollama.
        accepts_temperature: matches!(text(&entry["owned_by"]), "llamacpp" | "vllm" | "library"),
        lacks_tools: false,
        thinks_by_budget: thinks("enabled") && !thinks("adaptive"),
    }
}

fn from_ollama(shown: &Value) -> ModelInfo {
    let (info, capabilities) = (&shown["model_info"], items(&shown["capabilities"]));
    ModelInfo {
        window: tokens(&info[format!("{}.context_length", text(&info["general.architecture"]))]),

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
