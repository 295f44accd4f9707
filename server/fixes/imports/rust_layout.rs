//! Writes a `use` as the module's other ones are written.

use std::path::PathBuf;

use tree_sitter::Node;

use super::layout::{self, Group, Order, Statement, case_of, indent_before};
use crate::fixes::place::{Place, ancestors, children};
use crate::sort::Sort;
use crate::text::Edit;

type Edits = Vec<(PathBuf, Edit)>;

/// As rustfmt sorts up to the 2021 edition, and as it does since.
const ORDERS: &[Order] = &[
    |path| by_segment(path, |it| format!("{}{it}", case_of(it))),
    |path| by_segment(path, str::to_owned),
];

pub fn in_module(place: &Place, path: &str) -> Option<Edits> {
    let is_module = |it: &Node| it.parent().is_none_or(|parent| parent.kind() == "mod_item");
    let bodies = ancestors(place.node(&place.range)?);
    let kinds = ["source_file", "declaration_list"];
    let scope = bodies.filter(|it| kinds.contains(&it.kind())).find(is_module).or(place.root())?;
    in_scope(place, scope, path)
}

pub fn in_function(place: &Place, path: &str) -> Option<Edits> {
    let function = ancestors(place.node(&place.range)?).find(|it| it.kind() == "function_item")?;
    let body = function.child_by_field_name("body")?;
    let is_conditional = |it: Node| with_attributes(it).start < it.start_byte();
    let is_inside = body.byte_range().contains(&place.range.start);
    (is_inside && ancestors(function).any(is_conditional)).then(|| in_scope(place, body, path))?
}

fn in_scope(place: &Place, scope: Node, path: &str) -> Option<Edits> {
    let items = children(scope);
    let is_private = |it: &&Node| place.text_of(**it).starts_with("use");
    let uses = items.iter().filter(|it| it.kind() == "use_declaration").filter(is_private);
    let uses: Vec<_> =
        uses.filter_map(|it| Some((*it, it.child_by_field_name("argument")?))).collect();
    let is_plain = |it: &&(Node, Node)| with_attributes(it.0) == it.0.byte_range();
    let trees: Vec<_> = uses.iter().filter(is_plain).map(|it| it.1).collect();
    if let Some(edits) = merged(place, &trees, path) {
        return Some(edits);
    }
    let modules = items.iter().filter(|it| it.kind() == "mod_item");
    let modules: Vec<_> = modules.filter_map(|it| it.child_by_field_name("name")).collect();
    let group = |path: &str| match path.split("::").next() {
        Some("std" | "core" | "alloc") => Group::Standard,
        root if modules.iter().any(|it| Some(place.text_of(*it)) == root) => Group::Project,
        _ if is_local(path) => Group::Project,
        _ => Group::Dependency,
    };
    let statement = |(node, tree): &(Node, Node)| {
        let key = place.text_of(*tree).to_owned();
        Statement { range: with_attributes(*node), group: group(&key), key }
    };
    let statements: Vec<_> = uses.iter().map(statement).collect();
    let line = format!("use {path};");
    let edit =
        layout::among(place, &statements, (&line, group(path), path), ORDERS).or_else(|| {
            let preamble =
                ["inner_attribute_item", "attribute_item", "extern_crate_declaration", "shebang"];
            let first = items.iter().find(|it| !preamble.contains(&it.kind()))?;
            let start = with_comments(place, *first);
            let gap = indent_before(place, start).map_or(" ".to_owned(), |it| format!("\n\n{it}"));
            Some(place.insertion(start, &format!("{line}{gap}")))
        });
    Some(vec![edit?])
}

/// Joins `path` to one of `trees`, which stand side by side, if their style is to do so.
fn merged(place: &Place, trees: &[Node], path: &str) -> Option<Edits> {
    let (module, name) = path.rsplit_once("::").unwrap_or(("", path));
    let text = |node: Node| place.text_of(node);
    let root = |path: &str| path.split("::").next().map(str::to_owned);
    let is_only_one = trees.iter().filter(|it| root(text(**it)) == root(path)).count() == 1;
    let list_of = |tree: &Node<'_>| {
        let prefix = text(tree.child_by_field_name("path")?);
        let rest = match path.strip_prefix(prefix)? {
            "" => "self",
            rest => rest.strip_prefix("::")?,
        };
        tree.child_by_field_name("list").map(|_| rest)
    };
    let mut lists: Vec<_> = trees.iter().filter_map(|it| Some((list_of(it)?, *it))).collect();
    lists.stable_sort_by_key(|(rest, _)| (*rest != "self", rest.len()));
    for (rest, tree) in lists {
        let items = children(tree.child_by_field_name("list")?);
        let is_nested = items.iter().any(|it| text(*it).contains("::"));
        if !items.is_empty() && (!rest.contains("::") || is_nested || is_only_one) {
            let ranges: Vec<_> = items.iter().map(Node::byte_range).collect();
            let inner = merged(place, &items, rest);
            return inner.or_else(|| Some(layout::into_list(place, &ranges, rest, ORDERS)));
        }
    }
    let singles: Vec<_> = trees.iter().filter(|it| it.kind() == "scoped_identifier").collect();
    let module_of = |it: &Node| text(*it).rsplit_once("::").map(|it| it.0);
    let shares =
        |it: &&&Node| singles.iter().filter(|other| module_of(other) == module_of(it)).count() > 1;
    let is_one_to_a_line = singles.iter().any(|it| shares(&it));
    let sibling = singles.iter().find(|it| module_of(it) == Some(module))?;
    // `use std::fmt;` and `use std::io;` are mostly kept apart.
    if is_one_to_a_line || (case_of(name) == 0 && !module.contains("::")) {
        return None;
    }
    let old = sibling.child_by_field_name("name")?;
    let mut names = vec![text(old)];
    names.insert(layout::position(&names, name, ORDERS), name);
    Some(vec![place.edit(old.byte_range(), &format!("{{{}}}", names.join(", ")))])
}

fn by_segment(path: &str, key: fn(&str) -> String) -> String {
    let key = |segment: &str| match segment {
        "self" => "!0".to_owned(),
        "super" => "!1".to_owned(),
        "crate" => "!2".to_owned(),
        _ if segment.starts_with(['{', '*']) => format!("~{segment}"),
        _ => key(segment),
    };
    path.split("::").map(key).collect::<Vec<_>>().join(" ")
}

fn with_attributes(item: Node) -> std::ops::Range<usize> {
    let before = std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling);
    let first = before.take_while(|it| it.kind() == "attribute_item").last();
    first.unwrap_or(item).start_byte()..item.end_byte()
}

/// Where an item starts, with its attributes, its documentation and the comments that touch it.
fn with_comments(place: &Place, item: Node) -> usize {
    let mut start = item.start_byte();
    for node in std::iter::successors(item.prev_named_sibling(), Node::prev_named_sibling) {
        let text = place.text_of(node);
        let gap = &place.text[node.start_byte() + text.trim_end().len()..start];
        let is_outer = ["#[", "///", "/**"].iter().any(|it| text.starts_with(it));
        let is_remark = node.kind().contains("comment") && text.get(2..3) != Some("!");
        let belongs = is_outer || (is_remark && gap.matches('\n').count() < 2);
        if !belongs {
            break;
        }
        start = node.start_byte();
    }
    start
}

pub fn is_local(path: &str) -> bool {
    matches!(path.split("::").next(), Some("crate" | "super" | "self"))
}
