//! Anthropic's Messages.
//!
//! A thinking block is valid only after the exact conversation that led to it. So a turn keeps a
//! digest of that conversation, and its thinking is left out once the digest no longer matches.

use blake3::Hasher;
use serde_json::{Value, json};

use super::api::{Finish, Message, Request, ToolCall, Turn};
use super::endpoint::Endpoint;
use super::error::RequestError;
use super::finish;
use super::http::Framing;
use super::protocol::{
    Outgoing, PartialReply, Protocol, Reasoning, append, arguments_object, count, items, list,
    text, without_nulls,
};

pub const PROTOCOL: Protocol =
    Protocol { path, framing: Framing::Events, encode, decode, conclude };

const SMALLEST_THINKING_BUDGET: u32 = 1024;

/// Vertex takes the model in the path and the version in the body.
fn path(endpoint: &Endpoint) -> String {
    match endpoint.service {
        "vertex" => format!("{}:streamRawPredict", endpoint.model),
        _ => "messages".to_owned(),
    }
}

fn encode(outgoing: &Outgoing) -> Value {
    let (request, is_vertex) = (outgoing.request, outgoing.endpoint.service == "vertex");
    let cache_control = outgoing.wants_cache().then(|| json!({"type": "ephemeral"}));
    // The mark on the system prompt serves the next run, and the top-level one the next step.
    let system = outgoing.system().map(|text| {
        [without_nulls(json!({"type": "text", "text": text, "cache_control": cache_control}))]
    });
    let tools = request.tools.iter().map(|tool| {
        json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters})
    });
    let (thinking, output_config) = thinking(outgoing);
    without_nulls(json!({
        "model": (!is_vertex).then_some(&outgoing.endpoint.model),
        "anthropic_version": is_vertex.then(|| outgoing.endpoint.anthropic_version()),
        "stream": true,
        "max_tokens": request.max_output_tokens,
        "temperature": outgoing.endpoint.settings.temperature,
        "thinking": thinking,
        "output_config": output_config,
        "cache_control": cache_control,
        "system": system,
        "messages": messages(outgoing),
        "tools": list(tools),
    }))
}

fn thinking(outgoing: &Outgoing) -> (Value, Value) {
    let (reasoning, limit) = (outgoing.info.reasoning, outgoing.request.max_output_tokens);
    match outgoing.effort() {
        None => (Value::Null, Value::Null),
        Some("none") if reasoning == Some(Reasoning::BetweenTools) => {
            (json!({"type": "between_tools"}), Value::Null)
        }
        Some("none") => (json!({"type": "disabled"}), Value::Null),
        // The budget must leave room for an answer.
        Some(_) if reasoning == Some(Reasoning::Budget) && limit <= SMALLEST_THINKING_BUDGET => {
            (Value::Null, Value::Null)
        }
        Some(effort) if reasoning == Some(Reasoning::Budget) => {
            let quarters = match effort {
                "minimal" | "low" => 1,
                "medium" => 2,
                _ => 3,
            };
            let budget = (limit / 4 * quarters).max(SMALLEST_THINKING_BUDGET);
            (json!({"type": "enabled", "budget_tokens": budget}), Value::Null)
        }
        Some(effort) => (json!({"type": "adaptive"}), json!({"effort": effort})),
    }
}

