//! OpenAI's Responses, with nothing stored at OpenAI: every request holds the whole history.

use serde_json::{Value, json};

use super::api::{Finish, Message, ToolCall, Turn};
use super::error::RequestError;
use super::finish;
use super::http::Framing;
use super::protocol::{
    Outgoing, PartialReply, Protocol, arguments_text, count, items, list, received_call, text,
    without_nulls,
};

pub const PROTOCOL: Protocol =
    Protocol { path: |_| "responses".into(), framing: Framing::Events, encode, decode, conclude };

fn encode(outgoing: &Outgoing) -> Value {
    let request = outgoing.request;
    let input = request.messages.iter().flat_map(|message| match message {
        Message::User { text, images } if images.is_empty() => vec![json!({"role": "user", "content": text})],
        Message::User { text, images } => {
            let images = images.iter().map(|it| json!({"type": "input_image", "image_url": it.data_url(), "detail": "auto"}));
            let parts = Vec::from_iter(images.chain([json!({"type": "input_text", "text": text})]));
            vec![json!({"role": "user", "content": parts})]
        }
        Message::Assistant(turn) => assistant(turn, items(outgoing.replay(turn))),
        Message::Tool(result) => vec![
            json!({"type": "function_call_output", "call_id": result.call_id, "output": result.text}),
        ],
    });
    let tools = request.tools.iter().map(|tool| {
        json!({
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
            "strict": false,
        })
    });
    // Requests that start alike share a key, which sends them to the same cache.
    let cache_key = || format!("rein-{}", &blake3::hash(request.system.as_bytes()).to_hex()[..16]);
    without_nulls(json!({
        "model": outgoing.endpoint.model,
        "stream": true,
        "store": false,
        "include": (!outgoing.quirks.refuses_reasoning).then_some(["reasoning.encrypted_content"]),
        "max_output_tokens": request.max_output_tokens,
        "temperature": outgoing.temperature,
        "reasoning": outgoing.effort().map(|effort| json!({"effort": effort})),
        "prompt_cache_key": outgoing.wants_cache().then(cache_key),
        "instructions": outgoing.system(),
        "input": input.collect::<Value>(),
        "tools": list(tools),
    }))
}

/// The items as they came, unless the turn's calls have changed since: a reasoning item is valid
/// only before the very item that followed it.
fn assistant(turn: &Turn, received: &[Value]) -> Vec<Value> {
    let is_valid = |call: &ToolCall| arguments_text(&call.arguments) == call.arguments;
    let is_intact = calls(received) == turn.calls && turn.calls.iter().all(is_valid);
    let said = String::from_iter(
        received
            .iter()
            .filter(|it| it["type"] == "message")
            .flat_map(|it| items(&it["content"]))
            .map(|it| text(&it["text"])),
    );
    let is_intact = is_intact && (said.trim() == turn.text.trim() || !turn.calls.is_empty());
    if is_intact && received.last().is_some_and(|item| item["type"] != "reasoning") {
        return received.to_vec();
    }
    let message = (!turn.text.is_empty())
        .then(|| json!({"type": "message", "role": "assistant", "content": turn.text}));
    let calls = turn.calls.iter().map(|call| {
        json!({
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": arguments_text(&call.arguments),
        })
    });
    message.into_iter().chain(calls).collect()
}

fn calls(items: &[Value]) -> Vec<ToolCall> {
    let calls = items.iter().filter(|item| item["type"] == "function_call");
    calls.map(|item| received_call(&item["call_id"], item)).collect()
}

fn decode(reply: &mut PartialReply, event: &Value) -> Result<(), RequestError> {
    let response = &event["response"];
    match text(&event["type"]) {
        "response.output_text.delta" => reply.text += text(&event["delta"]),
        "response.refusal.delta" => *reply.refusal.get_or_insert_default() += text(&event["delta"]),
        "response.output_item.done" => reply.parts.push(event["item"].clone()),
        "response.completed" => end(reply, response, "completed")?,
        "response.incomplete" => {
            let is_filtered = response["incomplete_details"]["reason"] == "content_filter";
            end(reply, response, if is_filtered { "content_filter" } else { "max_output_tokens" })?;
        }
        "response.failed" => return Err(RequestError::in_stream(&response["error"])),
        kind if kind == "error" || !event["error"].is_null() => {
            return Err(RequestError::in_stream(event));
        }
        _ => {}
    }
    Ok(())
}

fn end(reply: &mut PartialReply, response: &Value, reason: &str) -> Result<(), RequestError> {
    if reply.parts.is_empty() {
        reply.parts = items(&response["output"]).to_vec();
    }
    reply.calls = calls(&reply.parts);
    let content = || reply.parts.iter().flat_map(|item| items(&item["content"]));
    if reply.text.is_empty() {
        let said = content().filter(|part| part["type"] == "output_text");
        reply.text = said.map(|part| text(&part["text"])).collect();
    }
    if let Some(part) = content().find(|part| part["type"] == "refusal") {
        reply.refusal.get_or_insert_with(|| text(&part["refusal"]).to_owned());
    }
    reply.has_thought = reply.parts.iter().any(|item| item["type"] == "reasoning");
    let usage = &response["usage"];
    reply.usage.input_tokens = count(&usage["input_tokens"]);
    reply.usage.cached_tokens = count(&usage["input_tokens_details"]["cached_tokens"]);
    reply.usage.output_tokens = count(&usage["output_tokens"]);
    reply.cache_write_tokens = count(&usage["input_tokens_details"]["cache_write_tokens"]);
    reply.is_over = true;
    finish::end(reply, reason)
}

fn conclude(reply: &mut PartialReply, outgoing: &Outgoing) {
    // llama.cpp calls a reply completed even when the limit ended it.
    let is_at_limit = reply.usage.output_tokens >= outgoing.request.max_output_tokens.into();
    if reply.finish == Some(Finish::Complete) && is_at_limit {
        reply.finish = Some(Finish::CutOff);
    }
    if reply.finish == Some(Finish::Complete) {
        reply.replay = std::mem::take(&mut reply.parts).into();
    }
}
