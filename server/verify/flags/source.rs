//! One version of one file: its tokens, and what its language's `flags.scm` captures in it.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::{Node, Query, QueryCursor, QueryMatch, StreamingIterator, Tree};

use super::rules::Rules;
use crate::context::syntax::Language;
use crate::text::{Lines, is_word};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bytes {
    pub start: usize,
    pub end: usize,
}

impl Bytes {
    pub fn covers(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }

    pub fn len(self) -> usize {
        self.end - self.start
    }

    fn of(node: Node) -> Self {
        Self { start: node.start_byte(), end: node.end_byte() }
    }

    fn join(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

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

/// One capture, with the others of its match.
#[derive(Clone)]
pub struct Capture {
    pub bytes: Bytes,
    /// With the attributes and decorators before it or, for an attribute, with its item.
    pub reach: Bytes,
    parts: Vec<(&'static str, Bytes)>,
    properties: &'static [tree_sitter::QueryProperty],
}

impl Capture {
    pub fn plain(bytes: Bytes, reach: Bytes) -> Self {
        Self { bytes, reach, parts: Vec::new(), properties: &[] }
    }

    pub fn part(&self, name: &str) -> Option<Bytes> {
        self.parts.iter().find(|part| part.0 == name).map(|part| part.1)
    }

    pub fn property(&self, key: &str) -> Option<&'static str> {
        self.properties.iter().find(|it| &*it.key == key)?.value.as_deref()
    }
}

pub struct Source<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    pub lines: Lines<'a>,
    pub rules: &'static Rules,
    pub has_grammar: bool,
    pub has_syntax_errors: bool,
    tokens: Vec<Token<'a>>,
    starts: Vec<usize>,
    captures: HashMap<&'static str, Vec<Capture>>,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a Path, text: &'a str) -> Self {
        let mut source = Self {
            path,
            text,
            lines: Lines::new(text),
            rules: Rules::of(path),
            has_grammar: false,
            has_syntax_errors: false,
            tokens: Vec::new(),
            starts: Vec::new(),
            captures: HashMap::new(),
        };
        let parsed =
            Language::of(path).and_then(|it| Some((it, it.query("flags")?, it.parse(text)?)));
        match parsed {
            Some((language, query, tree)) => {
                source.has_grammar = true;
                source.has_syntax_errors = tree.root_node().has_error();
                source.capture(language, query, &tree);
                source.read_leaves(&tree);
            }
            None => source.read_words(),
        }
        source
    }

    /// In the order of the text, outer ones first.
    pub fn all(&self, name: &str) -> &[Capture] {
        self.captures.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn within(&self, name: &str, bytes: Bytes) -> impl Iterator<Item = &Capture> {
        let all = self.all(name);
        let rest = all[all.partition_point(|it| it.bytes.start < bytes.start)..].iter();
        rest.take_while(move |it| it.bytes.start < bytes.end)
            .filter(move |it| bytes.covers(it.bytes))
    }

    /// From the outermost to the innermost.
    pub fn around(&self, name: &str, bytes: Bytes) -> impl Iterator<Item = &Capture> {
        self.all(name).iter().filter(move |it| it.reach.covers(bytes))
    }

    pub fn whole(&self) -> Bytes {
        Bytes { start: 0, end: self.text.len() }
    }

    pub fn slice(&self, bytes: Bytes) -> &'a str {
        self.text.get(bytes.start..bytes.end).unwrap_or_default()
    }

