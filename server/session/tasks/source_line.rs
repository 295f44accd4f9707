//! What one line of source offers to do: a `rein:` comment, or the start of a definition.
//!
//! Menus ask at every move of the cursor, so nothing here parses a file.

use crate::text::{BYTE_ORDER_MARK, Lines};

const OPENERS: [&str; 7] = ["<!--", "/*", "//", "--", "#", ";", "%"];
const DEFINERS: [&str; 11] = [
    "fn",
    "def",
    "func",
    "function",
    "class",
    "struct",
    "enum",
    "trait",
    "interface",
    "type",
    "union",
];
const MODIFIERS: [&str; 12] = [
    "pub", "crate", "super", "async", "const", "unsafe", "extern", "export", "default", "abstract",
    "public", "static",
];

pub struct Comment<'a> {
    pub instruction: &'a str,
    /// What is left of the line without the comment.
    code: &'a str,
}

pub fn comment(line: &str) -> Option<Comment<'_>> {
    let (head, tail) = line.split_once("rein:").filter(|(_, tail)| tail.starts_with(' '))?;
    let head = head.trim_end();
    let opener = OPENERS.into_iter().find(|opener| head.ends_with(opener))?;
    let code = head.trim_end_matches(|letter| opener.contains(letter));
    let instruction = match opener {
        "/*" => tail.trim_end().strip_suffix("*/")?,
        "<!--" => tail.trim_end().strip_suffix("-->")?,
        _ => tail,
    };
    let is_quoted = ['"', '`'].iter().any(|&quote| code.matches(quote).count() % 2 == 1);
    let instruction = instruction.trim();
    (!is_quoted && !instruction.is_empty()).then(|| Comment { instruction, code: code.trim_end() })
}

/// The instruction on a line of `text`, and the text without it.
pub fn take_comment(text: &str, line_number: usize) -> Option<(String, String)> {
    let lines = Lines::new(text);
    let (line, bytes) = (lines.line(line_number), lines.byte_range(line_number, line_number));
    let Comment { instruction, code } = comment(line)?;
    let is_alone = code.trim_start_matches(BYTE_ORDER_MARK).is_empty();
    let end = if is_alone { bytes.end } else { bytes.start + line.len() };
    Some((instruction.to_owned(), [&text[..bytes.start + code.len()], &text[end..]].concat()))
}

pub fn defined_name(line: &str) -> Option<&str> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let line = Some(line.trim_start()).filter(|line| line.starts_with(is_in_word))?;
    // A Go method names its receiver first.
    if let Some(rest) = line.strip_prefix("func (") {
        return rest.split_once(')')?.1.split(|it| !is_in_word(it)).find(|word| !word.is_empty());
    }
    let words = line.split(|letter| !is_in_word(letter)).filter(|word| !word.is_empty());
    let mut words = words.skip_while(|word| MODIFIERS.contains(word));
    let (definer, name) = (words.next()?, words.next()?);
    (DEFINERS.contains(&definer) && line.contains(&format!("{definer} {name}"))).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_is_taken_out_and_nothing_else() {
        let cases = [
            ("    // rein: go on\r\nfn a() {}\r\n", Some("fn a() {}\r\n")),
            ("\u{feff}# rein: go on\nx = 1\n", Some("\u{feff}x = 1\n")),
            ("x = 1  # rein: go on\r\n", Some("x = 1\r\n")),
            ("int x; /* rein: go on */", Some("int x;")),
            ("/// rein: go on\n", Some("")),
            ("/* rein: go on */ int x;", None),
            ("let text = \"// rein: go on\";", None),
            ("// rein::run is the entry", None),
            ("# rein: ", None),
        ];
        for (text, rest) in cases {
            let wanted = rest.map(|rest| ("go on".to_owned(), rest.to_owned()));
            assert_eq!(take_comment(text, 1), wanted, "{text}");
        }
    }

    #[test]
    fn only_a_definition_has_a_name() {
        let named =
            ["  pub(crate) async fn größe<T>() {", "def größe(a):", "func (s *S) größe() {"];
        assert_eq!(named.map(defined_name), [Some("größe"); 3]);
        assert_eq!(
            ["// fn a()", "type = b", "type(a)", "let f = 1;", ""].map(defined_name),
            [None; 5]
        );
    }
}
