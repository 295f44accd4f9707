//! A text as tokens, in which layout, comments and the choice of quotes do not show.

use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Tree;

use super::{Bytes, Capture, Source};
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

impl<'a> Source<'a> {
    pub(super) fn read_leaves(&mut self, tree: &Tree) {
        let is =
            |source: &Self, name, bytes| source.within(name, bytes).any(|it| it.bytes == bytes);
        let mut pending = vec![tree.root_node()];
        while let Some(node) = pending.pop() {
            let bytes = Bytes::of(node);
            let text = self.slice(bytes);
            if text.trim().is_empty() || text.starts_with('\\') || is(self, "comment", bytes) {
                continue;
            }
            if is(self, "literal", bytes) {
                self.push(bytes.start, literal(text));
            } else if node.child_count() == 0 {
                let is_name = node.is_named() && text.starts_with(is_word);
                let class = if is_name { Class::Name } else { Class::Sign };
                self.push(bytes.start, Token { class, text: text.trim() });
            } else {
                let count = pending.len();
                pending.extend(node.children(&mut node.walk()));
                pending[count..].reverse();
            }
        }
    }

    /// Without a grammar: the tokens and comments that most languages share.
    pub(super) fn read_words(&mut self) {
        static WORD: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?m)(?<comment>(?:^|[ \t])(?:#|//|-- ).*)|"[^"\n]*"|'[^'\n]*'|\w+|\S"#)
                .unwrap()
        });
        for found in WORD.captures_iter(self.text) {
            let word = found.get_match();
            let (text, bytes) = (word.as_str(), Bytes { start: word.start(), end: word.end() });
            if found.name("comment").is_some() {
                self.captures.entry("comment").or_default().push(Capture::plain(bytes, bytes));
            } else if text.starts_with(|it: char| it.is_ascii_digit() || it == '"' || it == '\'') {
                self.push(bytes.start, literal(text));
            } else if text != crate::text::BYTE_ORDER_MARK {
                let class = if text.starts_with(is_word) { Class::Name } else { Class::Sign };
                self.push(bytes.start, Token { class, text });
            }
        }
    }

    fn push(&mut self, start: usize, token: Token<'a>) {
        self.starts.push(start);
        self.tokens.push(token);
    }
}

fn literal(text: &str) -> Token<'_> {
    let Some(at) = text.find(['"', '\'', '`']) else { return Token { class: Class::Value, text } };
    let quote = char::from(text.as_bytes()[at]);
    Token { class: Class::Text, text: text[at..].trim_end_matches('#').trim_matches(quote) }
}