/// The roles alternate, and no message is empty.
fn messages(outgoing: &Outgoing) -> Value {
    let mut merged: Vec<(&str, Vec<Value>)> = Vec::new();
    for (message, digest) in outgoing.request.messages.iter().zip(digests(outgoing.request)) {
        let (role, blocks) = match message {
            Message::User { text, images } => {
                let images = images.iter().map(|it| {
                    let source =
                        json!({"type": "base64", "media_type": it.media_type, "data": it.base64});
                    json!({"type": "image", "source": source})
                });
                ("user", images.chain(text_block(text)).collect())
            }
            Message::Assistant(turn) => {
                let replay = outgoing.replay(turn);
                let received =
                    if replay["after"] == digest { items(&replay["blocks"]) } else { &[] };
                ("assistant", assistant(turn, received))
            }
            Message::Tool(result) => {
                let block = json!({
                    "type": "tool_result",
                    "tool_use_id": plain_id(&result.call_id),
                    "content": result.text,
                    "is_error": result.is_error,
                });
                ("user", vec![block])
            }
        };
        match merged.last_mut() {
            _ if blocks.is_empty() => {}
            Some((last_role, last)) if *last_role == role => last.extend(blocks),
            _ => merged.push((role, blocks)),
        }
    }
    merged.into_iter().map(|(role, blocks)| json!({"role": role, "content": blocks})).collect()
}

/// For each message, and last for the reply, a digest of all that comes before it.
fn digests(request: &Request) -> Vec<String> {
    let mut hasher = Hasher::new();
    let mut add = |part: Value| hasher.update(part.to_string().as_bytes()).finalize().to_string();
    let first = add(json!([request.system, request.tools]));
    std::iter::once(first).chain(request.messages.iter().map(|it| add(json!(it)))).collect()
}

fn assistant(turn: &Turn, received: &[Value]) -> Vec<Value> {
    if turn.text.trim().is_empty() && turn.calls.is_empty() {
        return Vec::new();
    }
    let uses: Vec<Value> = turn.calls.iter().map(tool_use).collect();
    let received_uses = received.iter().filter(|block| block["type"] == "tool_use");
    let is_same_call =
        |(old, new): (&Value, &Value)| old["id"] == new["id"] && old["input"] == new["input"];
    let is_intact =
        received_uses.clone().count() == uses.len() && received_uses.zip(&uses).all(is_same_call);
    let said = String::from_iter(received.iter().map(|block| text(&block["text"])));
    let is_intact = is_intact && said.split_whitespace().eq(turn.text.split_whitespace());
    if is_intact && !received.is_empty() {
        return received.to_vec();
    }
    let thoughts = received.iter().filter(|block| is_thought(block)).cloned();
    thoughts.chain(text_block(&turn.text)).chain(uses).collect()
}

fn is_thought(block: &Value) -> bool {
    matches!(text(&block["type"]), "thinking" | "redacted_thinking")
}

fn text_block(text: &str) -> Option<Value> {
    (!text.trim().is_empty()).then(|| json!({"type": "text", "text": text}))
}

fn tool_use(call: &ToolCall) -> Value {
    let input = arguments_object(&call.arguments);
    json!({"type": "tool_use", "id": plain_id(&call.id), "name": call.name, "input": input})
}

/// Another model's ids may hold characters that Anthropic refuses.
fn plain_id(id: &str) -> String {
    id.replace(|it: char| !it.is_ascii_alphanumeric() && it != '-', "_")
}

fn decode(reply: &mut PartialReply, event: &Value) -> Result<(), RequestError> {
    match text(&event["type"]) {
        "message_start" => add_usage(reply, &event["message"]["usage"]),
        "content_block_start" if event["content_block"].is_object() => {
            reply.text += text(&event["content_block"]["text"]);
            reply.has_thought |= is_thought(&event["content_block"]);
            reply.indexes.push(event["index"].as_u64());
            reply.parts.push(event["content_block"].clone());
        }
        "content_block_delta" => {
            let position = reply.indexes.iter().rposition(|it| *it == event["index"].as_u64());
            let position = position.ok_or_else(|| {
                RequestError::Broken("the stream adds to a block it never began".into())
            })?;
            reply.text += text(&event["delta"]["text"]);
            for field in ["text", "thinking", "signature", "partial_json"] {
                if let Some(piece) = event["delta"][field].as_str() {
                    append(&mut reply.parts[position][field], piece);
                }
            }
        }
        "message_delta" => {
            add_usage(reply, &event["usage"]);
            let details = &event["delta"]["stop_details"];
            let why =
                [&details["explanation"], &details["category"]].into_iter().find_map(Value::as_str);
            let reason = text(&event["delta"]["stop_reason"]);
            reply.refusal =
                why.filter(|_| reason == "refusal").map(str::to_owned).or(reply.refusal.take());
            finish::end(reply, reason)?;
        }
        "message_stop" => reply.is_over = true,
        _ if !event["error"].is_null() => return Err(RequestError::in_stream(event)),
        _ => {}
    }
    Ok(())
}

