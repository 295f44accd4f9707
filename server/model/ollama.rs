//! Ollama's own `/api/chat`, which unlike its `/v1` can set the window and forbid truncation.

use serde_json::{Value, json};

use super::api::{Message, Turn};
use super::error::RequestError;
use super::finish;
use super::http::Framing;
use super::protocol::{
    Outgoing, PartialReply, Protocol, append, arguments_object, count, items, list, received_call,
    text, without_nulls,
};

pub const PROTOCOL: Protocol = Protocol {
    path: |_| "chat".into(),
    framing: Framing::Lines,
    encode,
    decode,
    conclude: |_, _| {},
};

fn encode(outgoing: &Outgoing) -> Value {
    let history = outgoing.request.messages.iter().map(|message| match message {
        Message::User { text, images } if images.is_empty() => {
            json!({"role": "user", "content": text})
        }
        Message::User { text, images } => {
            let images = Vec::from_iter(images.iter().map(|it| &it.base64));
            json!({"role": "user", "content": text, "images": images})
        }
        Message::Assistant(turn) => assistant(turn, outgoing.replay(turn)),
        Message::Tool(result) => {
            json!({"role": "tool", "tool_name": result.name, "content": result.text})
        }
    });
    without_nulls(json!({
        "model": outgoing.endpoint.model,
        "stream": true,
        // Without these two, Ollama silently forgets what does not fit.
        "truncate": false,
        "shift": false,
        "think": outgoing.effort().map(|it| if it == "none" { json!(false) } else { json!(it) }),
        "options": without_nulls(json!({
            "num_ctx": outgoing.window,
            "num_predict": outgoing.request.max_output_tokens,
            "temperature": outgoing.temperature,
        })),
        "messages": outgoing.system_message().into_iter().chain(history).collect::<Value>(),
        "tools": outgoing.function_tools(),
    }))
}

fn assistant(turn: &Turn, replay: &Value) -> Value {
    let calls = turn.calls.iter().map(|call| {
        json!({"function": {"name": call.name, "arguments": arguments_object(&call.arguments)}})
    });
    without_nulls(json!({
        "role": "assistant",
        "content": turn.text,
        "thinking": replay["thinking"],
        "tool_calls": list(calls),
    }))
}

fn decode(reply: &mut PartialReply, line: &Value) -> Result<(), RequestError> {
    if !line["error"].is_null() {
        return Err(RequestError::in_stream(line));
    }
    let message = &line["message"];
    reply.text += text(&message["content"]);
    if let Some(thinking) = message["thinking"].as_str() {
        reply.has_thought |= !thinking.is_empty();
        append(&mut reply.replay["thinking"], thinking);
    }
    let calls = items(&message["tool_calls"]).iter();
    reply.calls.extend(calls.map(|call| received_call(&call["id"], &call["function"])));
    if line["done"] == true {
        reply.usage.input_tokens = count(&line["prompt_eval_count"]);
        reply.usage.output_tokens = count(&line["eval_count"]);
        finish::end(reply, line["done_reason"].as_str().unwrap_or("stop"))?;
        reply.is_over = true;
    }
    Ok(())
}
