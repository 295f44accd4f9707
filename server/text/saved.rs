//! Turns the bytes that people save into text, and names the forms that cannot be edited.

use std::borrow::Cow;

use anyhow::{Result, anyhow, ensure};
use encoding_rs::{Encoding, UTF_8};
use unicode_normalization::UnicodeNormalization;

/// For a file that is only read: without its byte-order mark, which may stand for UTF-16, and with
/// U+FFFD for each byte that is no letter.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode(bytes).0
}

/// For settings, where a wrong letter would change a command or a value. Lines end in a line feed.
pub fn decode_settings(bytes: &[u8]) -> Result<String> {
    let (text, encoding, has_errors) = UTF_8.decode(bytes);
    if has_errors || text.contains('\0') {
        let line = text.split(['\u{fffd}', '\0']).next().unwrap_or_default().split('\n').count();
        return Err(anyhow!("line {line} is not {} text; save the file as UTF-8", encoding.name()));
    }
    Ok(text.replace("\r\n", "\n"))
}

/// For a file that may be edited: its exact bytes, which a diff and an editor take as UTF-8.
pub fn exactly(bytes: Vec<u8>) -> Result<String> {
    let is_marked_otherwise = Encoding::for_bom(&bytes).is_some_and(|(it, _)| it != UTF_8);
    ensure!(!is_marked_otherwise, "it is UTF-16; save the file as UTF-8");
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|&byte| byte == b'\n').count();
        anyhow!("line {line} is not UTF-8; save the file as UTF-8")
    })
}

/// Python, C and JavaScript end a line at a lone carriage return. Rust, Go and git do not.
pub fn ensure_plain_lines(text: &str) -> Result<()> {
    let mut lines = text.split_inclusive('\n');
    match lines.position(|line| line.strip_suffix("\r\n").unwrap_or(line).contains('\r')) {
        None => Ok(()),
        Some(index) => Err(anyhow!(
            "line {} holds a lone carriage return, which only some tools take for a line's end; save the file with LF or CRLF endings",
            index + 1
        )),
    }
}

/// `text` with each accent joined to its letter, and with each after its letter. They look alike.
pub fn accent_forms(text: &str) -> [String; 2] {
    [text.nfc().collect(), text.nfd().collect()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_names_the_line_and_the_cause() {
        let cause = |bytes: &[u8]| decode_settings(bytes).unwrap_err().to_string();
        assert!(cause(b"a\r\n# caf\xe9\r\n").starts_with("line 2 is not UTF-8"));
        assert!(cause(b"a\0=\0").starts_with("line 1 is not UTF-8"));
        assert!(cause(b"\xff\xfea\0\n\0b").starts_with("line 2 is not UTF-16LE"));
        assert!(ensure_plain_lines("a\r\nb\nc").is_ok());
        for text in ["a\nb\rc\n", "a\r\nb\r\r\n", "a\nb\r"] {
            assert!(ensure_plain_lines(text).unwrap_err().to_string().starts_with("line 2 "));
        }
    }
}