    pub fn name(&self, capture: &Capture) -> &'a str {
        let name = capture.part("name").map_or("", |it| self.slice(it));
        name.trim_matches(['"', '\'', '`'])
    }

    pub fn tokens(&self, bytes: Bytes) -> &[Token<'a>] {
        &self.tokens[self.index(bytes.start)..self.index(bytes.end)]
    }

    /// Each token with the offset at which it starts.
    pub fn placed_tokens(&self, bytes: Bytes) -> impl Iterator<Item = (usize, Token<'a>)> {
        (self.index(bytes.start)..self.index(bytes.end))
            .map(|it| (self.starts[it], self.tokens[it]))
    }

    pub fn line_of(&self, bytes: Bytes) -> usize {
        self.lines.point(bytes.start).line
    }

    pub fn line_bytes(&self, first: usize, last: usize) -> Bytes {
        let range = self.lines.byte_range(first, last);
        Bytes { start: range.start, end: range.end }
    }

    /// The first line of it, in backticks, for a message.
    pub fn quote(&self, bytes: Bytes) -> String {
        quote(self.slice(bytes))
    }

    pub fn is_test_file(&self) -> bool {
        self.rules.test_files.matches(self.path)
    }

    pub fn is_test_code(&self, bytes: Bytes) -> bool {
        self.is_test_file()
            || self
                .around("test.code", bytes)
                .chain(self.around("test.mark", bytes))
                .next()
                .is_some()
    }

    /// Whether `tokens` stand in this text, in a row.
    pub fn contains(&self, tokens: &[Token]) -> bool {
        !tokens.is_empty() && self.tokens.windows(tokens.len()).any(|it| it == tokens)
    }

    fn index(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start < offset)
    }

    fn capture(&mut self, language: &Language, query: &'static Query, tree: &Tree) {
        let mut cursor = QueryCursor::new();
        let mut matches = cursor.matches(query, tree.root_node(), self.text.as_bytes());
        while let Some(found) = matches.next() {
            let nodes = nodes_by_name(query, found);
            let parts: Vec<_> = nodes.iter().map(|&(name, _, bytes)| (name, bytes)).collect();
            for (name, node, bytes) in nodes.into_iter().filter(|it| !it.0.starts_with('_')) {
                let is_plain = matches!(name, "literal" | "comment" | "doc");
                let reach = if is_plain { bytes } else { reach(language, node).join(bytes) };
                let properties = query.property_settings(found.pattern_index);
                let capture = Capture { bytes, reach, parts: parts.clone(), properties };
                self.captures.entry(name).or_default().push(capture);
            }
        }
        for captures in self.captures.values_mut() {
            captures.sort_by_key(|it| (it.bytes.start, std::cmp::Reverse(it.bytes.end)));
        }
    }

    fn read_leaves(&mut self, tree: &Tree) {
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
    fn read_words(&mut self) {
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

pub fn quote(text: &str) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    let shown = &line[..line.floor_char_boundary(80)];
    format!("`{shown}{}`", if shown.len() < line.len() { "…" } else { "" })
}

fn literal(text: &str) -> Token<'_> {
    let Some(at) = text.find(['"', '\'', '`']) else { return Token { class: Class::Value, text } };
    let quote = char::from(text.as_bytes()[at]);
    Token { class: Class::Text, text: text[at..].trim_end_matches('#').trim_matches(quote) }
}

/// Nodes that share a capture's name count as one stretch of text.
fn nodes_by_name<'tree>(
    query: &'static Query,
    found: &QueryMatch<'_, 'tree>,
) -> Vec<(&'static str, Node<'tree>, Bytes)> {
    let mut nodes: Vec<(&str, Node, Bytes)> = Vec::new();
    for capture in found.captures() {
        let name = query.capture_names()[capture.index as usize];
        match nodes.iter_mut().find(|it| it.0 == name) {
            Some(known) => known.2 = known.2.join(Bytes::of(capture.node)),
            None => nodes.push((name, capture.node, Bytes::of(capture.node))),
        }
    }
    nodes
}

fn reach(language: &Language, node: Node) -> Bytes {
    let description = &language.description;
    let leads = |it: &Node| description.leading.iter().any(|kind| kind == it.kind());
    let own = Bytes::of(node);
    if node.kind().starts_with("inner_") {
        return node.parent().map_or(own, Bytes::of);
    }
    if leads(&node) || node.kind() == "decorator" {
        let mut following = std::iter::successors(Some(node), Node::next_named_sibling);
        let item = following.find(|it| !leads(it) && it.kind() != "decorator");
        return item.map_or(own, |it| own.join(Bytes::of(it)));
    }
    if node.child_by_field_name("name").is_none() {
        return own;
    }
    let is_wrapper = |it: &Node| description.wrappers.iter().any(|kind| kind == it.kind());
    let node = node.parent().filter(is_wrapper).unwrap_or(node);
    let before = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
    before.take_while(leads).map(Bytes::of).fold(Bytes::of(node), Bytes::join)
}
