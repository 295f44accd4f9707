//! OpenAI's Chat Completions, as llama.cpp, vLLM, DeepSeek, OpenRouter and Gemini speak it.

use serde_json::{Value, json};

use super::api::{Finish, Message, ToolCall, Turn};
use super::error::RequestError;
use super::finish;
use super::http::Framing;
use super::protocol::{
    Outgoing, PartialReply, Protocol, append, arguments_received, arguments_text, count, items,
    list, text, without_nulls,
};

pub const PROTOCOL: Protocol = Protocol {
    path: |_| "chat/completions".into(),
    framing: Framing::Events,
    encode,
    decode,
    conclude,
};

const PAUSE: &str = "I have read the results.";

fn encode(outgoing: &Outgoing) -> Value {
    let Outgoing { endpoint, request, quirks, .. } = outgoing;

    // Some models that think need every turn's reasoning back, and a turn may have none.
    let has_reasoning = |it: &Message| matches!(it, Message::Assistant(turn) if outgoing.replay(turn)["reasoning_content"].is_string());
    let needs_reasoning = quirks.needs_reasoning && !quirks.refuses_reasoning
        || request.messages.iter().any(has_reasoning);
    let encode = |message: &Message| match message {
        Message::User { text, images } if images.is_empty() => {
            json!({"role": "user", "content": text})
        }
        Message::User { text, images } => {
            let images = images
                .iter()
                .map(|it| json!({"type": "image_url", "image_url": {"url": it.data_url()}}));
            let parts = Vec::from_iter(images.chain([json!({"type": "text", "text": text})]));
            json!({"role": "user", "content": parts})
        }
        Message::Assistant(turn) => assistant(outgoing, turn, needs_reasoning),
        Message::Tool(result) => {
            json!({"role": "tool", "tool_call_id": call_id(outgoing, &result.call_id), "content": result.text})
        }
    };
    // Mistral, and many chat templates, refuse a user's message straight after a tool's result.
    let pause = Message::Assistant(Turn { text: PAUSE.to_owned(), ..Turn::default() });
    let earlier = std::iter::once(None).chain(request.messages.iter().map(Some));
    let history = earlier.zip(request.messages).flat_map(|pair| {
        let needs_pause = matches!(pair, (Some(Message::Tool(_)), Message::User { .. }));
        needs_pause.then_some(&pause).into_iter().chain([pair.1]).map(encode)
    });
    let limit = if quirks.refuses_max_tokens { "max_completion_tokens" } else { "max_tokens" };
    // Others cache unasked. OpenRouter passes this on to Claude, which does not.
    let asks_for_cache = outgoing.wants_cache() && endpoint.model.starts_with("anthropic/");
    without_nulls(json!({
        "model": endpoint.model,
        "stream": true,
        "stream_options": (!quirks.refuses_stream_options).then(|| json!({"include_usage": true})),
        limit: request.max_output_tokens,
        "temperature": outgoing.temperature,
        "reasoning_effort": outgoing.effort(),
        "cache_control": asks_for_cache.then(|| json!({"type": "ephemeral"})),
        "messages": outgoing.system_message().into_iter().chain(history).collect::<Value>(),
        "tools": outgoing.function_tools(),
    }))
}

fn call_id(outgoing: &Outgoing, id: &str) -> String {
    let is_short = id.len() == 9 && id.chars().all(|it| it.is_ascii_alphanumeric());
    match outgoing.quirks.needs_short_ids && !is_short {
        true => blake3::hash(id.as_bytes()).to_hex()[..9].to_owned(),
        false => id.to_owned(),
    }
}

fn assistant(outgoing: &Outgoing, turn: &Turn, needs_reasoning: bool) -> Value {
    let replay = outgoing.replay(turn);
    // Kimi takes an empty text for a missing one.
    let reasoning = replay["reasoning_content"]
        .as_str()
        .filter(|it| !it.is_empty())
        .or(needs_reasoning.then_some(" "));
    let calls = turn.calls.iter().enumerate().map(|(position, call)| {
        without_nulls(json!({
            "id": call_id(outgoing, &call.id),
            "type": "function",
            "function": {"name": call.name, "arguments": arguments_text(&call.arguments)},
            "extra_content": replay["extra_content"][position],
        }))
    });
    let details = &replay["reasoning_details"];
    without_nulls(json!({
        "role": "assistant",
        "content": turn.text,
        "tool_calls": list(calls),
        "reasoning_content": reasoning,
        "reasoning": details.is_null().then_some(&replay["reasoning"]),
        "reasoning_details": details,
    }))
}

