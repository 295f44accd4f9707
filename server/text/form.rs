//! What a reader does not see of a text: its byte-order mark and its line endings.

use super::edit::{diff_lines, split_lines};

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The line ending that new lines in `text` should have.
pub fn line_ending(text: &str) -> &'static str {
    let crlf_count = crlf_offsets(text).count();
    if crlf_count > 0 && crlf_count * 2 > text.matches('\n').count() { "\r\n" } else { "\n" }
}

/// A search for one byte is many times faster than one for two.
pub fn crlf_offsets(text: &str) -> impl Iterator<Item = usize> {
    let returns = text.match_indices('\r').map(|(offset, _)| offset);
    returns.filter(|offset| text[offset + 1..].starts_with('\n'))
}

/// `text` with every line ended by `ending`.
pub fn with_line_ending(text: &str, ending: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', ending)
}

/// `text` without what editors each treat in their own way: a byte-order mark, the kind of line
/// ending, and whether the last line has one.
pub fn normalized(text: &str) -> String {
    let text = with_line_ending(text.trim_start_matches(BYTE_ORDER_MARK), "\n");
    if text.ends_with('\n') { text } else { text + "\n" }
}

/// `new`, where each line ends as the line of `old` that it repeats or replaces, or else in `ending`.
pub fn with_endings_of(old: &str, new: &str, ending: &str) -> String {
    let (plain_old, plain_new) = (with_line_ending(old, "\n"), with_line_ending(new, "\n"));
    let other = if ending == "\n" { "\r\n" } else { "\n" };
    let old_lines = split_lines(old);
    let is_odd = |line: &&str| line.ends_with('\n') && line_ending(line) == other;
    if !old_lines.iter().any(is_odd) {
        return with_line_ending(&plain_new, ending);
    }
    let (new_lines, mut result) = (split_lines(&plain_new), String::new());
    for operation in diff_lines(&split_lines(&plain_old), &new_lines) {
        let (_, old_range, new_range) = operation.as_tag_tuple();
        let mut counterparts = old_lines[old_range].iter();
        for line in &new_lines[new_range] {
            let own = if counterparts.next().is_some_and(is_odd) { other } else { ending };
            result += &line.replace('\n', own);
        }
    }
    result
}

/// `new` with the byte-order mark and the line endings of the file that it replaces.
pub fn in_form_of(old: &str, new: &str) -> String {
    let mark = if old.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
    let [old, new] = [old, new].map(|it| it.trim_start_matches(BYTE_ORDER_MARK));
    mark.to_owned() + &with_endings_of(old, new, line_ending(old))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_keeps_its_own_ending() {
        for (old, new, expected) in [
            ("\u{feff}a\r\nb\r\n", "a\nx\nb\n", "\u{feff}a\r\nx\r\nb\r\n"),
            ("a\nb\r\nc\n", "x\na\nb\nc\n", "x\na\nb\r\nc\n"),
            ("a\r\nb\nc\r\n", "a\nB\nx\nc", "a\r\nB\nx\r\nc"),
            ("a\n", "\u{feff}a\r\n", "a\n"),
        ] {
            assert_eq!(in_form_of(old, new), expected);
        }
    }
}
