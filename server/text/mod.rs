//! Text, and changes to it, as plain values.
//!
//! Invariant: a text that can be edited is a file's exact bytes, with its byte-order mark and line
//! endings. Nothing here touches the disk.

mod clip;
mod diff;
mod edit;
mod encoding;
mod frames;
mod lines;
mod rope;
mod saved;

pub use clip::{clip, printable, steers, without_repeats};
pub use diff::{merge, unified_diff};
pub use edit::{Edit, apply, map_offset, minimal_edits};
pub use encoding::{Encoding, Position};
pub use frames::{Frame, MAX_FRAME_MIB};
pub use lines::{Lines, Point};
pub use rope::Buffer;
pub use saved::{accent_forms, decode, decode_settings, ensure_plain_lines, exactly};

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The line ending that new lines in `text` should have.
pub fn line_ending(text: &str) -> &'static str {
    let crlf_count = text.matches("\r\n").count();
    if crlf_count * 2 > text.matches('\n').count() { "\r\n" } else { "\n" }
}

/// `text` with every line ended by `ending`.
pub fn with_line_ending(text: &str, ending: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', ending)
}

/// "1 test", "2 tests".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
