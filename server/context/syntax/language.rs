//! The languages under `queries/`. Each query is compiled when it is first used.

use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use tree_sitter::{InputEdit, Node, ParseOptions, ParseState, Parser, Query, Tree};

use super::description::{Description, Shape};
use crate::sort::Sort;
use crate::text::{self, Lines, Point};

/// The language, the name and the text of each file under `queries/`.
const FILES: &[(&str, &str, &str)] = include!(concat!(env!("OUT_DIR"), "/queries.rs"));

/// Error recovery can take minutes on a text that is not in the language at all.
const PARSE_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_LOOSE_TOKENS: u32 = 5000;

pub struct Language {
    /// The name of its folder.
    pub name: &'static str,
    pub description: Description,
    grammar: tree_sitter::Language,
    queries: Vec<(&'static str, OnceLock<Option<Query>>)>,
    outline_query: OnceLock<Query>,
    shapes_by_kind: OnceLock<Vec<Option<Shape>>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SyntaxError {
    pub range: Range<usize>,
    pub start: Point,
    pub message: String,
}

impl Language {
    pub fn all() -> &'static [Self] {
        static ALL: LazyLock<[Language; 9]> = LazyLock::new(|| {
            [
                ("rust", tree_sitter_rust::LANGUAGE),
                ("python", tree_sitter_python::LANGUAGE),
                ("javascript", tree_sitter_javascript::LANGUAGE),
                ("typescript", tree_sitter_typescript::LANGUAGE_TYPESCRIPT),
                ("tsx", tree_sitter_typescript::LANGUAGE_TSX),
                ("go", tree_sitter_go::LANGUAGE),
                ("java", tree_sitter_java::LANGUAGE),
                ("c", tree_sitter_c::LANGUAGE),
                ("cpp", tree_sitter_cpp::LANGUAGE),
            ]
            .map(|(name, grammar)| Language::new(name, grammar.into()))
        });
        &*ALL
    }

    pub fn of(path: &Path) -> Option<&'static Self> {
        let extension = path.extension()?.to_str()?;
        Self::all().iter().find(|it| it.description.extensions.iter().any(|it| it == extension))
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().iter().find(|language| language.name == name)
    }

    fn new(name: &'static str, grammar: tree_sitter::Language) -> Self {
        let description = description_table(name).try_into();
        let queries = FILES.iter().filter_map(|(_, file, _)| file.strip_suffix(".scm"));
        Self {
            name,
            description: description.unwrap_or_else(|error| panic!("queries/{name}: {error}")),
            grammar,
            queries: queries.map(|name| (name, OnceLock::new())).collect(),
            outline_query: OnceLock::new(),
            shapes_by_kind: OnceLock::new(),
        }
    }

