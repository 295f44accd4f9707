//! What holds for a history on every protocol: distinct calls, and none where there are no tools.

use std::collections::HashSet;

use super::api::{Message, ToolCall, Turn};
use crate::run::Image;

/// Drops a call that the stream delivered twice, and replaces ids that are missing or taken.
pub fn distinct(received: Vec<ToolCall>, history: &[Message]) -> Vec<ToolCall> {
    let mut calls: Vec<ToolCall> = Vec::new();
    for call in received {
        if call.id.is_empty() || !calls.contains(&call) {
            calls.push(call);
        }
    }
    let mut taken: HashSet<String> = calls_in(history).map(|call| call.id.clone()).collect();
    for call in &mut calls {
        while call.id.is_empty() || !taken.insert(call.id.clone()) {
            // Nine letters and digits, which is the strictest form that any server asks for.
            call.id = std::iter::repeat_with(fastrand::alphanumeric).take(9).collect();
        }
    }
    calls
}

pub fn calls_in(history: &[Message]) -> impl Iterator<Item = &ToolCall> {
    history.iter().flat_map(|message| match message {
        Message::Assistant(turn) => turn.calls.as_slice(),
        _ => &[],
    })
}

/// The history with calls and results as prose, since servers refuse them in a request that
/// offers no tools.
pub fn as_prose(history: &[Message]) -> Vec<Message> {
    let mut messages = Vec::new();
    for message in history {
        let text = match message {
            Message::Assistant(turn) => {
                let calls =
                    turn.calls.iter().map(|it| format!("[called {} {}]", it.name, it.arguments));
                let lines: Vec<String> = std::iter::once(turn.text.clone()).chain(calls).collect();
                let text = lines.join("\n").trim().to_owned();
                messages.push(Message::Assistant(Turn { text, ..Turn::default() }));
                continue;
            }
            Message::User { text, .. } => text.clone(),
            Message::Tool(result) => format!("[result of {}]\n{}", result.name, result.text),
        };
        match messages.last_mut() {
            Some(Message::User { text: earlier, images }) => {
                *earlier += &format!("\n\n{text}");
                images.extend_from_slice(message.images());
            }
            _ => messages.push(Message::User { text, images: message.images().to_vec() }),
        }
    }
    messages
}

/// The history with a note in the place of each image, for a model that takes none.
pub fn without_images(history: &[Message]) -> Vec<Message> {
    let note =
        |image: &Image| format!("\n[The user attached {}, which you cannot see.]", image.name);
    let plain = |message: &Message| match message {
        Message::User { text, images } => {
            Message::user(text.clone() + &String::from_iter(images.iter().map(note)))
        }
        other => other.clone(),
    };
    history.iter().map(plain).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::api::ToolResult;

    #[test]
    fn prose_keeps_every_word_and_alternates() {
        let (id, name) = ("a".to_owned(), "search".to_owned());
        let call = ToolCall { id: id.clone(), name: name.clone(), arguments: "{}".into() };
        let history = [
            Message::Assistant(Turn {
                calls: vec![call],
                opaque: Some(1.into()),
                ..Turn::default()
            }),
            Message::Tool(ToolResult { call_id: id, name, text: "None.".into(), is_error: false }),
            Message::user("Sum up."),
        ];
        let expected = [
            Message::Assistant(Turn { text: "[called search {}]".into(), ..Turn::default() }),
            Message::user("[result of search]\nNone.\n\nSum up."),
        ];
        assert_eq!(as_prose(&history), expected);
    }
}
