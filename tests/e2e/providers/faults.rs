//! What is retried, what stops a run at once, and what the user is told.

use std::io::{Read, Write};

use serde_json::{Value, json};

use super::wire::{WIRES, Wire, reads, says};
use super::{ask, bodies, project, records, refusal};
use crate::support::{Step, assert_contains, assert_lacks, call, done, say};

fn error(status: u16, error: Value) -> Step {
    Step::http(status, &[("Retry-After", "0")], &json!({"error": error}).to_string())
}

#[test]
fn passing_faults_are_retried_with_the_same_request() {
    let mut script =
        Vec::from([408, 409, 429, 500, 529].map(|status| error(status, "busy".into())));
    script.push(Wire::Chat.reply(reads("notes.txt")));
    script.push(Step::http(400, &[("x-should-retry", "true"), ("retry-after-ms", "250")], "odd"));
    script.extend([Step::new(|_, _| {}), done(1)]);
    let (model, project) = Wire::Chat.start(script);
    let ran = ask(&project).expect_exit(0);
    assert_contains(&ran.stderr, "before attempt 6: HTTP 529: busy");
    assert_contains(&records(&project), r#""wait_seconds":0.25"#);
    let bodies = bodies(&model);
    assert_eq!(bodies.len(), 9);
    assert_eq!((&bodies[0], &bodies[6]), (&bodies[5], &bodies[8]));
}

#[test]
fn no_call_of_a_broken_stream_is_run() {
    for wire in WIRES {
        let failure = match wire {
            Wire::Chat => json!({"error": {"message": "overloaded", "code": 502}}),
            Wire::Responses => {
                json!({"type": "response.failed", "response": {"error": {"code": "server_error", "message": "overloaded"}}})
            }
            Wire::Messages => {
                json!({"type": "error", "error": {"type": "overloaded_error", "message": "overloaded"}})
            }
            Wire::Ollama => json!({"error": "overloaded"}),
        };
        let (model, project) = wire.start([
            wire.broken_reply(reads("other.txt"), None),
            wire.reply(reads("notes.txt")),
            wire.broken_reply(says("Void."), Some(failure)),
            wire.reply(says("Noon.")),
        ]);
        let ran = ask(&project).expect_exit(0);
        assert_eq!(ran.json()["answer"], "Noon.");
        assert_contains(&ran.stderr, "the stream ended before the reply did");
        assert_contains(&ran.stderr, "overloaded");
        assert_lacks(&(model.everything_sent() + &records(&project)), "Gulls nest");
        assert_eq!(bodies(&model)[3].to_string().matches("The tide turns").count(), 1);
    }
}

#[test]
fn a_stalled_stream_is_dropped_and_asked_again() {
    let (_model, project) = Wire::Chat.start([Step::hang(), say("Noon.")]);
    let ran = ask(&project.with_user_settings("provider.stall_timeout = 1")).expect_exit(0);
    assert_contains(&ran.stderr, "stalled for 1 s");
}

#[test]
fn a_finished_reply_does_not_wait_for_the_connection_to_close() {
    let lingers = Step::new(|_, stream| {
        let chunk = json!({"choices": [{"delta": {"content": "Noon."}, "finish_reason": "stop"}]});
        _ = write!(stream, "HTTP/1.1 200 OK\r\n\r\ndata: {chunk}\n\ndata: [DONE]\n\n");
        _ = stream.read(&mut [0]);
    });
    let (_model, project) = Wire::Chat.start([lingers]);
    assert_eq!(ask(&project).expect_verdict("clean")["answer"], "Noon.");
}

#[test]
fn lasting_faults_stop_at_once_with_the_next_step() {
    let html = Step::http(200, &[("Content-Type", "text/html")], "<html>Sign in</html>");
    let cases = [
        (Wire::Chat, error(401, "no".into()), "Set REIN_API_KEY"),
        (
            Wire::Chat,
            Step::http(400, &[], r#"[{"error": {"message": "API key not valid"}}]"#),
            "wants a key",
        ),
        (Wire::Chat, error(402, "Insufficient Balance".into()), "Top up"),
        (Wire::Responses, error(429, json!({"code": "insufficient_quota"})), "Top up"),
        (
            Wire::Messages,
            error(400, json!({"message": "Your credit balance is too low"})),
            "Top up",
        ),
        (
            Wire::Responses,
            error(404, json!({"code": "model_not_found"})),
            "does not know the model scripted",
        ),
        (Wire::Ollama, error(404, "model 'scripted' not found".into()), "`ollama pull scripted`"),
        (
            Wire::Chat,
            error(400, json!({"message": "Too\n\u{1b}hot", "param": "top_k"})),
            "parameter top_k: Too hot",
        ),
        (Wire::Messages, Step::http(400, &[("request-id", "req_7")], "no"), "request req_7"),
        (
            Wire::Chat,
            Step::http(429, &[("Retry-After", "3600")], "slow down"),
            "Try again in 3600 s",
        ),
        (Wire::Chat, Step::http(500, &[("x-should-retry", "false")], "broken"), "HTTP 500: broken"),
        (Wire::Chat, html, "a web page"),
    ];
    for (wire, step, advice) in cases {
        let (model, project) = wire.start([step]);
        assert_contains(&refusal(&project), advice);
        assert_eq!(bodies(&model).len(), 1, "{advice}");
    }
}

#[test]
fn when_retries_run_out_the_work_so_far_is_kept() {
    let write = call("write_file", json!({"path": "new.txt", "content": "kept\n"}));
    let busy = || error(503, "busy".into());
    let (model, project) = Wire::Chat.start([write, busy(), busy(), busy()]);
    let project = project.with_user_settings("provider.retries = 2");
    let result = project.rein(&["do", "--json", "Add a file"]).expect_exit(2).json();
    assert_contains(result["reason"].as_str().unwrap(), "failed on attempt 3: HTTP 503: busy");
    assert_contains(result["diff"].as_str().unwrap(), "+kept");
    assert_eq!(bodies(&model).len(), 4);
}

#[test]
fn an_overflow_compacts_and_goes_on() {
    let cases = [
        (Wire::Chat, json!({"type": "exceed_context_size_error", "n_ctx": 12_000}), "/max_tokens"),
        (
            Wire::Responses,
            json!({"message": "This model's maximum context length is 12000 tokens."}),
            "/max_output_tokens",
        ),
        (
            Wire::Messages,
            json!({"message": "prompt is too long: 13000 tokens > 12000 maximum"}),
            "/max_tokens",
        ),
    ];
    for (wire, overflow, limit) in cases {
        let answer = || wire.reply(says("Noon."));
        let (model, project) =
            wire.start([wire.reply(reads("notes.txt")), error(400, overflow), answer(), answer()]);
        assert_eq!(ask(&project).expect_verdict("clean")["answer"], "Noon.");
        let last = bodies(&model).pop().unwrap();
        assert_eq!(last.pointer(limit).unwrap(), 3000, "a quarter of the window that was named");
    }
}

#[test]
fn an_endless_reply_is_refused() {
    let endless = |start: &'static str, piece: String| {
        Step::new(move |_, stream| {
            _ = write!(stream, "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n{start}");
            while stream.write_all(piece.as_bytes()).is_ok() {}
        })
    };
    let chunk = |delta: Value| format!("data: {}\n\n", json!({"choices": [{"delta": delta}]}));
    let filler = "x".repeat(1 << 16);
    let call = json!({"function": {"name": "list_dir", "arguments": "{}"}});
    let cases = [
        (endless("", chunk(json!({"content": filler}))), "limit of 4 MiB"),
        (endless("data: ", filler), "limit of 64 MiB"),
        (endless("", chunk(json!({"tool_calls": [call]}))), "over 256 tool calls"),
    ];
    for (step, message) in cases {
        let (_model, project) = Wire::Chat.start([step]);
        assert_contains(&refusal(&project), message);
    }
}

#[test]
fn a_server_that_is_down_is_named() {
    // Bound but not listening, so that nobody else can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/v1", socket.local_addr().unwrap());
    let said = refusal(&project("openai-compatible/any", &url));
    assert_contains(&said, &format!("cannot reach {url}"));
    assert_contains(&said, "Check that the server is running");
    assert_lacks(&said, "attempt 3");
}
