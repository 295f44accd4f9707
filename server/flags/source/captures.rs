//! The stretches of a text that its language's `flags.scm` captures.

use std::collections::HashMap;

use tree_sitter::{Node, Query, QueryCursor, QueryMatch, StreamingIterator, Tree};

use crate::context::syntax::Language;
use crate::sort::Sort;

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

    pub(super) fn of(node: Node) -> Self {
        Self { start: node.start_byte(), end: node.end_byte() }
    }

    fn join(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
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

/// By name, each in the order of the text, outer ones first.
pub type Captures = HashMap<&'static str, Vec<Capture>>;

pub fn capture(language: &Language, query: &'static Query, tree: &Tree, text: &str) -> Captures {
    let mut all = Captures::new();
    let mut cursor = QueryCursor::new();
    let mut matches = cursor.matches(query, tree.root_node(), text.as_bytes());
    while let Some(found) = matches.next() {
        let nodes = nodes_by_name(query, found);
        let parts: Vec<_> = nodes.iter().map(|&(name, _, bytes)| (name, bytes)).collect();
        for (name, node, bytes) in nodes.into_iter().filter(|it| !it.0.starts_with('_')) {
            let is_plain = matches!(name, "literal" | "comment" | "doc");
            let reach = if is_plain { bytes } else { reach(language, node).join(bytes) };
            let properties = query.property_settings(found.pattern_index);
            let capture = Capture { bytes, reach, parts: parts.clone(), properties };
            all.entry(name).or_default().push(capture);
        }
    }
    for captures in all.values_mut() {
        captures.stable_sort_by_key(|it| (it.bytes.start, std::cmp::Reverse(it.bytes.end)));
    }
    all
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
