//! Positions and edits as the specification defines them, written apart from the server's code.

use serde_json::{Value, json};

pub fn position(text: &str, byte_offset: usize, encoding: &str) -> Value {
    let before = text[..byte_offset].replace("\r\n", "\n").replace('\r', "\n");
    let last = before.rsplit('\n').next().unwrap();
    let character = match encoding {
        "utf-8" => last.len(),
        "utf-16" => last.encode_utf16().count(),
        _ => last.chars().count(),
    };
    json!({"line": before.matches('\n').count(), "character": character})
}

/// The byte offsets that a position can name.
pub fn places(text: &str) -> Vec<usize> {
    let splits_crlf = |at: usize| text[..at].ends_with('\r') && text[at..].starts_with('\n');
    (0..=text.len()).filter(|&at| text.is_char_boundary(at) && !splits_crlf(at)).collect()
}

/// Panics on a position that is not exactly a place in a text that has any.
pub fn apply(text: &str, edits: &Value, encoding: &str) -> String {
    if text.is_empty() {
        return edits
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["newText"].as_str().unwrap())
            .collect();
    }
    let known: Vec<_> =
        places(text).into_iter().map(|at| (position(text, at, encoding), at)).collect();
    let offset =
        |wanted: &Value| known.iter().find(|it| it.0 == *wanted).expect("a place in the text").1;
    let mut result = text.to_owned();
    for edit in edits.as_array().unwrap().iter().rev() {
        let range = offset(&edit["range"]["start"])..offset(&edit["range"]["end"]);
        result.replace_range(range, edit["newText"].as_str().unwrap());
    }
    result
}
