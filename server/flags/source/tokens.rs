//! A text as tokens, in which layout, comments and the choice of quotes do not show.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Tree;

use super::captures::{Bytes, Capture, Captures};
use crate::text::is_word;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Class {
    Name,
    Text,
    /// A literal other than a text.
    Value,
    /// A keyword, an operator or punctuation.
    Sign,
}

/// A text has no quotes here, so that a formatter's choice of them changes nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
}

impl Token<'_> {
    pub fn is_literal(&self) -> bool {
        matches!(self.class, Class::Text | Class::Value)
    }

    pub fn is_name(&self) -> bool {
        self.class == Class::Name
    }

    pub fn is_sign(&self, signs: &[&str]) -> bool {
        self.class == Class::Sign && signs.contains(&self.text)
    }

    pub fn is_punctuation(&self) -> bool {
        self.is_sign(&["(", ")", "{", "}", ",", ";", ".", "::", ":"])
    }
}

/// Each token, with the offset at which it starts.
pub fn from_tree<'a>(tree: &Tree, source: &'a str, captures: &Captures) -> Vec<(usize, Token<'a>)> {
    let is = |name, bytes: Bytes| {
        let order = |it: Bytes| (it.start, std::cmp::Reverse(it.end));
        let all = captures.get(name).map_or(&[][..], Vec::as_slice);
        all.binary_search_by_key(&order(bytes), |it| order(it.bytes)).is_ok()
    };
    let mut tokens = Vec::new();
    let mut pending = vec![tree.root_node()];
    while let Some(node) = pending.pop() {
        let bytes = Bytes::of(node);
        let text = source.get(bytes.start..bytes.end).unwrap_or_default();
        if text.trim().is_empty() || text.starts_with('\\') || is("comment", bytes) {
            continue;
        }
        if is("literal", bytes) {
            tokens.push((bytes.start, literal(text)));
        } else if node.child_count() == 0 {
            let is_name = node.is_named() && text.starts_with(is_word);
            let class = if is_name { Class::Name } else { Class::Sign };
            tokens.push((bytes.start, Token { class, text: text.trim() }));
        } else {
            let count = pending.len();
            pending.extend(node.children(&mut node.walk()));
            pending[count..].reverse();
        }
    }
    tokens
}

/// Without a grammar: the tokens that most languages share. Comments go into `captures`.
pub fn from_words<'a>(source: &'a str, captures: &mut Captures) -> Vec<(usize, Token<'a>)> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)(?<comment>(?:^|[ \t])(?:#|//|-- ).*)|"[^"\n]*"|'[^'\n]*'|\w+|\S"#)
            .unwrap()
    });
    let mut tokens = Vec::new();
    for found in WORD.captures_iter(source) {
        let word = found.get_match();
        let (text, bytes) = (word.as_str(), Bytes { start: word.start(), end: word.end() });
        if found.name("comment").is_some() {
            captures.entry("comment").or_default().push(Capture::plain(bytes, bytes));
        } else if text.starts_with(|it: char| it.is_ascii_digit() || it == '"' || it == '\'') {
            tokens.push((bytes.start, literal(text)));
        } else if text != crate::text::BYTE_ORDER_MARK {
            let class = if text.starts_with(is_word) { Class::Name } else { Class::Sign };
            tokens.push((bytes.start, Token { class, text }));
        }
    }
    tokens
}

fn literal(text: &str) -> Token<'_> {
    let Some(at) = text.find(['"', '\'', '`']) else { return Token { class: Class::Value, text } };
    let quote = char::from(text.as_bytes()[at]);
    Token { class: Class::Text, text: text[at..].trim_end_matches('#').trim_matches(quote) }
}