    /// The text of `queries/<language>/<name>`, or else of the language that this one inherits.
    pub fn file(&self, name: &str) -> Option<&'static str> {
        let inherited = || Self::named(self.description.inherits.as_deref()?)?.file(name);
        own_file(self.name, name).or_else(inherited)
    }

    /// `<name>.scm`, compiled. A line `; include LANGUAGE/FILE` in it stands for that file.
    pub fn query(&self, name: &str) -> Option<&Query> {
        let (_, query) = self.queries.iter().find(|(known, _)| *known == name)?;
        query.get_or_init(|| Some(self.compile(self.file(&format!("{name}.scm"))?))).as_ref()
    }

    /// Symbols and imports together, so that one pass over a tree finds both.
    pub(super) fn outline_query(&self) -> &Query {
        let source = |name| self.file(name).unwrap_or_default();
        self.outline_query
            .get_or_init(|| self.compile(&["symbols.scm", "imports.scm"].map(source).join("\n")))
    }

    fn compile(&self, source: &str) -> Query {
        let query = Query::new(&self.grammar, &with_includes(source));
        query.unwrap_or_else(|error| panic!("a built-in query for {} is wrong: {error}", self.name))
    }

    pub(super) fn shape(&self, node: Node) -> Option<&Shape> {
        let shapes = self.shapes_by_kind.get_or_init(|| {
            let shape_of = |id| {
                let kind = self.grammar.node_kind_for_id(id)?;
                let shape = self.description.shapes.get(kind)?;
                self.grammar.node_kind_is_named(id).then(|| shape.clone())
            };
            (0..self.grammar.node_kind_count() as u16).map(shape_of).collect()
        });
        shapes.get(usize::from(node.kind_id()))?.as_ref()
    }

    /// A text with errors still has a tree. There is none only if parsing takes too long, or
    /// finds a heap of tokens that would take any query too long.
    pub fn parse(&self, text: &str) -> Option<Tree> {
        self.parse_with(text, None)
    }

    /// Whether neither text has an error. What they share is parsed once.
    pub fn are_sound(&self, old: &str, new: &str) -> bool {
        let Some(mut tree) = self.parse(old).filter(is_sound) else { return false };
        let Some(changed) = text::changed_range(old, new) else { return true };
        let new_end_byte = new.len() - (old.len() - changed.end);
        let position = |text, byte_offset| {
            let point = Lines::new(text).point(byte_offset);
            tree_sitter::Point::new(point.line - 1, point.byte_column)
        };
        tree.edit(&InputEdit {
            start_byte: changed.start,
            old_end_byte: changed.end,
            new_end_byte,
            start_position: position(old, changed.start),
            old_end_position: position(old, changed.end),
            new_end_position: position(new, new_end_byte),
        });
        self.parse_with(new, Some(&tree)).as_ref().is_some_and(is_sound)
    }

    fn parse_with(&self, text: &str, edited_tree: Option<&Tree>) -> Option<Tree> {
        let mut parser = Parser::new();
        parser.set_language(&self.grammar).ok()?;
        let start = Instant::now();
        let mut is_late = |_: &ParseState| match start.elapsed() > PARSE_TIMEOUT {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        let options = ParseOptions::new().progress_callback(&mut is_late);
        let mut read = |offset: usize, _| text.as_bytes().get(offset..).unwrap_or_default();
        parser
            .parse_with_options(&mut read, edited_tree, Some(options))
            .filter(|it| !has_heap_of_tokens(it))
    }

    /// What the grammar cannot read. A grammar may lag behind its language, so compare the errors
    /// before an edit with those after it.
    pub fn syntax_errors(&self, text: &str) -> Vec<SyntaxError> {
        let Some(tree) = self.parse(text) else { return Vec::new() };
        let (mut errors, mut pending) = (Vec::new(), vec![tree.root_node()]);
        while let Some(node) = pending.pop() {
            let count = pending.len();
            pending.extend(node.children(&mut node.walk()).filter(Node::has_error));
            let message = if node.is_missing() {
                format!("missing `{}`", node.kind())
            } else if node.has_error() && pending.len() == count {
                let first_line = text[node.byte_range()].lines().next().unwrap_or_default();
                format!("unexpected `{}`", &first_line[..first_line.floor_char_boundary(40)])
            } else {
                continue;
            };
            let position = node.start_position();
            let start = Point { line: position.row + 1, byte_column: position.column };
            errors.push(SyntaxError { range: node.byte_range(), start, message });
        }
        errors.stable_sort_by_key(|error| error.range.start);
        errors
    }

    #[cfg(test)]
    pub(super) fn compile_all_queries(&self) -> usize {
        self.queries.iter().filter_map(|(name, _)| self.query(name)).count()
    }
}

/// A query's time grows with the square of the loose tokens in one error.
fn has_heap_of_tokens(tree: &Tree) -> bool {
    let mut damaged = Vec::from_iter(Some(tree.root_node()).filter(|it| it.has_error()));
    while let Some(node) = damaged.pop() {
        if node.is_error() && node.child_count() > MAX_LOOSE_TOKENS {
            return true;
        }
        damaged.extend(node.children(&mut node.walk()).filter(|it| it.has_error()));
    }
    false
}

fn is_sound(tree: &Tree) -> bool {
    !tree.root_node().has_error()
}

fn own_file(language: &str, name: &str) -> Option<&'static str> {
    FILES.iter().find(|file| (file.0, file.1) == (language, name)).map(|file| file.2)
}

fn description_table(language: &str) -> toml::Table {
    let table = own_file(language, "language.toml").unwrap_or_default().parse::<toml::Table>();
    let table = table.unwrap_or_else(|error| panic!("queries/{language}: {error}"));
    let parent = table.get("inherits").and_then(toml::Value::as_str);
    let mut merged = parent.map(description_table).unwrap_or_default();
    merged.extend(table);
    merged
}

fn with_includes(source: &str) -> String {
    let expand = |line: &str| match line.strip_prefix("; include ") {
        Some(path) => {
            let text =
                path.trim().split_once('/').and_then(|(folder, name)| own_file(folder, name));
            with_includes(text.unwrap_or_else(|| panic!("queries/{path} does not exist")))
        }
        None => line.to_owned(),
    };
    source.split_inclusive('\n').map(expand).collect()
}
