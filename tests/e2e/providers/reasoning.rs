//! Reasoning goes back as each protocol requires.

use serde_json::{Value, json};

use super::wire::{Says, Wire, reads, says};
use super::{ask, bodies};
use crate::support::{Step, assert_contains, assert_lacks};

const THINKS: Says = Says {
    thought: Some("pondering"),
    text: "Looking.",
    reads: Some("notes.txt"),
    is_cut_off: false,
};

/// What the second request holds between the question and the tool's result.
fn check(wire: Wire, first: Step, expected: Value) {
    let (model, project) = wire.start([first, wire.reply(says("Noon."))]);
    assert_eq!(ask(&project).expect_verdict("clean")["answer"], "Noon.");
    let field = if wire == Wire::Responses { "input" } else { "messages" };
    let bodies = bodies(&model);
    let [first, second] = [0, 1].map(|index| bodies[index][field].as_array().unwrap());
    assert_eq!(json!(second[first.len()..second.len() - 1]), expected);
}

#[test]
fn each_protocol_gets_its_reasoning_back() {
    let arguments = json!({"path": "notes.txt"});
    let function = json!({"name": "read_file", "arguments": arguments.to_string()});
    let cases = [
        (
            Wire::Chat,
            json!([{"role": "assistant", "content": "Looking.", "reasoning_content": "pondering",
                "tool_calls": [{"id": "call_1", "type": "function", "function": function}]}]),
        ),
        (
            Wire::Responses,
            json!([
                {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "pondering"},
                {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "phase": "commentary",
                    "content": [{"type": "output_text", "text": "Looking.", "annotations": []}]},
                {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "read_file",
                    "arguments": arguments.to_string()},
            ]),
        ),
        (
            Wire::Messages,
            json!([{"role": "assistant", "content": [
                {"type": "thinking", "thinking": "pondering", "signature": "signed"},
                {"type": "redacted_thinking", "data": "sealed"},
                {"type": "text", "text": "Looking."},
                {"type": "tool_use", "id": "call_1", "name": "read_file", "input": arguments},
            ]}]),
        ),
        (
            Wire::Ollama,
            json!([{"role": "assistant", "content": "Looking.", "thinking": "pondering",
                "tool_calls": [{"function": {"name": "read_file", "arguments": arguments}}]}]),
        ),
    ];
    for (wire, expected) in cases {
        check(wire, wire.reply(THINKS), expected);
    }
}

#[test]
fn openrouters_details_and_geminis_signatures_go_back() {
    let detail = |text: &str, signature: Option<&str>| json!([{"type": "reasoning.text", "index": 0, "text": text, "signature": signature}]);
    let call = json!({"id": "a", "type": "function", "function": {"name": "list_dir", "arguments": "{}"},
        "extra_content": {"google": {"thought_signature": "sealed"}}});
    let chunks = [
        json!({"choices": [{"delta": {"reasoning": "pon", "reasoning_details": detail("pon", None)}}]}),
        json!({"choices": [{"delta": {"reasoning_details": detail("der", Some("signed"))}}]}),
        json!({"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "stop"}]}),
    ];
    let expected = json!([{"role": "assistant", "content": "", "tool_calls": [call],
        "reasoning_details": detail("ponder", Some("signed"))}]);
    check(Wire::Chat, Wire::Chat.stream(&chunks), expected);
}

#[test]
fn reasoning_that_the_server_refuses_is_left_out() {
    let cases = [
        (Wire::Messages, "This thinking block is bound to a different conversation"),
        (Wire::Responses, "The encrypted content could not be verified"),
    ];
    for (wire, message) in cases {
        let refusal = Step::http(400, &[], &json!({"error": {"message": message}}).to_string());
        let thinks = Says { thought: Some("pondering"), ..reads("notes.txt") };
        let (model, project) = wire.start([wire.reply(thinks), refusal, wire.reply(says("Noon."))]);
        ask(&project).expect_verdict("clean");
        let last = bodies(&model)[2].to_string();
        assert_lacks(&last, "pondering");
        assert_contains(&last, "The tide turns");
    }
}
