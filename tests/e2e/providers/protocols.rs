//! What each protocol is sent, and what is made of its replies.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::wire::{Says, WIRES, Wire, reads, says};
use super::{ask, bodies};
use crate::support::{Step, assert_contains, assert_lacks, done, say};

/// The request line, the key's header and the fields that are not the conversation.
fn check_request(wire: Wire, settings: &str, head: &[&str], expected: Value) {
    let (model, project) = wire.start([wire.reply(says("Noon."))]);
    ask(&project.with_user_settings(settings).with_env("REIN_API_KEY", "k-123")).expect_exit(0);
    let mut request = model.received().pop().unwrap();
    head.iter().for_each(|line| assert_contains(&request.head, line));
    let fields = request.body.as_object_mut().unwrap();
    assert!(fields["tools"].to_string().contains("read_file"));
    fields.retain(|name, _| {
        !["messages", "input", "tools", "system", "instructions"].contains(&&**name)
    });
    fields.entry("prompt_cache_key").and_modify(|key| *key = key.is_string().into());
    assert_eq!(request.body, expected);
}

#[test]
fn nothing_optional_is_sent_unless_it_is_known_to_be_accepted() {
    let bearer = "authorization: Bearer k-123";
    check_request(
        Wire::Chat,
        "",
        &["POST /v1/chat/completions ", bearer],
        json!({"model": "scripted", "stream": true, "stream_options": {"include_usage": true}, "max_tokens": 8192}),
    );
    check_request(
        Wire::Responses,
        "",
        &["POST /v1/responses ", bearer],
        json!({"model": "scripted", "stream": true, "store": false, "include": ["reasoning.encrypted_content"], "max_output_tokens": 8192, "prompt_cache_key": true}),
    );
    check_request(
        Wire::Messages,
        "",
        &["POST /v1/messages ", "x-api-key: k-123", "anthropic-version: 2026-10-21"],
        json!({"model": "scripted", "stream": true, "max_tokens": 8192, "cache_control": {"type": "ephemeral"}}),
    );
    check_request(
        Wire::Ollama,
        "",
        &["POST /api/chat ", bearer],
        json!({"model": "scripted", "stream": true, "truncate": false, "shift": false, "options": {"num_ctx": 20_000, "num_predict": 5000, "temperature": 0.1}}),
    );
}

#[test]
fn settings_reach_each_protocol_in_its_own_words() {
    let settings = "max_output_tokens = 900\ncontext_window = 9000\n[provider]\ntemperature = 0.7\nreasoning_effort = 'high'\nprompt_cache = false\n";
    check_request(
        Wire::Chat,
        settings,
        &[],
        json!({"model": "scripted", "stream": true, "stream_options": {"include_usage": true}, "max_tokens": 900, "temperature": 0.7, "reasoning_effort": "high"}),
    );
    check_request(
        Wire::Responses,
        settings,
        &[],
        json!({"model": "scripted", "stream": true, "store": false, "include": ["reasoning.encrypted_content"], "max_output_tokens": 900, "temperature": 0.7, "reasoning": {"effort": "high"}}),
    );
    check_request(
        Wire::Messages,
        settings,
        &["anthropic-version: 2023-06-01"],
        json!({"model": "scripted", "stream": true, "max_tokens": 900, "temperature": 0.7, "thinking": {"type": "adaptive"}, "output_config": {"effort": "high"}}),
    );
    check_request(
        Wire::Ollama,
        settings,
        &[],
        json!({"model": "scripted", "stream": true, "truncate": false, "shift": false, "think": "high", "options": {"num_ctx": 9000, "num_predict": 900, "temperature": 0.7}}),
    );
}

#[test]
fn calls_are_answered_and_tokens_are_counted() {
    for wire in WIRES {
        let script = [reads("notes.txt"), reads("other.txt"), says("À midi 🌊")];
        let (model, project) = wire.start(script.map(|it| wire.reply(it)));
        let result = ask(&project).expect_verdict("clean");
        assert_eq!(result["answer"], "À midi 🌊");
        let usage =
            ["input_tokens", "cached_tokens", "output_tokens"].map(|it| &result["usage"][it]);
        assert_eq!(usage, [300, if wire == Wire::Ollama { 0 } else { 180 }, 30], "{wire:?}");

        let bodies = bodies(&model);
        let field = if wire == Wire::Responses { "input" } else { "messages" };
        let histories: Vec<_> = bodies.iter().map(|it| it[field].as_array().unwrap()).collect();
        assert!(histories[2].starts_with(histories[1]), "{wire:?} changed a cached prefix");
        let last = bodies[2].to_string();
        assert_contains(&last, "The tide turns");
        assert_contains(&last, "Gulls nest");
        // The script gave both calls this id. It may name one call and its result.
        assert_eq!(last.matches("call_1").count(), if wire == Wire::Ollama { 0 } else { 2 });
    }
}

