//! One version of one file: its tokens, and what its language's `flags.scm` captures in it.

mod captures;
mod tokens;

use std::path::Path;

use self::captures::Captures;
use super::rules::Rules;
use crate::context::syntax::Language;
use crate::project::has_extension;
use crate::text::Lines;

pub use captures::{Bytes, Capture};
pub use tokens::{Class, Token};

pub struct Source<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    pub lines: Lines<'a>,
    pub rules: &'static Rules,
    pub has_grammar: bool,
    pub has_syntax_errors: bool,
    tokens: Vec<Token<'a>>,
    starts: Vec<usize>,
    captures: Captures,
}

impl<'a> Source<'a> {
    pub fn new(path: &'a Path, text: &'a str) -> Self {
        let parsed =
            Language::of(path).and_then(|it| Some((it, it.query("flags")?, it.parse(text)?)));
        let mut captures = Captures::new();
        let placed = match &parsed {
            Some((language, query, tree)) => {
                captures = captures::capture(language, query, tree, text);
                tokens::from_tree(tree, text, &captures)
            }
            None => tokens::from_words(text, &mut captures),
        };
        let (starts, tokens) = placed.into_iter().unzip();
        let (lines, rules, has_grammar) = (Lines::new(text), Rules::of(path), parsed.is_some());
        let has_syntax_errors = parsed.is_some_and(|(_, _, tree)| tree.root_node().has_error());
        Self { path, text, lines, rules, has_grammar, has_syntax_errors, tokens, starts, captures }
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

    pub fn is_prose(&self) -> bool {
        has_extension(self.path, &["md", "markdown", "rst", "adoc", "txt"])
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

    /// The name of the test that these bytes start in.
    pub fn test_around(&self, bytes: Bytes) -> Option<&'a str> {
        let start = self.start_of(bytes);
        let is_marked = |it: &&Capture| self.within("test.mark", it.reach).next().is_some();
        let named = self.around("test", start).last().filter(|_| self.is_test_file());
        Some(self.name(named.or_else(|| self.around("function", start).find(is_marked))?))
    }

    /// The place of their first token.
    pub fn start_of(&self, bytes: Bytes) -> Bytes {
        let start = self.placed_tokens(bytes).next().map_or(bytes.start, |it| it.0);
        Bytes { start, end: start }
    }

    /// The innermost function that these bytes start in.
    pub fn function_around(&self, bytes: Bytes) -> Option<&Capture> {
        let start = self.start_of(bytes);
        self.around("function", start).filter(|it| start.start < it.reach.end).last()
    }

    /// A function's name, after that of its class.
    pub fn full_name(&self, function: &Capture) -> String {
        let groups = self.around("group", function.bytes).chain([function]);
        Vec::from_iter(groups.map(|it| self.name(it))).join(".")
    }

    pub fn has_name(&self, bytes: Bytes, name: &str) -> bool {
        self.tokens(bytes).iter().any(|it| it.is_name() && it.text == name)
    }

    /// Whether `tokens` stand in this text, in a row.
    pub fn contains(&self, tokens: &[Token]) -> bool {
        !tokens.is_empty() && self.tokens.windows(tokens.len()).any(|it| it == tokens)
    }

    fn index(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start < offset)
    }
}

pub fn quote(text: &str) -> String {
    let mut line = text.trim().lines().next().unwrap_or_default().to_owned();
    // A call whose arguments start on the next line would show only its name.
    if line.ends_with('(') {
        line += &Vec::from_iter(text.trim().lines().skip(1).take(20).map(str::trim))
            .join(" ")
            .replace(" )", ")");
    }
    let shown = &line[..line.floor_char_boundary(80)];
    format!("`{shown}{}`", if shown.len() < line.len() { "…" } else { "" })
}
