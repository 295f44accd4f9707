//! Turns expressions, types and patterns into [`Expr`]s, by the shapes that a language describes.

use foldhash::{HashMap, HashSet};
use tree_sitter::Node;

use super::description::Shape;
use super::language::Language;
use super::outline::{Expr, ExprId, NameId, Outline, Use};
use crate::sort::Sort;

/// Keeps the stack small on generated chains.
const MAX_DEPTH: usize = 48;
const MAX_ALTERNATIVES: usize = 8;
pub const UNKNOWN: ExprId = ExprId(0);

pub struct Lowering<'a> {
    pub language: &'a Language,
    pub text: &'a str,
    pub outline: Outline,
    names: HashMap<&'a str, NameId>,
    lowered: HashMap<usize, ExprId>,
    called: HashSet<ExprId>,
    depth: usize,
}

impl<'a> Lowering<'a> {
    pub fn new(language: &'a Language, text: &'a str) -> Self {
        let outline = Outline { exprs: vec![Expr::Unknown], ..Outline::default() };
        let (names, lowered, called) = Default::default();
        Self { language, text, outline, names, lowered, called, depth: 0 }
    }

    /// Records the uses in all that has not been lowered yet.
    pub fn finish(mut self, root: Node) -> Outline {
        let mut cursor = root.walk();
        'nodes: loop {
            let node = cursor.node();
            let shape = self.language.shape(node);
            match shape {
                Some(Shape::Name | Shape::Member(..) | Shape::Call(_) | Shape::MethodCall(..)) => {
                    self.lower(node);
                }
                Some(Shape::Tokens) => self.tokens(node),
                _ => {}
            }
            if matches!(shape, Some(Shape::Skip)) || !cursor.goto_first_child() {
                while !cursor.goto_next_sibling() {
                    if !cursor.goto_parent() {
                        break 'nodes;
                    }
                }
            }
        }
        self.outline.uses.iter_mut().for_each(|it| it.is_call = self.called.contains(&it.expr));
        self.outline.uses.stable_sort_by_key(|it| it.offset);
        self.outline
    }

    pub fn text_of(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    /// Marks a name as no use: it is being defined, or it is a label.
    pub fn ignore(&mut self, node: Node) {
        self.lowered.entry(node.id()).or_insert(UNKNOWN);
    }

    pub fn intern(&mut self, name: &'a str) -> NameId {
        *self.names.entry(name).or_insert_with(|| {
            self.outline.names.push(name.to_owned());
            NameId(self.outline.names.len() as u32 - 1)
        })
    }

    pub fn add(&mut self, expr: Expr) -> ExprId {
        if let Expr::Call(callee, _) = expr {
            self.called.insert(callee);
        }
        self.outline.exprs.push(expr);
        ExprId(self.outline.exprs.len() as u32 - 1)
    }

    pub fn lower(&mut self, node: Node) -> ExprId {
        let Some(shape) = self.language.shape(node) else { return UNKNOWN };
        if let Some(&known) = self.lowered.get(&node.id()) {
            return known;
        }
        if self.depth > MAX_DEPTH {
            return UNKNOWN;
        }
        self.depth += 1;
        let id = self.lower_shape(node, shape).unwrap_or(UNKNOWN);
        self.depth -= 1;
        self.lowered.insert(node.id(), id);
        id
    }

    fn lower_shape(&mut self, node: Node, shape: &Shape) -> Option<ExprId> {
        let expr = match shape {
            Shape::Name => return Some(self.name(None, node)),
            Shape::Member(object, name) => {
                let (object, name) = (child(node, object), child(node, name)?);
                // In `Item::new`, the last named child is the first.
                let object = object.filter(|it| *it != name).map(|object| self.lower(object));
                return Some(self.member(object, name));
            }
            Shape::Inner(inner) => return Some(self.lower(child(node, inner)?)),
            Shape::Quoted => return self.quoted(node),
            Shape::Call(callee) => {
                let callee = self.lower(child(node, callee)?);
                self.call(node, callee)
            }
            Shape::MethodCall(object, name) => {
                let object = child(node, object).map(|object| self.lower(object));
                let callee = self.member(object, child(node, name)?);
                self.call(node, callee)
            }
            Shape::Generic => {
                let children = self.children(node);
                let (&base, arguments) = children.split_first()?;
                let arguments = match arguments {
                    [list] if self.language.shape(*list).is_none() => &self.children(*list),
                    arguments => arguments,
                };
                Expr::Generic(self.lower(base), self.lower_all(arguments))
            }
            Shape::Element(inner) => Expr::Element(self.lower(child(node, inner)?)),
            Shape::Sequence(inner) => Expr::Sequence(self.lower(child(node, inner)?)),
            Shape::Either => Expr::Either(self.lower_all(&self.children(node))),
            Shape::List if node.named_child_count() == 1 => {
                return Some(self.lower(node.named_child(0)?));
            }
            Shape::Tuple | Shape::List => Expr::Tuple(self.lower_all(&self.children(node))),
            Shape::Variant | Shape::Record | Shape::Tokens | Shape::Skip => return None,
        };
        Some(self.add(expr))
    }

    fn call(&mut self, node: Node, callee: ExprId) -> Expr {
        let argument = child(node, "arguments").and_then(|list| child(list, "first"));
        Expr::Call(callee, argument.map(|argument| self.lower(argument)))
    }

    fn lower_all(&mut self, nodes: &[Node]) -> Vec<ExprId> {
        nodes.iter().take(MAX_ALTERNATIVES).map(|&node| self.lower(node)).collect()
    }

    pub fn children<'tree>(&self, node: Node<'tree>) -> Vec<Node<'tree>> {
        let counts =
            |it: &Node| !it.is_extra() && !matches!(self.language.shape(*it), Some(Shape::Skip));
        node.named_children(&mut node.walk()).filter(counts).collect()
    }

    /// C++ nests its paths to the right, and has templates among their parts.
    fn member(&mut self, mut object: Option<ExprId>, mut name: Node) -> ExprId {
        while let Some(inner) = child(name, "name") {
            if let Some(scope) = child(name, "scope") {
                object = Some(self.name(object, scope));
            }
            self.ignore(name);
            if let Some(Shape::Generic) = self.language.shape(name) {
                let arguments = child(name, "last").map(|list| self.children(list));
                let base = self.name(object, inner);
                let arguments = self.lower_all(&arguments.unwrap_or_default());
                return self.add(Expr::Generic(base, arguments));
            }
            name = inner;
        }
        self.name(object, name)
    }

    /// A use of a name, by itself or as a member of `object`.
    pub fn name(&mut self, object: Option<ExprId>, node: Node) -> ExprId {
        self.ignore(node);
        let text = self.text_of(node);
        match (object, text.parse()) {
            (Some(object), Ok(position)) => self.add(Expr::Nth(object, position)),
            _ => self.use_of(object, text, node),
        }
    }

    fn use_of(&mut self, object: Option<ExprId>, text: &'a str, node: Node) -> ExprId {
        let (name, offset) = (self.intern(text), node.start_byte() as u32);
        let starts_path = self.text.get(node.end_byte()..).is_some_and(|it| it.starts_with("::"));
        let expr = self.add(
            object.map_or(Expr::Name { name, offset, starts_path }, |it| Expr::Member(it, name)),
        );
        let line = node.start_position().row as u32 + 1;
        self.outline.uses.push(Use { expr, name, offset, line, is_call: false });
        expr
    }

    /// `"models.User"` or `"list[User] | None"`, as an annotation. It counts as no use, since most
    /// strings are not annotations.
    fn quoted(&mut self, node: Node) -> Option<ExprId> {
        let text = self.text_of(node).trim_matches(['"', '\'']);
        let is_allowed = |it: char| it.is_alphanumeric() || "_.[]|, ".contains(it);
        let is_type = text.len() < 80 && text.contains(char::is_uppercase);
        (is_type && text.chars().all(is_allowed))
            .then(|| self.quoted_type(text, node.start_byte() as u32))
    }

    fn quoted_type(&mut self, text: &'a str, offset: u32) -> ExprId {
        let (head, arguments) = text.split_once('[').unwrap_or((text, ""));
        let mut path = None;
        for part in head.split('|').next().unwrap_or_default().trim().split('.') {
            let name = self.intern(part);
            let expr = path.map_or(Expr::Name { name, offset, starts_path: false }, |it| {
                Expr::Member(it, name)
            });
            path = Some(self.add(expr));
        }
        let path = path.unwrap_or(UNKNOWN);
        let Some((arguments, _)) = arguments.rsplit_once(']') else { return path };
        let arguments = arguments.split(',').map(|it| self.quoted_type(it, offset)).collect();
        self.add(Expr::Generic(path, arguments))
    }

    /// Finds the paths, members and calls in a row of tokens.
    fn tokens(&mut self, node: Node) {
        let (mut chain, mut is_after_dot) = (None, false);
        for token in node.children(&mut node.walk()) {
            let text = self.text_of(token);
            chain = match self.language.shape(token) {
                Some(Shape::Name) => {
                    Some(self.name(is_after_dot.then(|| chain.unwrap_or(UNKNOWN)), token))
                }
                Some(Shape::Tokens) if text.starts_with('(') => {
                    chain.map(|callee| self.add(Expr::Call(callee, None)))
                }
                _ if text == "?" => chain.map(|value| self.add(Expr::Element(value))),
                _ => chain.filter(|_| matches!(text, "." | "::" | "!")),
            };
            is_after_dot = matches!(text, "." | "::");
        }
    }

    /// The names that a pattern binds, each with its part of `value`.
    pub fn destructure<'tree>(
        &mut self,
        pattern: Node<'tree>,
        value: ExprId,
    ) -> Vec<(Node<'tree>, ExprId)> {
        let (mut bound, mut pending) = (Vec::new(), vec![(pattern, value)]);
        while let Some((pattern, value)) = pending.pop() {
            match self.language.shape(pattern) {
                Some(Shape::Name) => bound.push((pattern, value)),
                Some(Shape::Inner(inner)) => pending.extend(child(pattern, inner).zip(Some(value))),
                Some(Shape::List) if pattern.named_child_count() == 1 => {
                    pending.extend(pattern.named_child(0).zip(Some(value)));
                }
                Some(Shape::Tuple | Shape::List) => {
                    pending.extend(self.numbered(&self.children(pattern), value));
                }
                Some(Shape::Variant) => pending.extend(self.variant_parts(pattern, value)),
                Some(Shape::Record) => pending.extend(self.record_parts(pattern, value)),
                _ => {}
            }
        }
        bound
    }

    fn numbered<'t>(&mut self, parts: &[Node<'t>], value: ExprId) -> Vec<(Node<'t>, ExprId)> {
        parts.iter().enumerate().map(|(nth, &it)| (it, self.add(Expr::Nth(value, nth)))).collect()
    }

    fn variant_parts<'t>(&mut self, pattern: Node<'t>, value: ExprId) -> Vec<(Node<'t>, ExprId)> {
        let children = self.children(pattern);
        let Some((&variant, parts)) = children.split_first() else { return Vec::new() };
        let wrapping = &self.language.description.library.wrapping;
        if wrapping.iter().any(|name| name == self.text_of(variant)) {
            return parts.iter().map(|&part| (part, self.add(Expr::Element(value)))).collect();
        }
        let variant = self.lower(variant);
        self.numbered(parts, variant)
    }

    fn record_parts<'t>(&mut self, pattern: Node<'t>, value: ExprId) -> Vec<(Node<'t>, ExprId)> {
        let class = child(pattern, "type");
        let record = class.map_or(value, |class| self.lower(class));
        let fields = self.children(pattern).into_iter().filter(|&it| Some(it) != class);
        let part = |field: Node<'t>| {
            let name = child(field, "first").filter(|_| child(field, "name").is_none());
            let name = name.or(child(field, "name")).unwrap_or(field);
            let inner = child(field, "pattern").or(child(field, "value")).unwrap_or(name);
            (inner, self.name(Some(record), name))
        };
        fields.map(part).collect()
    }
}

pub fn child<'tree>(node: Node<'tree>, which: &str) -> Option<Node<'tree>> {
    let count = || node.named_child_count() as u32;
    let code = |index| node.named_child(index).filter(|child| !child.is_extra());
    match which {
        "first" => (0..count()).find_map(code),
        "last" => (0..count()).rev().find_map(code),
        field => node.child_by_field_name(field),
    }
}
