//! Text, and changes to it, as plain values.
//!
//! Invariant: a text that can be edited is a file's exact bytes, with its byte-order mark and line
//! endings. Nothing here touches the disk.

mod clip;
mod diff;
mod edit;
mod encoding;
mod form;
mod frames;
mod lines;
mod markdown;
mod mentions;
pub mod notebook;
mod rope;
mod saved;
mod words;

pub use clip::{clip, inert, printable, steers, without_repeats};
pub use diff::{Side, merge, shared_percent, unified_diff};
pub use edit::{Edit, apply, block_edits, changed_range, map_offset, minimal_edits};
pub use encoding::{Encoding, Position};
pub use form::{
    BYTE_ORDER_MARK, crlf_offsets, in_form_of, line_ending, normalized, with_endings_of,
    with_line_ending,
};
pub use frames::{Frame, MAX_FRAME_MIB};
pub use lines::{Lines, Point};
pub use markdown::{Quotations, as_inert_quote, fence, without_code};
pub use mentions::{as_mention, mentions};
pub use rope::Buffer;
pub use saved::{accent_forms, decode, decode_settings, ensure_plain_lines, exactly};
pub use words::{is_word, occurrences, slips, words};

/// "1 test", "2 tests".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a", "a and b", "a, b and c", "a, b, c, d and 4 more".
pub fn list(items: &[impl ToString]) -> String {
    let mut words: Vec<String> = items.iter().take(4).map(ToString::to_string).collect();
    if items.len() > words.len() {
        words.push(format!("{} more", items.len() - words.len()));
    }
    match words.pop() {
        Some(last) if !words.is_empty() => format!("{} and {last}", words.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// At most this many letters of its first line, with an ellipsis for the rest of that line.
pub fn cut(text: &str, letters: usize) -> String {
    let line = text.lines().next().unwrap_or_default();
    match line.char_indices().nth(letters) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line.to_owned(),
    }
}
