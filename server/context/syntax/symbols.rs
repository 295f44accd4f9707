//! Builds symbols from the captures of `symbols.scm`, and nests them.

use std::cmp::Reverse;

use foldhash::HashMap;
use tree_sitter::Node;

use super::captures::{Captures, bound_value};
use super::description::{Description, Shape, VisibilityRule};
use super::lower::{Lowering, UNKNOWN, child};
use super::outline::{ExprId, Kind, Symbol, Visibility};
use crate::sort::Sort;

const MAX_RETURNS: usize = 4;

/// By where each one's name starts, since several patterns may tell of one symbol.
#[derive(Default)]
pub struct Symbols(HashMap<usize, Draft>);

struct Draft {
    symbol: Symbol,
    /// Set in a method, and so a member of the class around that.
    is_attribute: bool,
}

impl Symbols {
    pub fn all(&self) -> impl Iterator<Item = &Symbol> {
        self.0.values().map(|draft| &draft.symbol)
    }

    pub fn is_defined(&self, name: Node) -> bool {
        self.0.contains_key(&name.start_byte())
    }

    pub fn define(&mut self, lowering: &mut Lowering, captures: &Captures) {
        let (Some((label, node)), Some(name)) = (captures.definition(), captures.get("name"))
        else {
            return;
        };
        let kind = kind_of(label);
        let declared_owner = captures.get("owner").map(|owner| lowering.lower(owner));
        let (name, qualifier) = name_within(lowering, name, kind);
        let draft = self.0.entry(name.start_byte()).or_insert_with(|| Draft {
            symbol: symbol(lowering, kind, node, name),
            is_attribute: label == "attribute",
        });
        let symbol = &mut draft.symbol;
        // Of two patterns that match, the one that says more wins.
        if matches!((symbol.kind, kind), (Kind::Field, Kind::Function) | (Kind::Type, Kind::Class))
            || (symbol.kind, kind) == (Kind::Class, Kind::Interface)
        {
            symbol.kind = kind;
        }
        symbol.owner = symbol.owner.or(declared_owner).or(qualifier);
        if let Some(body) = captures.get("body") {
            let before =
                lowering.text.get(name.start_byte()..body.start_byte()).unwrap_or_default();
            symbol.signature_last_line = symbol.line + before.trim_end().matches('\n').count();
            symbol.body = Some(body.byte_range());
        }
        let listed = captures.get("bases").map(|list| lowering.children(list)).unwrap_or_default();
        let bases = listed.into_iter().chain(captures.get("base"));
        symbol.bases.extend(bases.map(|base| lowering.lower(base)).filter(|&it| it != UNKNOWN));
        symbol.values.extend(Some(bound_value(lowering, captures)).filter(|&it| it != UNKNOWN));
    }

    /// A variable outside any function.
    pub fn declare(&mut self, lowering: &Lowering, node: Node, name: Node, value: Option<ExprId>) {
        let mut symbol = symbol(lowering, Kind::Variable, node, name);
        symbol.values.extend(value);
        self.0.insert(name.start_byte(), Draft { symbol, is_attribute: false });
    }

    pub fn finish(self, lowering: &mut Lowering, returns: &[Node]) {
        let mut drafts: Vec<_> = self.0.into_iter().collect();
        drafts.stable_sort_by_key(|(name, it)| {
            (it.symbol.range.start, Reverse(it.symbol.range.end), *name)
        });
        let (mut symbols, mut open) = (Vec::<Symbol>::new(), Vec::<usize>::new());
        for (_, Draft { mut symbol, is_attribute }) in drafts {
            let holds = |it: &Symbol| it.range.end >= symbol.range.end && it.range != symbol.range;
            open.retain(|&index| holds(&symbols[index]));
            let mut around = open.iter().rev().copied();
            symbol.parent = around.find(|&index| !is_attribute || symbols[index].kind.is_type());
            let parent = symbol.parent.map(|index| symbols[index].kind);
            // The members of a C enum are in the scope around it, and so is a struct in a typedef.
            if matches!((parent, symbol.kind), (Some(Kind::Enum), Kind::Constant))
                || parent == Some(Kind::Type) && symbol.kind != Kind::Field
            {
                symbol.parent = symbol.parent.and_then(|index| symbols[index].parent);
            }
            let is_member = symbol.owner.is_some() || parent.is_some_and(Kind::is_type);
            match symbol.kind {
                Kind::Function if is_member => symbol.kind = Kind::Method,
                Kind::Variable if is_member => symbol.kind = Kind::Field,
                Kind::Field if symbol.parent.is_none() => continue,
                _ => {}
            }
            open.push(symbols.len());
            symbols.push(symbol);
        }
        add_returns(lowering, &mut symbols, returns);
        lowering.outline.symbols = symbols;
    }
}

/// What a function returns tells its type, where it declares none.
fn add_returns(lowering: &mut Lowering, symbols: &mut [Symbol], returns: &[Node]) {
    let is_declared: Vec<bool> = symbols.iter().map(|it| !it.values.is_empty()).collect();
    for &node in returns {
        let start = node.start_byte();
        let before = &symbols[..symbols.partition_point(|it| it.range.start <= start)];
        let function = before.iter().rposition(|it| it.kind.is_callable() && start < it.range.end);
        if let Some(index) = function.filter(|&index| !is_declared[index]) {
            let value = lowering.lower(node);
            if value != UNKNOWN && symbols[index].values.len() < MAX_RETURNS {
                symbols[index].values.push(value);
            }
        }
    }
}

