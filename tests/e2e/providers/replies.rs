//! Replies as real models write them: with thoughts, calls as text, and odd endings.

use std::io::Write;

use serde_json::json;

use super::wire::{WIRES, Wire, says};
use super::{ask, project, refusal};
use crate::support::{Project, ScriptedModel, Step, assert_contains, assert_lacks, say};

fn scripted(steps: impl IntoIterator<Item = Step>) -> (ScriptedModel, Project) {
    Wire::Chat.start(steps)
}

fn error(status: u16, error: serde_json::Value) -> Step {
    Step::http(
        status,
        &[("x-should-retry", if status == 429 { "true" } else { "false" })],
        &json!({"error": error}).to_string(),
    )
}

#[test]
fn a_call_inside_a_thought_is_not_run_and_the_thought_is_not_shown() {
    let rejected =
        r#"<tool_call>{"name": "read_file", "arguments": {"path": "other.txt"}}</tool_call>"#;
    for wire in WIRES {
        let text =
            format!("<think>\nI could send {rejected}, but that is needless.\n</think>\nNoon.");
        let (_model, project) = wire.start([wire.reply(says(&text))]);
        let ran = project.rein(&["ask", "When?"]).expect_exit(0);
        assert_eq!(ran.stdout.trim(), "Noon.");
        assert_lacks(&ran.stderr, "needless");
    }
}

#[test]
fn a_call_as_text_runs_and_markup_is_never_the_answer() {
    let glm =
        "<tool_call>read_file<arg_key>path</arg_key><arg_value>notes.txt</arg_value></tool_call>";
    let (model, project) = scripted([say(glm), say("<tool_call>???"), say("Noon.")]);
    assert_eq!(ask(&project).expect_verdict("clean")["answer"], "Noon.");
    assert_contains(&model.told(1), "The tide turns");
    assert_contains(&model.told(2), "could not be read");

    let (_model, project) = scripted([(); 3].map(|()| say("[TOOL_CALLS]deploy[ARGS]{}")));
    let result = ask(&project).expect_verdict("failed");
    assert_contains(result["reason"].as_str().unwrap(), "a tool call that Rein cannot read");
    assert!(result["answer"].is_null());
}

#[test]
fn only_a_known_good_ending_gives_an_answer() {
    let hidden = json!({"choices": [{"delta": {}, "finish_reason": "stop", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}]});
    let malformed = Step::reply("Half", &[], "function_call_filter: MALFORMED_FUNCTION_CALL");
    let (_model, project) =
        scripted([malformed, Wire::Chat.stream(&[hidden]), Step::reply("Noon.", &[], "STOP")]);
    assert_eq!(ask(&project).expect_verdict("clean")["answer"], "Noon.");

    for reason in ["SAFETY", "content_filter: RECITATION"] {
        let (_model, project) = scripted([Step::reply("Half", &[], reason)]);
        let result = ask(&project).expect_verdict("failed");
        assert_contains(result["reason"].as_str().unwrap(), reason);
        assert!(result["answer"].is_null());
    }
    let (_model, project) = scripted([Step::reply("Half", &[], "tired")]);
    assert_contains(&refusal(&project), "a reason that Rein does not know (tired)");
}

#[test]
fn a_refusal_is_explained() {
    let details =
        json!({"type": "refusal", "category": "cyber", "explanation": "It looks like malware."});
    for (wire, events) in [
        (
            Wire::Messages,
            json!([{"type": "message_delta", "delta": {"stop_reason": "refusal", "stop_details": details}}, {"type": "message_stop"}]),
        ),
        (
            Wire::Chat,
            json!([{"choices": [{"delta": {"refusal": "It looks like malware."}, "finish_reason": "stop"}]}]),
        ),
        (
            Wire::Responses,
            json!([{"type": "response.completed", "response": {"output": [{"type": "message", "content": [{"type": "refusal", "refusal": "It looks like malware."}]}]}}]),
        ),
    ] {
        let (_model, project) = wire.start([wire.stream(events.as_array().unwrap())]);
        let result = ask(&project).expect_verdict("failed");
        assert_contains(
            result["reason"].as_str().unwrap(),
            "refused to go on: It looks like malware",
        );
    }
}

#[test]
fn an_error_is_told_by_its_real_cause() {
    let raw = json!({"error": {"message": "tools.0.name: too long"}}).to_string();
    let wrapped = json!({"message": "Provider returned error", "metadata": {"provider_name": "Acme", "raw": raw}});
    let spent = json!({"type": "rate_limit_error", "message": "You have reached your specified API usage limits."});
    for (step, wanted) in [
        (error(400, wrapped), "Acme: tools.0.name: too long"),
        (error(429, spent), "spending limit"),
        (
            error(403, json!({"message": "Country not supported"})),
            "forbids the request (HTTP 403: Country not supported)",
        ),
        (error(429, json!({"details": [{"retryDelay": "500s"}]})), "Try again in 500 s"),
        (
            Wire::Chat.stream(&[
                json!({"error": {"code": 429, "message": "Please try again in 7m30s."}}),
            ]),
            "Try again in 450 s",
        ),
    ] {
        let (_model, project) = scripted([step]);
        assert_contains(&refusal(&project), wanted);
    }
}

#[test]
fn a_stream_or_an_error_that_never_ends_is_given_up() {
    let endless = |status: u16, start: &'static str, piece: &'static str| {
        Step::new(move |request, stream| {
            Step::http(status, &[("Content-Type", "text/event-stream")], start)
                .play(request, stream);
            // The pace is the fault under test.
            while stream.write_all(piece.as_bytes()).is_ok() {
                std::thread::sleep(std::time::Duration::from_millis(20));
            }
        })
    };
    for (step, wanted) in [
        (
            endless(200, "", "data: {\"choices\": [{\"delta\": {\"content\": \"\"}}]}\n\n"),
            "stalled for 1 s",
        ),
        (endless(400, "No such thing", " "), "HTTP 400: No such thing"),
    ] {
        let model = ScriptedModel::start([step]);
        let project = project("openai-compatible/m", &model.url)
            .with_user_settings("provider = { stall_timeout = 1, retries = 0 }");
        assert_contains(&refusal(&project), wanted);
    }
}
