//! Positions and edits as the specification defines them, written apart from the server's code.

use serde_json::{Value, json};

fn width(text: &str, encoding: &str) -> usize {
    match encoding {
        "utf-8" => text.len(),
        "utf-16" => text.encode_utf16().count(),
        _ => text.chars().count(),
    }
}

pub fn position(text: &str, byte_offset: usize, encoding: &str) -> Value {
    let before = text[..byte_offset].replace("\r\n", "\n").replace('\r', "\n");
    let last = before.rsplit('\n').next().unwrap();
    json!({"line": before.matches('\n').count(), "character": width(last, encoding)})
}

/// The nearest byte offset, at or before this one, that a position can name.
pub fn place(text: &str, byte_offset: usize) -> usize {
    let at = text.floor_char_boundary(byte_offset);
    at - usize::from(text[..at].ends_with('\r') && text[at..].starts_with('\n'))
}

/// Panics on a position that is not exactly a place in the text.
fn offset(text: &str, wanted: &Value, encoding: &str) -> usize {
    let number = |name: &str| wanted[name].as_u64().unwrap() as usize;
    let endings = text.match_indices(['\r', '\n']).map(|(at, _)| at + 1);
    let mut starts = [0].into_iter().chain(endings.filter(|&at| place(text, at) == at));
    let start = starts.nth(number("line")).expect("a line of the text");
    let line = text[start..].split(['\r', '\n']).next().unwrap();
    let mut ends = (0..=line.len()).filter(|&at| line.is_char_boundary(at));
    start + ends.find(|&at| width(&line[..at], encoding) == number("character")).expect("a column")
}

/// The edits must be in order, and apart. In an empty text, any range is all of it.
pub fn apply(text: &str, edits: &Value, encoding: &str) -> String {
    let (mut result, mut copied_to) = (String::new(), 0);
    for edit in edits.as_array().unwrap() {
        let [start, end] = ["start", "end"]
            .map(|it| if text.is_empty() { 0 } else { offset(text, &edit["range"][it], encoding) });
        assert!(copied_to <= start && start <= end, "{edits}");
        result = result + &text[copied_to..start] + edit["newText"].as_str().unwrap();
        copied_to = end;
    }
    result + &text[copied_to..]
}