/// The counts are running totals, and any may be left out of a later event.
fn add_usage(reply: &mut PartialReply, counts: &Value) {
    let known = counts.as_object().into_iter().flatten().filter(|(_, count)| count.is_u64());
    known.for_each(|(name, count)| reply.counts[name] = count.clone());
    let inputs = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
    let inputs = inputs.map(|name| count(&reply.counts[name]));
    reply.usage.input_tokens = inputs.into_iter().fold(0, u64::saturating_add);
    reply.usage.cached_tokens = count(&reply.counts["cache_read_input_tokens"]);
    reply.cache_write_tokens = count(&reply.counts["cache_creation_input_tokens"]);
    reply.usage.output_tokens = count(&reply.counts["output_tokens"]);
}

fn conclude(reply: &mut PartialReply, outgoing: &Outgoing) {
    let mut blocks = std::mem::take(&mut reply.parts);
    for block in blocks.iter_mut().filter(|block| block["type"] == "tool_use") {
        let streamed = block.as_object_mut().and_then(|it| it.shift_remove("partial_json"));
        let arguments = match streamed {
            Some(Value::String(arguments)) if !arguments.is_empty() => arguments,
            _ => block.get("input").map(Value::to_string).unwrap_or_default(),
        };
        block["input"] = arguments_object(&arguments);
        let (id, name) = (text(&block["id"]).to_owned(), text(&block["name"]).to_owned());
        reply.calls.push(ToolCall { id, name, arguments });
    }
    blocks.retain(|block| block["type"] != "text" || !text(&block["text"]).trim().is_empty());
    if reply.finish == Some(Finish::Complete) && blocks.iter().any(is_thought) {
        reply.replay = json!({"after": digests(outgoing.request).last(), "blocks": blocks});
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{ModelSettings, Settings};
    use crate::model::protocol::origin;

    #[test]
    fn thinking_goes_back_only_to_its_model_and_its_conversation() {
        let endpoint = |model: &str| {
            let wanted = ModelSettings { model: model.into(), ..ModelSettings::default() };
            Endpoint::resolve(&Settings::default(), &wanted, &|_| Some("key".into())).unwrap()
        };
        let user = |text: &str| Message::user(text);
        let first =
            Request { system: "", messages: &[user("Why?")], tools: &[], max_output_tokens: 9 };
        let blocks = json!([{"type": "thinking"}, {"type": "text", "text": "So."}]);
        let replay = json!({"after": digests(&first).last(), "blocks": blocks});
        let opaque = Some(json!({"maker": origin(&endpoint("anthropic/a")), "replay": replay}));
        let turn = Turn { text: "So.".into(), calls: Vec::new(), opaque };
        for (model, system, question, block_count) in [
            ("anthropic/a", "", "Why?", 2),
            ("anthropic/b", "", "Why?", 1),
            ("anthropic/a", "Be brief.", "Why?", 1),
            ("anthropic/a", "", "How?", 1),
        ] {
            let messages = &[user(question), Message::Assistant(turn.clone()), user("Go on.")];
            let body = encode(&Outgoing {
                endpoint: &endpoint(model),
                request: &Request { system, messages, ..first },
                temperature: None,
                window: 99,
                info: Default::default(),
                quirks: Default::default(),
            });
            assert_eq!(items(&body["messages"][1]["content"]).len(), block_count);
            assert_eq!(body.get("tools"), None);
        }
    }
}
