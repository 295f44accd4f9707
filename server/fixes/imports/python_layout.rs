//! Writes a Python import as the file's other ones are written.

use std::path::PathBuf;

use tree_sitter::Node;

use super::layout::{self, Group, Order, Statement, case_of, line_end};
use super::python_modules::{package_of, source};
use crate::context::imports_of;
use crate::fixes::place::{Place, UnknownName, ancestors, children};
use crate::fixes::probe::Source;
use crate::text::{BYTE_ORDER_MARK, Edit};

/// As isort sorts names by default, then without regard to their kind, then by their bytes.
const NAME_ORDERS: &[Order] = &[
    |name| format!("{}{}", 2 - case_of(name), name.to_lowercase()),
    str::to_lowercase,
    str::to_owned,
];
/// A key is the module's name and the statement's first word. Every `import` goes before any
/// `from`, or else they are sorted together.
const STATEMENT_ORDERS: &[Order] =
    &[|key| format!("{}{}", key.ends_with(" from"), key.to_lowercase()), str::to_lowercase];

pub struct Layout<'a> {
    place: &'a Place<'a>,
    standard: &'a [String],
    own: &'a [String],
}

impl<'a> Layout<'a> {
    pub fn new(place: &'a Place<'a>, standard: &'a [String], own: &'a [String]) -> Self {
        Self { place, standard, own }
    }

    /// The statement by itself, and the edits that have its effect.
    pub fn write(&self, source: &Source, name: &UnknownName) -> (String, Vec<(PathBuf, Edit)>) {
        let module = self.as_written(source, name);
        let bound = source.item.as_deref().or(module.split('.').next()).unwrap_or_default();
        let alias = if bound == name.text { String::new() } else { format!(" as {}", name.text) };
        let item = source.item.as_ref().map(|item| format!("{item}{alias}"));
        let line = match &item {
            Some(item) => format!("from {module} import {item}"),
            None => format!("import {module}{alias}"),
        };
        let block = self.types_block().filter(|_| self.is_for_types_only(source, name));
        let imports = self.imports_in(block.or(self.place.root()), name);
        if let Some((item, names)) = item.zip(self.names_from(&imports, &module)) {
            return (line, layout::into_list(self.place, &names, &item, NAME_ORDERS));
        }
        let statements: Vec<_> = imports.iter().map(|it| self.statement(*it)).collect();
        let new = (line.as_str(), self.group(&module), &*key(&module, source.item.is_some()));
        let edit = layout::among(self.place, &statements, new, STATEMENT_ORDERS);
        let edit = edit.unwrap_or_else(|| self.first_import(&line));
        (line, vec![edit])
    }

    /// Whether it belongs under the file's `if TYPE_CHECKING:`.
    pub fn is_for_types_only(&self, source: &Source, name: &UnknownName) -> bool {
        let place = self.place;
        let is_deferred = place.text.contains("from __future__ import annotations");
        let is_never_run = |node: Node| match node.kind() {
            "identifier" => is_deferred && ancestors(node).any(|it| it.kind() == "type"),
            _ => true,
        };
        let at_top = self.imports_in(place.root(), name);
        let in_block = self.imports_in(self.types_block(), name);
        let module = self.as_written(source, name);
        !in_block.is_empty()
            && place.occurrences(name.text).iter().filter_map(|it| place.node(it)).all(is_never_run)
            && (self.names_from(&in_block, &module).is_some()
                || (self.names_from(&at_top, &module).is_none() && module != "typing"))
    }

