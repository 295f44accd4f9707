//! Runs a language's symbol and import queries over a tree, and gathers an [`Outline`].

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use tree_sitter::{QueryCursor, StreamingIterator, Tree};

use super::captures::{Captures, bound_value};
use super::imports;
use super::language::Language;
use super::lower::{Lowering, UNKNOWN};
use super::outline::{Binding, Import, Kind, Outline};
use super::symbols::Symbols;
use crate::sort::Sort;

const MAX_WRAPPER_DEPTH: usize = 2;

/// A macro's call, and what is between its braces.
type Wrapper = (Range<usize>, Range<usize>);

impl Language {
    pub fn outline(&self, text: &str) -> Outline {
        let mut text = Cow::Borrowed(text);
        for round in 0.. {
            let Some(tree) = self.parse(&text) else { break };
            let (outline, wrappers) = extract(self, &text, &tree);
            let holds_items = |(_, inside): &&Wrapper| {
                let tree = text.get(inside.clone()).and_then(|inside| self.parse(inside));
                tree.is_some_and(|tree| !tree.root_node().has_error())
            };
            let wrappers: Vec<_> = wrappers.iter().filter(holds_items).collect();
            if wrappers.is_empty() || round == MAX_WRAPPER_DEPTH {
                return outline;
            }
            // With the wrappers blanked out, the grammar sees their items, at the same offsets.
            for (whole, inside) in wrappers {
                for range in [whole.start..inside.start, inside.end..whole.end] {
                    let blank = |byte| if byte == b'\n' { '\n' } else { ' ' };
                    let blanks: String = text[range.clone()].bytes().map(blank).collect();
                    text.to_mut().replace_range(range, &blanks);
                }
            }
        }
        Outline::default()
    }
}

fn extract(language: &Language, text: &str, tree: &Tree) -> (Outline, Vec<Wrapper>) {
    let mut wrappers = Vec::new();
    let query = language.outline_query();
    let mut lowering = Lowering::new(language, text);
    lowering.outline.package = query.capture_index_for_name("package").map(|_| String::new());
    let mut symbols = Symbols::default();
    let (mut scopes, mut bindings, mut returns) = (Vec::new(), Vec::new(), Vec::new());

    let mut cursor = QueryCursor::new();
    // Matching slows down with the square of the depth, and only generated code goes deeper.
    cursor.set_max_start_depth(Some(200));
    let mut matches = cursor.matches(query, tree.root_node(), text.as_bytes());
    while let Some(found) = matches.next() {
        let named = found.captures().iter();
        let captures =
            Captures(named.map(|it| (query.capture_names()[it.index as usize], it.node)).collect());
        match captures.0[..] {
            [("scope", node)] => scopes.push(node.byte_range()),
            [("return", node)] => returns.push(node),
            [("wrapper", whole), ("body", body)] => {
                wrappers.push((whole.byte_range(), body.start_byte() + 1..body.end_byte() - 1))
            }
            [("package", node)] => lowering.outline.package = Some(lowering.text_of(node).into()),
            [("label", node)] => lowering.ignore(node),
            _ if captures.definition().is_some() => symbols.define(&mut lowering, &captures),
            _ if captures.get("import").is_some() => imports::add(&mut lowering, &captures),
            _ => bindings.push(captures),
        }
    }

    let scopes = Scopes::new(scopes, &symbols);
    for captures in &bindings {
        bind(&mut lowering, &mut symbols, &scopes, captures);
    }
    symbols.finish(&mut lowering, &returns);
    let mut outline = lowering.finish(tree.root_node());
    for index in 0..outline.imports.len() {
        let start = outline.imports[index].range.start;
        outline.imports[index].parent =
            outline.innermost(|it| it.body.as_ref().is_some_and(|body| body.contains(&start)));
    }
    (outline, wrappers)
}

/// Nested ranges, each with whether a variable declared in it is local.
struct Scopes(Vec<(Range<usize>, bool)>);

impl Scopes {
    fn new(blocks: Vec<Range<usize>>, symbols: &Symbols) -> Self {
        let items = symbols.all().filter(|it| it.kind.is_callable() || it.kind.is_type());
        let items = items.map(|symbol| (symbol.range.clone(), symbol.kind.is_callable()));
        let mut all: Vec<_> = blocks.into_iter().map(|range| (range, true)).chain(items).collect();
        let modules = symbols.all().filter(|it| it.kind == Kind::Module);
        all.extend(modules.filter_map(|module| Some((module.body.clone()?, false))));
        all.stable_sort_by_key(|(range, _)| (range.start, Reverse(range.end)));
        Self(all)
    }

    fn around(&self, offset: usize) -> (Range<usize>, bool) {
        let before = &self.0[..self.0.partition_point(|(range, _)| range.start <= offset)];
        let innermost = before.iter().rfind(|(range, _)| offset < range.end);
        innermost.cloned().unwrap_or((0..u32::MAX as usize, false))
    }
}

fn bind<'a>(
    lowering: &mut Lowering<'a>,
    symbols: &mut Symbols,
    scopes: &Scopes,
    captures: &Captures,
) {
    let narrowed = captures.get("narrowed");
    let Some(pattern) = captures.get("binding").or(narrowed) else { return };
    let value = bound_value(lowering, captures);
    let (scope, is_local) = scopes.around(pattern.start_byte());
    let sources = ["value", "each", "type"].into_iter().filter_map(|name| captures.get(name));
    let end = sources.map(|source| source.end_byte()).fold(pattern.end_byte(), usize::max);
    for (node, value) in lowering.destructure(pattern, value) {
        let value = Some(value).filter(|&value| value != UNKNOWN);
        let is_imported = |it: &Import| it.range.contains(&node.start_byte());
        if symbols.is_defined(node) || lowering.outline.imports.iter().any(is_imported) {
            continue;
        }
        if narrowed.is_none() {
            lowering.ignore(node);
        }
        match captures.get("declaration") {
            Some(declaration) if !is_local => symbols.declare(lowering, declaration, node, value),
            _ if narrowed.is_some() && !is_local => {}
            _ => {
                let name = lowering.intern(lowering.text_of(node));
                let (range, scope) = (node.start_byte()..end, scope.clone());
                lowering.outline.bindings.push(Binding { name, range, scope, value });
            }
        }
    }
}