#[test]
fn a_cut_off_call_is_neither_run_nor_sent_back() {
    for wire in WIRES {
        let script = [Says { is_cut_off: true, ..reads("other.txt") }, says("Noon.")];
        let (model, project) = wire.start(script.map(|it| wire.reply(it)));
        ask(&project).expect_verdict("clean");
        let second = bodies(&model)[1].to_string();
        assert_lacks(&second, "Gulls nest");
        assert_lacks(&second, "call_1");
        assert_contains(&second, "cut off");
    }
}

#[test]
fn a_completed_response_that_fills_the_limit_counts_as_cut_off() {
    let (model, project) = Wire::Responses
        .start([Wire::Responses.reply(reads("other.txt")), Step::http(401, &[], "{}")]);
    ask(&project.with_user_settings("max_output_tokens = 10\nprovider.retries = 0"));
    assert_contains(&bodies(&model)[1].to_string(), "cut off");
}

#[test]
fn calls_are_told_apart_however_a_server_numbers_them() {
    let whole = |path: &str, mut call: Value| {
        call["function"] =
            json!({"name": "read_file", "arguments": json!({"path": path}).to_string()});
        call
    };
    let piece = |index: u8, name: Option<&str>, arguments: &str| json!({"index": index, "function": {"name": name, "arguments": arguments}});
    let cases = [
        vec![whole("notes.txt", json!({})), whole("other.txt", json!({}))],
        vec![
            whole("notes.txt", json!({"index": 0, "id": "a"})),
            whole("other.txt", json!({"index": 0, "id": "b"})),
        ],
        vec![
            whole("notes.txt", json!({"index": 0, "id": "a"})),
            whole("other.txt", json!({"index": 1, "id": "a"})),
        ],
        // The first is delivered twice.
        vec![
            whole("notes.txt", json!({"id": "a"})),
            whole("notes.txt", json!({"id": "a"})),
            whole("other.txt", json!({"id": "b"})),
        ],
        vec![
            piece(0, Some("read_file"), r#"{"path":"#),
            piece(1, Some("read_file"), r#"{"path":"#),
            piece(0, None, r#""notes.txt"}"#),
            piece(1, Some("read_file"), r#""other.txt"}"#),
        ],
    ];
    for pieces in cases {
        let chunks = pieces.iter().map(|it| json!({"choices": [{"delta": {"tool_calls": [it]}}]}));
        let chunks: Vec<_> =
            chunks.chain([json!({"choices": [{"finish_reason": "stop"}]})]).collect();
        let (model, project) = Wire::Chat.start([Wire::Chat.stream(&chunks), done(1)]);
        ask(&project).expect_verdict("clean");
        let second = &bodies(&model)[1]["messages"];
        let results: Vec<_> =
            second.as_array().unwrap().iter().filter(|it| it["role"] == "tool").collect();
        let ids: HashSet<_> =
            results.iter().map(|it| it["tool_call_id"].as_str().unwrap()).collect();
        assert_eq!((results.len(), ids.len()), (2, 2), "{pieces:?}");
        assert_contains(&results[0].to_string(), "The tide turns");
        assert_contains(&results[1].to_string(), "Gulls nest");
    }
}

#[test]
fn broken_arguments_go_back_as_an_empty_object() {
    let broken = Step::reply("", &[("read_file", r#"{"path": "no"#)], "tool_calls");
    let (model, project) = Wire::Chat.start([broken, done(1)]);
    ask(&project).expect_verdict("clean");
    assert_eq!(bodies(&model)[1]["messages"][2]["tool_calls"][0]["function"]["arguments"], "{}");
}

#[test]
fn a_refused_field_that_the_user_never_set_is_not_sent_again() {
    let refuse =
        |text: &str| Step::http(400, &[], &json!({"error": {"message": text}}).to_string());
    let (model, project) = Wire::Chat.start([
        refuse("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        refuse("Unknown field: stream_options"),
        Wire::Chat.reply(reads("notes.txt")),
        say("Noon."),
    ]);
    ask(&project).expect_verdict("clean");
    let last = &bodies(&model)[3];
    assert_eq!(last["max_completion_tokens"], 8192);
    assert_eq!((last.get("max_tokens"), last.get("stream_options")), (None, None));
}

#[test]
fn a_gateway_may_answer_without_streaming() {
    let body = json!({"choices": [{"message": {"content": "Noon."}, "finish_reason": "stop"}]});
    let whole = Step::http(200, &[("Content-Type", "application/json")], &format!("{body:#}"));
    let (_model, project) = Wire::Chat.start([whole]);
    assert_eq!(ask(&project).expect_verdict("clean")["answer"], "Noon.");
}