    fn types_block(&self) -> Option<Node<'a>> {
        let is_for_types = |it: &Node| {
            let condition = it.child_by_field_name("condition");
            condition.is_some_and(|it| self.place.text_of(it).ends_with("TYPE_CHECKING"))
        };
        children(self.place.root()?)
            .into_iter()
            .find(is_for_types)?
            .child_by_field_name("consequence")
    }

    /// The imports that open `scope`, as far as they come before the name's use.
    fn imports_in(&self, scope: Option<Node<'a>>, name: &UnknownName) -> Vec<Node<'a>> {
        let is_import = |it: &Node| it.kind().contains("import");
        let statements = scope.map(children).unwrap_or_default().into_iter();
        let imports = statements.skip_while(|it| !is_import(it));
        let imports = imports.take_while(|it| !it.kind().ends_with("definition")).filter(is_import);
        imports.filter(|it| it.end_byte() < name.range.start).collect()
    }

    /// The names in the statement that a new one from `module` would join.
    fn names_from(&self, imports: &[Node], module: &str) -> Option<Vec<std::ops::Range<usize>>> {
        let names = |it: &Node| -> Vec<_> {
            it.children_by_field_name("name", &mut it.walk()).map(|it| it.byte_range()).collect()
        };
        let is_from_it = |it: &&Node| {
            it.child_by_field_name("module_name").is_some_and(|it| self.place.text_of(it) == module)
        };
        let lists: Vec<_> = imports.iter().filter(is_from_it).map(names).collect();
        let is_one_to_a_line = lists.len() > 1 && lists.iter().all(|it| it.len() == 1);
        lists.into_iter().find(|it| !it.is_empty() && !is_one_to_a_line)
    }

    /// Relative, where the file's imports of its own package are; failing those, its neighbours'.
    fn as_written(&self, wanted: &Source, name: &UnknownName) -> String {
        let place = self.place;
        let (package, imports) = (package_of(place, place.path), &place.outline().imports);
        let parts: Vec<_> = wanted.module.split('.').collect();
        let shared = package.iter().zip(&parts).take_while(|(own, it)| own == *it).count();
        if shared == 0 || wanted.item.is_none() {
            return wanted.module.clone();
        }
        let module_of = |it| source(place.path, place, it).module;
        if let Some(same) = imports.iter().find(|it| module_of(it) == wanted.module) {
            return same.module.clone();
        }
        let mut others = imports_of(place.view, place.path, name.text);
        others.retain(|(file, _)| package_of(place, file).first() == package.first());
        let mut models = imports.iter().chain(others.iter().map(|it| &it.1)).map(|it| &it.module);
        let model = models.find(|it| it.starts_with('.') || it.split('.').next() == Some(parts[0]));
        match model {
            Some(model) if model.starts_with('.') => {
                ".".repeat(package.len() - shared + 1) + &parts[shared..].join(".")
            }
            _ => wanted.module.clone(),
        }
    }

    fn statement(&self, node: Node) -> Statement {
        let from = node.child_by_field_name("module_name");
        let module = match node.kind() {
            "future_import_statement" => "__future__",
            _ => from.or(node.named_child(0)).map_or("", |it| self.place.text_of(it)),
        };
        let module = module.split(' ').next().unwrap_or_default();
        Statement {
            range: node.byte_range(),
            group: self.group(module),
            key: key(module, from.is_some()),
        }
    }

    fn group(&self, module: &str) -> Group {
        match module.split('.').next().unwrap_or_default() {
            "__future__" => Group::Future,
            "" => Group::Relative,
            first if self.own.iter().any(|it| it == first) => Group::Project,
            _ if self.standard.iter().any(|it| it == module) => Group::Standard,
            _ => Group::Dependency,
        }
    }

    /// After the docstring, or else after the comments that open the file.
    fn first_import(&self, line: &str) -> (PathBuf, Edit) {
        let (place, text) = (self.place, &self.place.text);
        let first = place.root().and_then(|root| children(root).first().copied());
        let is_docstring = |it: &Node| {
            it.kind() == "expression_statement"
                && it.child(0).is_some_and(|it| it.kind() == "string")
        };
        if let Some(docstring) = first.filter(is_docstring) {
            return place.insertion(line_end(place, docstring.end_byte()), &format!("\n\n{line}"));
        }
        let mut start = first.map_or(text.len(), |it| it.start_byte());
        for above in text[..start].split_inclusive('\n').rev() {
            let above = above.trim_start_matches(BYTE_ORDER_MARK);
            if !above.starts_with('#') || above.starts_with("#!") || above.contains("coding") {
                break;
            }
            start -= above.len();
        }
        let is_definition = first.is_some_and(|it| it.kind().ends_with("definition"));
        place.insertion(start, &format!("{line}\n\n{}", if is_definition { "\n" } else { "" }))
    }
}

/// `..a` goes before `.a`, and a package before the modules in it.
fn key(module: &str, is_from: bool) -> String {
    let name = module.trim_start_matches('.');
    let nearness = 9usize.saturating_sub(module.len() - name.len());
    format!("{nearness}{name} {}", if is_from { "from" } else { "" })
}
