//! Scripted streams in each of the four protocols.

use serde_json::{Value, json};

use crate::support::{Project, ScriptedModel, Step};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wire {
    Chat,
    Responses,
    Messages,
    Ollama,
}

pub const WIRES: [Wire; 4] = [Wire::Chat, Wire::Responses, Wire::Messages, Wire::Ollama];

/// What one scripted reply holds. Each counts 100 tokens in, 60 of them cached, and 10 out.
#[derive(Default, Clone, Copy)]
pub struct Says<'a> {
    pub thought: Option<&'a str>,
    pub text: &'a str,
    /// The file that it reads, by a call whose id is always `call_1`.
    pub reads: Option<&'a str>,
    pub is_cut_off: bool,
}

pub fn says(text: &str) -> Says<'_> {
    Says { text, ..Says::default() }
}

pub fn reads(path: &str) -> Says<'_> {
    Says { reads: Some(path), ..Says::default() }
}

impl Wire {
    #[track_caller]
    pub fn start(self, steps: impl IntoIterator<Item = Step>) -> (ScriptedModel, Project) {
        let shown = json!({
            "capabilities": ["completion", "tools"],
            "model_info": {"general.architecture": "llama", "llama.context_length": 20_000},
        });
        let show = (self == Self::Ollama).then(|| Step::http(200, &[], &shown.to_string()));
        let model = ScriptedModel::start(show.into_iter().chain(steps));
        let project = super::project(&format!("{}/scripted", self.provider()), &model.url);
        (model, project)
    }

    pub fn provider(self) -> &'static str {
        match self {
            Self::Chat => "openai-compatible",
            Self::Responses => "openai",
            Self::Messages => "anthropic",
            Self::Ollama => "ollama",
        }
    }

    pub fn reply(self, says: Says) -> Step {
        self.stream(&self.events(says))
    }

    /// A reply that stops before its finish, with `last` in that place.
    pub fn broken_reply(self, says: Says, last: Option<Value>) -> Step {
        let mut events = self.events(says);
        let ending = if matches!(self, Self::Chat | Self::Messages) { 2 } else { 1 };
        events.splice(events.len() - ending.., last);
        self.stream(&events)
    }

    pub fn stream(self, events: &[Value]) -> Step {
        let frame = |event: &Value| match (self, event["type"].as_str()) {
            (Self::Ollama, _) => format!("{event}\n"),
            (_, Some(name)) => format!("event: {name}\r\ndata: {event}\r\n\r\n"),
            (_, None) => format!(": alive\n\ndata: {event}\n\n"),
        };
        let kind = if self == Self::Ollama { "application/x-ndjson" } else { "text/event-stream" };
        Step::http(200, &[("Content-Type", kind)], &events.iter().map(frame).collect::<String>())
    }

    fn events(self, says: Says) -> Vec<Value> {
        match self {
            Self::Chat => chat(says),
            Self::Responses => responses(says),
            Self::Messages => messages(says),
            Self::Ollama => ollama(says),
        }
    }
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

fn chat(says: Says) -> Vec<Value> {
    let thoughts = says.thought.into_iter().flat_map(halves);
    let mut deltas: Vec<Value> = thoughts.map(|it| json!({"reasoning_content": it})).collect();
    deltas.extend(halves(says.text).map(|it| json!({"content": it})));
    if let Some(path) = says.reads {
        let function = json!({"name": "read_file", "arguments": ""});
        deltas.push(json!({"tool_calls": [{"index": 0, "id": "call_1", "function": function}]}));
        let piece = |it| json!({"tool_calls": [{"index": 0, "function": {"arguments": it}}]});
        deltas.extend(halves(&json!({"path": path}).to_string()).map(piece));
    }
    let reason = if says.is_cut_off { "length" } else { "stop" };
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 60}});
    let ending = [
        json!({"choices": [{"delta": {}, "finish_reason": reason}]}),
        json!({"choices": [], "usage": usage}),
    ];
    deltas.iter().map(|delta| json!({"choices": [{"delta": delta}]})).chain(ending).collect()
}

fn responses(says: Says) -> Vec<Value> {
    let done = |item: Value| json!({"type": "response.output_item.done", "item": item});
    let mut events = vec![json!({"type": "response.created", "response": {}})];
    events.extend(says.thought.map(|it| {
        done(json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": it}))
    }));
    if !says.text.is_empty() {
        let delta = |it| json!({"type": "response.output_text.delta", "delta": it});
        events.extend(halves(says.text).map(delta));
        let content = json!([{"type": "output_text", "text": says.text, "annotations": []}]);
        events.push(done(json!({"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "phase": "commentary", "content": content})));
    }
    events.extend(says.reads.map(|path| {
        let arguments = json!({"path": path}).to_string();
        done(json!({"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "read_file", "arguments": arguments}))
    }));
    let usage = json!({"input_tokens": 100, "output_tokens": 10, "input_tokens_details": {"cached_tokens": 60}});
    events.push(if says.is_cut_off {
        json!({"type": "response.incomplete", "response": {"usage": usage, "incomplete_details": {"reason": "max_output_tokens"}}})
    } else {
        json!({"type": "response.completed", "response": {"usage": usage}})
    });
    events
}

fn messages(says: Says) -> Vec<Value> {
    let mut blocks = Vec::new();
    if let Some(thought) = says.thought {
        let mut deltas =
            halves(thought).map(|it| json!({"type": "thinking_delta", "thinking": it})).to_vec();
        deltas.push(json!({"type": "signature_delta", "signature": "signed"}));
        blocks.push((json!({"type": "thinking", "thinking": "", "signature": ""}), deltas));
        blocks.push((json!({"type": "redacted_thinking", "data": "sealed"}), Vec::new()));
    }
    let deltas = halves(says.text).map(|it| json!({"type": "text_delta", "text": it}));
    blocks.push((json!({"type": "text", "text": ""}), deltas.to_vec()));
    if let Some(path) = says.reads {
        let delta = |it| json!({"type": "input_json_delta", "partial_json": it});
        let deltas = halves(&json!({"path": path}).to_string()).map(delta).to_vec();
        let block = json!({"type": "tool_use", "id": "call_1", "name": "read_file", "input": {}});
        blocks.push((block, deltas));
    }
    let usage = json!({"input_tokens": 15, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 25, "output_tokens": 1});
    let mut events = vec![
        json!({"type": "message_start", "message": {"usage": usage}}),
        json!({"type": "ping"}),
    ];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        let wrap = |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        events.extend(deltas.into_iter().map(wrap));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let reason = if says.is_cut_off { "max_tokens" } else { "end_turn" };
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"input_tokens": null, "output_tokens": 10}}));
    events.push(json!({"type": "message_stop"}));
    events
}

fn ollama(says: Says) -> Vec<Value> {
    let thoughts = says.thought.into_iter().flat_map(halves);
    let mut pieces: Vec<Value> = thoughts.map(|it| json!({"thinking": it})).collect();
    pieces.extend(halves(says.text).map(|it| json!({"content": it})));
    pieces.extend(says.reads.map(|path| {
        json!({"tool_calls": [{"function": {"name": "read_file", "arguments": {"path": path}}}]})
    }));
    let reason = if says.is_cut_off { "length" } else { "stop" };
    let last =
        json!({"done": true, "done_reason": reason, "prompt_eval_count": 100, "eval_count": 10});
    pieces.iter().map(|piece| json!({"message": piece, "done": false})).chain([last]).collect()
}