fn kind_of(label: &str) -> Kind {
    match label {
        "function" => Kind::Function,
        "class" => Kind::Class,
        "enum" => Kind::Enum,
        "interface" => Kind::Interface,
        "impl" => Kind::Impl,
        "type" => Kind::Type,
        "module" => Kind::Module,
        "macro" => Kind::Macro,
        "constant" => Kind::Constant,
        "variant" => Kind::Variant,
        "field" | "attribute" => Kind::Field,
        _ => Kind::Variable,
    }
}

/// The bare name in a declarator or a type, and what qualifies it.
fn name_within<'tree>(
    lowering: &mut Lowering,
    mut node: Node<'tree>,
    kind: Kind,
) -> (Node<'tree>, Option<ExprId>) {
    let mut qualifier = None;
    loop {
        let inner = match lowering.language.shape(node) {
            Some(Shape::Inner(inner)) => child(node, inner),
            Some(Shape::Generic) => child(node, "first"),
            Some(Shape::Member(object, name)) => {
                qualifier = child(node, object).map(|object| lowering.lower(object));
                child(node, name)
            }
            _ => None,
        };
        if kind != Kind::Impl {
            lowering.ignore(node);
        }
        match inner {
            Some(inner) => node = inner,
            None => return (node, qualifier),
        }
    }
}

fn symbol(lowering: &Lowering, kind: Kind, node: Node, name_node: Node) -> Symbol {
    let description = &lowering.language.description;
    let (first, whole) = extent(description, node);
    let before_name = |from: Node| lowering.text.get(from.start_byte()..name_node.start_byte());
    let (prefix, keywords) = (before_name(first).unwrap_or(""), before_name(whole).unwrap_or(""));
    let has = |text: &str, marks: &[String]| marks.iter().any(|mark| text.contains(mark));
    let name = lowering.text_of(name_node);
    let end = whole.end_position();
    let last_line = end.row + usize::from(end.column > 0 || end.row == whole.start_position().row);
    let marks = &description.words.test_marks;
    let is_test = match marks.is_empty() {
        true => name.starts_with("test") || name.starts_with("Test"),
        false => marks.iter().any(|mark| has_mark(prefix, mark)),
    };
    Symbol {
        name: name.to_owned(),
        kind,
        visibility: visibility(description.visibility, name, keywords),
        range: first.start_byte()..whole.end_byte(),
        body: None,
        first_line: first.start_position().row + 1,
        line: name_node.start_position().row + 1,
        signature_last_line: last_line,
        last_line,
        parent: None,
        is_test: is_test && kind == Kind::Function,
        is_property: has(keywords, &description.words.property_marks),
        is_default_export: keywords.starts_with("export default"),
        owner: None,
        bases: Vec::new(),
        values: Vec::new(),
    }
}

/// `@Test` is not in `@TestOnly`.
fn has_mark(text: &str, mark: &str) -> bool {
    let mut rests = text.match_indices(mark).map(|(start, _)| &text[start + mark.len()..]);
    rests.any(|rest| !mark.ends_with(char::is_alphabetic) || !rest.starts_with(char::is_alphabetic))
}

/// The first comment or attribute that belongs to a definition, and the definition with what wraps it.
fn extent<'tree>(description: &Description, node: Node<'tree>) -> (Node<'tree>, Node<'tree>) {
    let is_among = |kinds: &[String], node: &Node| kinds.iter().any(|kind| kind == node.kind());
    let mut whole = node;
    while let Some(parent) = whole.parent().filter(|it| is_among(&description.wrappers, it)) {
        let mut cursor = parent.walk();
        if parent
            .named_children(&mut cursor)
            .filter(|it| it.kind() == whole.kind())
            .nth(1)
            .is_some()
        {
            break;
        }
        whole = parent;
    }
    let mut first = whole;
    while let Some(before) = first.prev_sibling().filter(|it| is_among(&description.leading, it)) {
        let end = before.end_position();
        let is_adjacent = end.row + usize::from(end.column > 0) >= first.start_position().row;
        // A comment at the end of a line belongs to that line.
        if !is_adjacent || before.start_position().column > first.start_position().column {
            break;
        }
        first = before;
    }
    (first, whole)
}

fn visibility(rule: VisibilityRule, name: &str, keywords: &str) -> Visibility {
    let has = |word| keywords.split_whitespace().any(|it| it == word);
    let is_public = match rule {
        VisibilityRule::Pub if keywords.starts_with("pub(") => return Visibility::Restricted,
        VisibilityRule::Pub => has("pub"),
        VisibilityRule::Underscore => !name.starts_with('_') || name.ends_with("__"),
        VisibilityRule::Export => has("export"),
        VisibilityRule::Capital => name.starts_with(char::is_uppercase),
        VisibilityRule::Static => !has("static"),
        VisibilityRule::Modifiers if has("public") || has("private") => has("public"),
        VisibilityRule::Modifiers => return Visibility::Restricted,
    };
    if is_public { Visibility::Public } else { Visibility::Private }
}
