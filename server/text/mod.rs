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
pub mod json_rpc;
mod lines;
mod markdown;
mod mentions;
pub mod notebook;
mod rope;
mod saved;
mod words;

pub use clip::{clip, cut, inert, printable, steers, without_repeats};
pub use diff::{Side, merge, shared_percent, unified_diff};
pub use edit::{Edit, apply, block_edits, changed_range, diff_lines, map_offset, minimal_edits};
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

/// Removes the clause "; ADVICE" from `texts`, everywhere but the first place where it stands.
pub fn advise_once<'a>(advice: &str, texts: impl IntoIterator<Item = &'a mut String>) {
    let (clause, mut is_given) = (format!("; {advice}"), false);
    for text in texts {
        let mut parts = text.split(&clause);
        let mut kept = parts.next().unwrap_or_default().to_owned();
        for rest in parts {
            let is_whole_clause = matches!(rest, "" | ".") || rest.starts_with("; ");
            if !is_whole_clause || !std::mem::replace(&mut is_given, true) {
                kept += &clause;
            }
            kept += rest;
        }
        *text = kept;
    }
}

/// As `str::replace`, with no copy where there is no match. A command's output can be large.
pub fn replace_all(text: String, from: &str, to: &str) -> String {
    if text.contains(from) { text.replace(from, to) } else { text }
}

#[cfg(test)]
mod tests {
    use super::advise_once;

    #[test]
    fn advice_stays_only_in_its_first_place() {
        let mut texts = ["a; install Go 2", "b; install Go; c; install Go; d", "e; install Go."]
            .map(String::from);
        advise_once("install Go", &mut texts);
        assert_eq!(texts, ["a; install Go 2", "b; install Go; c; d", "e."]);
    }
}
