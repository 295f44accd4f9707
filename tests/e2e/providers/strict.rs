//! A conversation that goes wrong in every way, held to each provider's own types and rules.

use serde_json::{Value, json};

use super::project;
use super::wire::{Says, Wire, reads, says};
use crate::support::{Project, Ran, ScriptedModel, assert_contains, kept_aside};

const WRITTEN_CALL: &str =
    r#"<tool_call>{"name": "read_file", "arguments": {"path": "other.txt"}}</tool_call>"#;

/// The requests of a run that its limit stops after a tool's result, and that is then resumed.
fn requests(wire: Wire, name: &str, effort: &str, thinks: bool) -> (Project, Vec<Value>) {
    let thought = thinks.then_some("pondering");
    let replies = [
        reads("notes.txt"),
        Says { is_cut_off: true, ..says("") },
        says(WRITTEN_CALL),
        says("<tool_call>???"),
        reads("other.txt"),
        says(""),
        says("Noon."),
    ];
    let model = ScriptedModel::start(replies.map(|it| wire.reply(Says { thought, ..it })));
    let project = project(name, &model.url)
        .with_env("REIN_API_KEY", "scripted-key")
        .with_user_settings(&format!("max_steps = 5\nprovider.reasoning_effort = '{effort}'"));
    project.rein(&["ask", "When does the water change?"]);
    project.rein(&["resume", "last", "Go on."]).expect_exit(0);
    let received = model.received().into_iter();
    let requests = Vec::from_iter(
        received.map(|it| json!({"path": it.head.split(' ').nth(1), "body": it.body})),
    );
    assert_eq!(requests.len(), replies.len(), "{name}");
    (project, requests)
}

fn faults(project: &Project, name: &str, requests: &[Value]) -> Option<String> {
    let (python, (provider, model)) =
        (kept_aside("sdks/bin/python")?, name.split_once('/').unwrap());
    project.write("../requests.json", json!(requests).to_string());
    let mut command = project.command(python);
    command.args(["-c", include_str!("strict.py"), provider, model]);
    command.stdin(std::fs::File::open(project.root.join("../requests.json")).unwrap());
    Some(Ran::from(command.output().unwrap()).expect_exit(0).stdout)
}

#[track_caller]
fn check(wire: Wire, name: &str, effort: &str, thinks: bool) -> Vec<Value> {
    let (project, requests) = requests(wire, name, effort, thinks);
    assert_eq!(faults(&project, name, &requests).unwrap_or_default(), "", "{name}");
    requests
}

#[test]
fn chat_completions_suit_each_service() {
    let requests = check(Wire::Chat, "deepseek/deepseek-flash", "high", true);
    let last = requests[6]["body"]["messages"].as_array().unwrap();
    let thoughts = last.iter().filter(|it| it["reasoning_content"] == "pondering");
    assert_eq!(thoughts.count(), 6);
    check(Wire::Chat, "deepseek/deepseek-flash", "none", false);
    for name in [
        "mistral/mistral-large-latest",
        "gemini/gemini-3.8-flash",
        "openrouter/anthropic/claude-sonnet-5.5",
        "lmstudio/qwen",
        "vertex/gemini-3.8-flash",
    ] {
        check(Wire::Chat, name, "none", false);
    }
}

#[test]
fn responses_suit_openai_and_the_clouds() {
    let requests = check(Wire::Responses, "openai/gpt-6.2-sol", "none", true);
    assert_eq!(requests[0]["body"]["reasoning"]["effort"], "low");
    assert_eq!(
        check(Wire::Responses, "azure/gpt-4.1", "none", false)[0]["path"],
        "/openai/v1/responses"
    );
    assert_eq!(
        check(Wire::Responses, "bedrock/openai.gpt-6-sol", "high", true)[0]["path"],
        "/openai/v1/responses"
    );
}

#[test]
fn messages_suit_anthropic_and_the_clouds() {
    for (name, effort, thinking, path) in [
        ("anthropic/claude-sonnet-5-5", "none", "between_tools", "/v1/messages"),
        ("anthropic/claude-opus-5-5", "none", "adaptive", "/v1/messages"),
        ("bedrock/anthropic.claude-haiku-4-5", "high", "enabled", "/anthropic/v1/messages"),
        (
            "vertex/claude-sonnet-5-5",
            "high",
            "adaptive",
            "/v1/publishers/anthropic/models/claude-sonnet-5-5:streamRawPredict",
        ),
    ] {
        let first = check(Wire::Messages, name, effort, true).remove(0);
        assert_eq!([&first["body"]["thinking"]["type"], &first["path"]], [thinking, path]);
    }
}

#[test]
fn a_request_that_breaks_a_type_or_a_rule_is_noticed() {
    let (project, mut requests) = requests(Wire::Chat, "openai-compatible/any", "low", true);
    requests[0]["body"]["colour"] = "red".into();
    let Some(found) = faults(&project, "mistral/any", &requests) else { return };
    for wanted in ["colour", "length of 9", "stream_options"] {
        assert_contains(&found, wanted);
    }
}
