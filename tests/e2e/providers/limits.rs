//! A model's window, output limit and price, with no setting.

use serde_json::json;

use super::wire::{Wire, says};
use super::{ask, bodies, project, refusal};
use crate::support::{ScriptedModel, Step, assert_contains, call, say};

#[test]
fn the_catalogue_knows_a_hosted_model() {
    let model = ScriptedModel::start([Wire::Messages.reply(says("Noon."))]);
    let project =
        project("anthropic/claude-haiku-4-5", &model.url).with_user_settings("max_cost = 1");
    let cost = ask(&project).expect_verdict("clean")["usage"]["cost"].as_f64().unwrap();
    // 15 fresh tokens at $1, 60 read at $0.10, 25 written at $1.25, and 10 out at $5.
    assert!((cost * 1e6 - 102.25).abs() < 1e-6, "{cost}");
    assert_eq!(bodies(&model)[0]["max_tokens"], 50_000);
}

#[test]
fn a_gateways_model_has_its_makers_limits_and_no_price() {
    let model = ScriptedModel::start([say("Noon.")]);
    let project = project("openai-compatible/deepseek-flash", &model.url);
    assert!(ask(&project).expect_verdict("clean")["usage"]["cost"].is_null());
    assert_eq!(bodies(&model)[0]["max_tokens"], 50_000);
    assert_contains(&refusal(&project.with_user_settings("max_cost = 1")), "has no price");
}

#[test]
fn the_servers_own_figures_come_first_and_a_large_window_must_be_asked_for() {
    let pricing = json!({"prompt": "0.001", "completion": "0.002"});
    for (entry, settings, window, output) in [
        (
            json!({"id": "m", "context_length": 1_000_000, "top_provider": {"max_completion_tokens": 128_000}, "pricing": pricing}),
            "",
            200_000,
            50_000,
        ),
        (
            json!({"id": "m", "context_length": 1_000_000, "top_provider": {"max_completion_tokens": 128_000}}),
            "context_window = 900000",
            900_000,
            128_000,
        ),
        (json!({"id": "m-2", "aliases": ["m"], "max_context_length": 131_072}), "", 131_072, 8192),
        (
            json!({"id": "m", "compatibility_type": "gguf", "max_context_length": 131_072, "loaded_context_length": 65_536}),
            "",
            65_536,
            16_384,
        ),
    ] {
        let model = ScriptedModel::start([call("read_file", json!({"path": "a"})), say("Noon.")])
            .listing(json!({"data": [entry]}));
        let project = project("openai-compatible/m", &model.url).with_user_settings(settings);
        assert_contains(
            &project.rein(&["doctor"]).stdout,
            &format!("a context window of {window} tokens, and calls tools"),
        );
        let cost = ask(&project).expect_verdict("clean")["usage"]["cost"].as_f64();
        assert_eq!(cost.map(|it| (it * 100.0).round()), entry.get("pricing").map(|_| 12.0));
        assert!(bodies(&model).iter().all(|it| it["max_tokens"] == output), "{entry}");
    }
}

#[test]
fn an_output_limit_that_the_server_refuses_is_lowered() {
    for (status, message, lowered) in [
        (400, "max_tokens: 50000 > 16384, which is the maximum allowed", 16_383),
        (400, "max_tokens is too large", 4096),
        (
            402,
            "This request requires more credits, or fewer max_tokens. You requested up to 50000 tokens, but can only afford 9001",
            9000,
        ),
    ] {
        let refused = Step::http(status, &[], &json!({"error": {"message": message}}).to_string());
        let model = ScriptedModel::start([refused, say("Noon.")]);
        ask(&project("openai-compatible/deepseek-flash", &model.url)).expect_verdict("clean");
        assert_eq!(bodies(&model)[1]["max_tokens"], lowered);
    }
}
