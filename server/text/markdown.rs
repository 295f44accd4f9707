//! Markdown that somebody else wrote: its prose without its code, and a form that loads nothing.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// `markdown` with its code spans and code blocks left out.
pub fn without_code(markdown: &str) -> String {
    let (mut prose, mut copied_to) = (String::new(), 0);
    for code in code_ranges(markdown) {
        prose.extend([&markdown[copied_to..code.start], " "]);
        copied_to = code.end;
    }
    prose + &markdown[copied_to..]
}

/// `markdown` as a block quote in which images and HTML are plain text. So no line of it can pass
/// for a part of the page around it, and a preview of that page loads nothing.
pub fn as_inert_quote(markdown: &str) -> String {
    const MAX_ROUNDS: usize = 8;
    let lines = markdown.trim().replace("\r\n", "\n");
    let mut quote: String = lines.split(['\n', '\r']).map(|it| format!("> {it}\n")).collect();
    // An escape changes how the text after it is read, so the result is read again.
    for _ in 0..MAX_ROUNDS {
        let escaped = escape_outside(&quote, &code_ranges(&quote));
        if escaped == quote {
            return quote;
        }
        quote = escaped;
    }
    escape_outside(&quote, &[])
}

/// More backticks than `text` has in a row.
pub fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|it| it != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(least.max(longest + 1))
}

fn escape_outside(text: &str, code: &[Range<usize>]) -> String {
    let (mut escaped, mut is_escaped, mut previous) = (String::new(), false, ' ');
    for (offset, letter) in text.char_indices() {
        let next_code = code.get(code.partition_point(|it| it.end <= offset));
        let is_active = !is_escaped && next_code.is_none_or(|it| !it.contains(&offset));
        let opens_tag =
            || text[offset + 1..].starts_with(|it: char| !it.is_whitespace() && it != '=');
        if is_active && (letter == '<' && opens_tag() || letter == '[' && previous == '!') {
            escaped.push('\\');
        }
        escaped.push(letter);
        (is_escaped, previous) = (is_active && letter == '\\', letter);
    }
    escaped
}

/// The code spans, code blocks and block quotes of a text, in order. A fence that is never closed
/// quotes nothing.
pub struct Quotations(Vec<Range<usize>>);

impl Quotations {
    pub fn of(markdown: &str) -> Self {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for (event, range) in Parser::new(markdown).into_offset_iter() {
            let is_quotation = match event {
                Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
                    let lines = markdown[range.clone()].trim_end().lines().skip(1);
                    lines.last().is_some_and(|it| it.trim().chars().all(|it| "`~".contains(it)))
                }
                event => matches!(
                    event,
                    Event::Code(_) | Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_))
                ),
            };
            if is_quotation && ranges.last().is_none_or(|it| it.end <= range.start) {
                ranges.push(range);
            }
        }
        Self(ranges)
    }

    pub fn around(&self, offset: usize) -> Option<&Range<usize>> {
        self.0.get(self.0.partition_point(|it| it.end <= offset)).filter(|it| it.contains(&offset))
    }
}

fn code_ranges(markdown: &str) -> Vec<Range<usize>> {
    let events = Parser::new(markdown).into_offset_iter();
    let code = events.filter(|it| matches!(it.0, Event::Code(_) | Event::Start(Tag::CodeBlock(_))));
    code.map(|(_, range)| range).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_is_left_as_it_is() {
        let quote =
            as_inert_quote("Use `vec![]` if a < b:\n```\nVec<u8>\n```\n![x](u) <img src=u>");
        assert_eq!(
            quote,
            "> Use `vec![]` if a < b:\n> ```\n> Vec<u8>\n> ```\n> !\\[x](u) \\<img src=u>\n"
        );
        assert_eq!(without_code("@a `@b`\n```\n@c\n```\n@d"), "@a  \n \n@d");
    }

    #[test]
    fn no_text_loads_anything_or_leaves_its_quote() {
        let pattern = r"(!|\[|\]|\(u\)|<img |<div>|>|`|```|\\|\n|\r|\n\n|    |# |a|\]: u){0,24}";
        crate::fuzz::for_all(20_000, proptest::string::string_regex(pattern).unwrap(), |text| {
            let quote = as_inert_quote(&text);
            assert!(quote.split_terminator(['\n', '\r']).all(|line| line.starts_with('>')));
            for event in Parser::new(&quote) {
                let loads = matches!(
                    event,
                    Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. })
                );
                assert!(!loads, "{quote:?}");
            }
        });
    }
}