fn decode(reply: &mut PartialReply, chunk: &Value) -> Result<(), RequestError> {
    let choice = &chunk["choices"][0];
    if let Some(failed) = [chunk, choice].into_iter().find(|it| !it["error"].is_null()) {
        return Err(RequestError::in_stream(failed));
    }
    let delta = choice.get("delta").unwrap_or(&choice["message"]);
    reply.text += text(&delta["content"]);
    // Mistral's reasoning models send a list of parts.
    items(&delta["content"]).iter().for_each(|part| reply.text += text(&part["text"]));
    if !text(&delta["refusal"]).is_empty() {
        *reply.refusal.get_or_insert_default() += text(&delta["refusal"]);
    }
    for field in ["reasoning_content", "reasoning"] {
        if let Some(piece) = delta[field].as_str() {
            reply.has_thought |= !piece.is_empty();
            append(&mut reply.replay[field], piece);
        }
    }
    items(&delta["reasoning_details"]).iter().for_each(|it| add_detail(&mut reply.replay, it));
    items(&delta["tool_calls"]).iter().for_each(|piece| add_to_call(reply, piece));

    let usage = &chunk["usage"];
    if usage.is_object() {
        reply.usage.input_tokens = count(&usage["prompt_tokens"]);
        reply.usage.output_tokens = count(&usage["completion_tokens"]);
        reply.usage.cached_tokens = count(&usage["prompt_tokens_details"]["cached_tokens"])
            .max(count(&usage["prompt_cache_hit_tokens"]));
        reply.cache_write_tokens = count(&usage["prompt_tokens_details"]["cache_write_tokens"]);
    }
    let native = Some(text(&choice["native_finish_reason"])).filter(|it| finish::is_trouble(it));
    finish::end(reply, native.unwrap_or(text(&choice["finish_reason"])))
}

fn add_to_call(reply: &mut PartialReply, piece: &Value) {
    let (index, id, function) = (piece["index"].as_u64(), text(&piece["id"]), &piece["function"]);
    let name = text(&function["name"]);
    // Some servers send whole calls with no index, or all with the same one.
    let continues = |position: &usize| {
        let call = &reply.calls[*position];
        let is_whole = || serde_json::from_str::<Value>(&call.arguments).is_ok();
        let starts_again = || !arguments_received(&function["arguments"]).is_empty() && is_whole();
        let has_new_id = !id.is_empty() && !call.id.is_empty() && id != call.id;
        name.is_empty() || !(has_new_id || starts_again())
    };
    let known = reply.indexes.iter().rposition(|it| *it == index || index.is_none());
    let position = known.filter(continues).unwrap_or_else(|| {
        reply.indexes.push(index);
        reply.parts.push(Value::Null);
        reply.calls.push(ToolCall::default());
        reply.calls.len() - 1
    });
    let call = &mut reply.calls[position];
    for (field, value) in [(&mut call.id, id), (&mut call.name, name)] {
        if field.is_empty() {
            value.clone_into(field);
        }
    }
    call.arguments += &arguments_received(&function["arguments"]);
    if let Some(signature) = piece.get("extra_content") {
        reply.parts[position] = signature.clone();
    }
}

/// OpenRouter streams one block of reasoning in pieces, and wants it back whole.
fn add_detail(replay: &mut Value, piece: &Value) {
    let Some(fields) = piece.as_object() else { return };
    let slot = &mut replay["reasoning_details"];
    let Some(details) = slot.as_array_mut() else {
        *slot = json!([piece]);
        return;
    };
    let is_same_block = |last: &&mut Value| {
        piece["type"] != "reasoning.encrypted"
            && ["type", "index"].iter().all(|field| last[field] == piece[field])
    };
    let Some(last) = details.last_mut().filter(is_same_block) else {
        return details.push(piece.clone());
    };
    for (field, value) in fields {
        match field.as_str() {
            "text" | "summary" => append(&mut last[field], text(value)),
            _ if value.is_null() || value == "" => {}
            _ => last[field] = value.clone(),
        }
    }
}

fn conclude(reply: &mut PartialReply, _: &Outgoing) {
    // A thought that was cut off has no signature, and Claude would refuse it.
    if reply.finish != Some(Finish::Complete)
        && let Some(replay) = reply.replay.as_object_mut()
    {
        replay.retain(|field, _| field == "reasoning_content");
    } else if reply.parts.iter().any(|signature| !signature.is_null()) {
        reply.replay["extra_content"] = std::mem::take(&mut reply.parts).into();
    }
}
