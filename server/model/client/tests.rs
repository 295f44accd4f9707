//! Streams in each protocol, cut, split and damaged.

use std::collections::HashSet;

use futures_util::{StreamExt, stream};
use tokio_util::bytes::Bytes;

use super::*;
use crate::config::{ModelSettings, Settings};
use crate::fuzz;
use crate::model::{Message, http};

const CHAT: &str = r#": alive

data: {"choices":[{"delta":{"reasoning_content":"Hm","reasoning_details":[{"type":"reasoning.text","index":0,"text":"H"}]}}]}

data: {"choices":[{"delta":{"content":"größe ","reasoning_details":[{"type":"reasoning.text","index":0,"text":"m"}]}}]}

data: {"choices":[{"delta":{"content":[{"text":"🦀"}],"tool_calls":[{"index":0,"id":"a","function":{"name":"read_file","arguments":"{\"path\":"},"extra_content":{"a":1}}]}}]}

data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"\"é\"}"}}]}}]}

data: {"choices":[{"delta":{},"finish_reason":"tool_calls"}]}

data: {"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":10}}

data: [DONE]

"#;

const RESPONSES: &str = r#"event: response.output_item.done
data: {"type":"response.output_item.done","item":{"type":"reasoning","id":"rs","encrypted_content":"Hm"}}

data: {"type":"response.output_text.delta","delta":"größe 🦀"}

data: {"type":"response.output_item.done","item":{"type":"message","content":[{"type":"output_text","text":"größe 🦀"}]}}

data: {"type":"response.output_item.done","item":{"type":"function_call","call_id":"a","name":"read_file","arguments":"{\"path\":\"é\"}"}}

data: {"type":"response.completed","response":{"usage":{"input_tokens":100,"output_tokens":10}}}

"#;

const MESSAGES: &str = r#"event: message_start
data: {"type":"message_start","message":{"usage":{"input_tokens":40,"cache_read_input_tokens":60}}}

data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}

data: {"type":"content_block_delta","index":0,"delta":{"thinking":"Hm","signature":"s"}}

data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":"größe "}}

data: {"type":"content_block_delta","index":1,"delta":{"text":"🦀"}}

data: {"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"read_file","input":{}}}

data: {"type":"content_block_delta","index":2,"delta":{"partial_json":"{\"path\":"}}

data: {"type":"content_block_delta","index":2,"delta":{"partial_json":"\"é\"}"}}

data: {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":10}}

data: {"type":"message_stop"}

"#;

const OLLAMA: &str = r#"{"message":{"thinking":"Hm"},"done":false}
{"message":{"content":"größe 🦀"},"done":false}
{"message":{"tool_calls":[{"id":"a","function":{"name":"read_file","arguments":{"path":"é"}}}]},"done":false}
{"done":true,"done_reason":"stop","prompt_eval_count":100,"eval_count":10}
"#;

const ERRORS: &str = r#"data: {"type":"error","error":{"code":400,"param":"a","message":"maximum context length is 4096"}}

data: {"type":"response.failed","response":{"error":{"code":"server_error"}}}

"#;

/// Also makes the next request, which must be able to carry whatever came.
fn assemble(client: &Client, pieces: Vec<&[u8]>) -> Result<Reply, String> {
    let endpoint = &client.http.endpoint;
    let request = Request { system: "", messages: &[], tools: &[], max_output_tokens: 99 };
    let (facts, quirks) = Default::default();
    let outgoing =
        Outgoing { endpoint, request: &request, temperature: None, window: 999, facts, quirks };
    let chunks: Vec<_> = pieces.into_iter().map(|it| Ok(Bytes::copy_from_slice(it))).collect();
    let messages = http::messages(stream::iter(chunks).boxed(), client.protocol.framing);
    let (reporter, secrets) = (Reporter::default(), Secrets::default());
    let reply = reporter.wait(client.assemble(&reporter, &outgoing, &secrets, messages)).unwrap();
    let reply = reply.map_err(|fault| fault.into_error(endpoint, 1).to_string())?;
    let messages = &[Message::Assistant(reply.turn.clone())];
    let next = Outgoing { request: &Request { messages, ..request }, ..outgoing };
    assert!((client.protocol.encode)(&next).is_object());
    Ok(reply)
}

fn check(provider: &str, sample: &str) {
    let wanted = format!("model = '{provider}/a'\nbase_url = 'http://model.test/v1'");
    let wanted: ModelSettings = toml::from_str(&wanted).unwrap();
    let endpoint = Endpoint::resolve(&Settings::default(), &wanted, &|_| Some("key".into()));
    let client = Client::new(endpoint.unwrap());

    let whole = assemble(&client, vec![sample.as_bytes()]).unwrap();
    let call =
        ToolCall { id: "a".into(), name: "read_file".into(), arguments: r#"{"path":"é"}"#.into() };
    assert_eq!((&*whole.turn.text, &whole.turn.calls[..]), ("größe 🦀", &[call][..]));
    assert_eq!((whole.usage.input_tokens, whole.usage.output_tokens), (100, 10));
    assert_eq!(
        assemble(&client, vec![sample.replace('\n', "\r\n").as_bytes()]).as_ref(),
        Ok(&whole)
    );
    for end in 0..sample.len() {
        if let Ok(reply) = assemble(&client, vec![&sample.as_bytes()[..end]]) {
            assert_eq!(reply.turn, whole.turn, "cut at {end}");
        }
    }

    fuzz::for_mutants(500, &[sample, sample, sample, ERRORS], |bytes, random| {
        let [at_once, piecemeal] = [vec![bytes], fuzz::in_pieces(random, bytes)].map(|pieces| {
            // The ids that replace missing ones come from this generator.
            fastrand::seed(0);
            assemble(&client, pieces).ok()
        });
        assert_eq!(at_once, piecemeal);
        let Some(Reply { turn, finish, .. }) = at_once else { return };
        let ids: HashSet<_> =
            turn.calls.iter().map(|it| &it.id).filter(|it| !it.is_empty()).collect();
        assert_eq!(ids.len(), turn.calls.len());
        assert!(finish == Finish::Complete || turn.calls.is_empty());
    });
}

#[test]
fn chat_completions_survive_damage() {
    check("openai-compatible", CHAT);
}

#[test]
fn responses_survive_damage() {
    check("openai", RESPONSES);
}

#[test]
fn messages_survive_damage() {
    check("anthropic", MESSAGES);
}

#[test]
fn ollamas_lines_survive_damage() {
    check("ollama", OLLAMA);
}
