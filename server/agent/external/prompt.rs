//! Writes a conversation as the prompt for an agent's next round.

use serde_json::{Value, json};

use crate::acp::text_block;
use crate::model::{Message, Request};

const PREFACE: &str = include_str!("../prompts/external.md");

/// The session in which `agent` last replied, unless another model has replied since, and the
/// index of that reply.
pub fn last_session<'a>(agent: &str, messages: &'a [Message]) -> Option<(&'a str, usize)> {
    for (index, message) in messages.iter().enumerate().rev() {
        match message {
            Message::Assistant(turn) if let Some(opaque) = &turn.opaque => {
                return Some((
                    opaque["session"].as_str().filter(|_| opaque["agent"] == agent)?,
                    index,
                ));
            }
            // The closing words of a round follow its changes, in a message of their own.
            Message::Assistant(_)
                if index > 0 && matches!(messages[index - 1], Message::Tool(_)) => {}
            Message::Assistant(_) => return None,
            Message::User { .. } | Message::Tool(_) => {}
        }
    }
    None
}

/// With `after`, the agent remembers the messages up to that one. Otherwise it is told them all.
pub fn blocks(
    request: &Request,
    after: Option<usize>,
    takes_images: bool,
    relocate: impl Fn(&str) -> String,
) -> Vec<Value> {
    let news = &request.messages[after.map_or(0, |it| it + 1)..];
    let mut parts =
        Vec::from_iter(after.is_none().then(|| format!("{PREFACE}\n{}", request.system)));
    parts.extend(news.iter().filter_map(|message| match message {
        Message::User { text, .. } => Some(text.clone()),
        Message::Assistant(turn) if after.is_none() && !turn.text.is_empty() => Some(format!(
            "You replied as follows, and your changes are in the files:\n{}",
            turn.text
        )),
        Message::Tool(result) if result.is_error => {
            Some(format!("Rein has taken back one of your changes: {}", result.text))
        }
        Message::Assistant(_) | Message::Tool(_) => None,
    }));
    if parts.is_empty() {
        parts.push("Go on with the task.".to_owned());
    }
    let images = news.iter().flat_map(Message::images).map(|image| match takes_images {
        true => json!({"type": "image", "mimeType": image.media_type, "data": image.base64}),
        false => {
            text_block(&format!("[The user attached {}, but you take no images.]", image.name))
        }
    });
    [text_block(&relocate(&parts.join("\n\n")))].into_iter().chain(images).collect()
}
