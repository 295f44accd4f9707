//! Writes an import as its file, or the files beside it, write theirs.

use std::path::{Path, PathBuf};

use super::layout::{into_list, line_end, position};
use crate::context::syntax::{Import, Language};
use crate::fixes::place::{Place, ancestors, children};
use crate::platform::has_extension;
use crate::project::{from_root, skim};
use crate::text::Edit;

const ENDINGS: [&str; 9] = [".d.ts", ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"];
const MAX_NEIGHBOURS: usize = 10;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Source {
    pub module: Module,
    pub binding: Binding,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Module {
    /// From the root, with no extension and no `index`.
    File(PathBuf),
    Package(String),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    /// With the name that the module exports.
    Named(String),
    Default,
    Whole,
}

pub fn without_ending(path: &Path) -> PathBuf {
    let name = path.to_string_lossy();
    let bare = Path::new(ENDINGS.iter().find_map(|it| name.strip_suffix(it)).unwrap_or(&name));
    bare.parent().filter(|_| bare.ends_with("index")).unwrap_or(bare).to_owned()
}

/// Each way to bind `name`, as the module's specifier and the edits. The likeliest comes first.
pub fn ways(
    place: &Place,
    source: &Source,
    name: &str,
    is_type: bool,
) -> Vec<(String, Vec<(PathBuf, Edit)>)> {
    let style = Style::of(place);
    let specifier = match &source.module {
        Module::File(path) => style.specifier(place, path),
        Module::Package(package) => package.clone(),
    };
    let item = match &source.binding {
        Binding::Named(item) if item == name => Some(name.to_owned()),
        Binding::Named(item) => {
            Some(format!("{item}{}{name}", if style.uses_require { ": " } else { " as " }))
        }
        _ => None,
    };
    let clause = match (&item, &source.binding) {
        (Some(item), _) => format!("{{ {item} }}"),
        (None, Binding::Whole) if !style.uses_require => format!("* as {name}"),
        (None, _) => name.to_owned(),
    };
    let (quote, end) = (style.quote, if style.has_semicolons { ";" } else { "" });
    let line = |keyword: &str, clause: &str| match style.uses_require {
        true => format!("const {clause} = require({quote}{specifier}{quote}){end}"),
        false => format!("{keyword} {clause} from {quote}{specifier}{quote}{end}"),
    };
    let is_typescript = !place.is_in("javascript");
    let mut ways = Vec::from_iter(item.iter().flat_map(|it| joined(place, &source.module, it)));
    let keywords = match (is_typescript, is_type && style.imports_types) {
        (true, true) => vec!["import type", "import"],
        (true, false) if is_type => vec!["import", "import type"],
        _ => vec!["import"],
    };
    ways.extend(
        keywords.iter().map(|it| vec![new_statement(place, &line(it, &clause), &specifier)]),
    );
    // A CommonJS package has a default export only under some of the compiler's settings.
    if is_typescript
        && source.binding == Binding::Default
        && matches!(source.module, Module::Package(_))
    {
        ways.push(vec![new_statement(place, &line("import", &format!("* as {name}")), &specifier)]);
    }
    ways.into_iter().map(|edits| (specifier.clone(), edits)).collect()
}

/// The edits that add `item` to each list which the file imports from that module already.
fn joined(place: &Place, module: &Module, item: &str) -> Vec<Vec<(PathBuf, Edit)>> {
    let is_from_it = |it: &&Import| match module {
        Module::Package(package) => it.module == *package,
        Module::File(path) => {
            it.module.starts_with('.')
                && without_ending(&from_root(place.view, folder_of(place.path), &it.module))
                    == *path
        }
    };
    let join = |import: &Import| {
        let statement = place.node(&import.range)?;
        let parts =
            children(statement).into_iter().flat_map(|it| [vec![it], children(it)].concat());
        let parts = Vec::from_iter(parts);
        let Some(list) =
            parts.iter().find(|it| ["named_imports", "object_pattern"].contains(&it.kind()))
        else {
            let clause =
                parts.iter().find(|it| it.kind() == "import_clause" && import.item.is_some())?;
            return Some(vec![place.insertion(clause.end_byte(), &format!(", {{ {item} }}"))]);
        };
        let items = Vec::from_iter(children(*list).iter().map(|it| it.byte_range()));
        (!items.is_empty())
            .then(|| into_list(place, &items, item, &[str::to_lowercase, str::to_owned]))
    };
    statements(place).into_iter().filter(is_from_it).filter_map(join).collect()
}

/// One import for each statement at the top of the file.
fn statements<'a>(place: &'a Place) -> Vec<&'a Import> {
    let mut imports =
        Vec::from_iter(place.outline().imports.iter().filter(|it| is_real(&place.text, it)));
    imports.dedup_by_key(|it| it.range.start);
    imports
}

fn is_real(text: &str, import: &Import) -> bool {
    import.parent.is_none()
        && !import.module.is_empty()
        && text.get(import.range.clone()).is_some_and(|it| !it.starts_with("export"))
}

/// Packages come before the project's own files, and each group keeps its order.
fn new_statement(place: &Place, line: &str, specifier: &str) -> (PathBuf, Edit) {
    let (all, is_relative) = (statements(place), specifier.starts_with('.'));
    let start_of = |it: &Import| {
        let outermost = place
            .node(&it.range)
            .and_then(|it| ancestors(it).take_while(|it| it.parent().is_some()).last());
        outermost.map_or(it.range.start, |it| it.start_byte())
    };
    let peers = Vec::from_iter(all.iter().filter(|it| it.module.starts_with('.') == is_relative));
    let keys = Vec::from_iter(peers.iter().map(|it| it.module.as_str()));
    let (previous, next) = match position(&keys, specifier, &[str::to_lowercase]) {
        0 if peers.is_empty() && is_relative => (all.last(), None),
        0 => (None, peers.first().copied().or(all.first())),
        index => (Some(peers[index - 1]), None),
    };
    match (previous, next) {
        (Some(it), _) => place.insertion(line_end(place, it.range.end), &format!("\n{line}")),
        (_, Some(it)) => place.insertion(start_of(it), &format!("{line}\n")),
        _ => first_statement(place, line),
    }
}

/// It goes below a `#!` line, a directive such as `"use client"`, and a comment that stands apart.
fn first_statement(place: &Place, line: &str) -> (PathBuf, Edit) {
    let nodes = place
        .root()
        .map(|it| Vec::from_iter(it.named_children(&mut it.walk())))
        .unwrap_or_default();
    let is_heading = |node: &&tree_sitter::Node| {
        let is_apart = node
            .next_named_sibling()
            .is_none_or(|it| it.start_position().row > node.end_position().row + 1);
        match node.kind() {
            "comment" => {
                is_apart
                    || place.text_of(**node).contains("@ts-")
                    || place.text_of(**node).starts_with("///")
            }
            "expression_statement" => node.named_child(0).is_some_and(|it| it.kind() == "string"),
            kind => kind == "hash_bang_line",
        }
    };
    let lead = nodes.iter().take_while(|it| it.kind() == "comment" || is_heading(it));
    let count = lead.enumerate().filter(|it| is_heading(&it.1)).last().map_or(0, |it| it.0 + 1);
    place.insertion(
        nodes.get(count).map_or(place.text.len(), |it| it.start_byte()),
        &format!("{line}\n\n"),
    )
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

struct Style {
    quote: char,
    has_semicolons: bool,
    uses_require: bool,
    imports_types: bool,
    /// The specifier of some import of the project's own files.
    relative: Option<String>,
}

impl Style {
    fn of(place: &Place) -> Self {
        let mut files = place.view.files(folder_of(place.path));
        files.retain(|it| it != place.path && it.extension() == place.path.extension());
        let others = files.iter().take(MAX_NEIGHBOURS).map(|it| skim(place.view, it));
        // Each is a statement's text, from its start to the end of its line, and its specifier.
        let mut samples: Vec<(String, String)> = Vec::new();
        for text in [place.text.to_string()].into_iter().chain(others) {
            let imports =
                Language::of(place.path).map(|it| it.outline(&text).imports).unwrap_or_default();
            for import in imports.into_iter().filter(|it| is_real(&text, it)) {
                let rest = text[import.range.end..].lines().next().unwrap_or_default();
                samples.push((format!("{}{rest}", &text[import.range.clone()]), import.module));
            }
        }
        let first = samples.first().map_or(&*place.text, |it| &it.0);
        let is_common_js =
            place.text.contains("module.exports") || has_extension(place.path, &["cjs"]);
        let is_module =
            place.text.lines().any(|it| it.starts_with("export ") || it.starts_with("import "));
        Self {
            quote: if first.matches('"').count() > first.matches('\'').count() {
                '"'
            } else {
                '\''
            },
            has_semicolons: first.lines().any(|it| it.trim_end().ends_with(';')),
            uses_require: place.is_in("javascript")
                && !is_module
                && (is_common_js || first.contains("require(")),
            imports_types: samples.iter().any(|it| it.0.starts_with("import type")),
            relative: samples
                .into_iter()
                .map(|it| it.1)
                .find(|it| it.starts_with('.') && !it.ends_with(".json")),
        }
    }

    fn specifier(&self, place: &Place, target: &Path) -> String {
        let name = target.to_string_lossy().replace('\\', "/");
        let spellings = ENDINGS.iter().flat_map(|it| [("", *it), ("/index", *it)]);
        let exists = |it: &(&str, &str)| {
            crate::project::exists(
                place.view,
                Path::new(format!("{name}{}{}", it.0, it.1).trim_start_matches('/')),
            )
        };
        let (index, real_ending) = spellings.into_iter().find(exists).unwrap_or_default();
        // Node finds an ES module only by its whole name, and TypeScript names what it compiles to.
        let is_native =
            || !self.uses_require && (place.is_in("javascript") || names_compiled_files(place));
        let ending = match self
            .relative
            .as_deref()
            .map(|it| ENDINGS.into_iter().find(|ending| it.ends_with(ending)))
        {
            Some(Some(".ts" | ".tsx" | ".mts" | ".cts")) => real_ending.to_owned(),
            Some(None) => String::new(),
            None if !is_native() => String::new(),
            _ => real_ending.replace(".d.", ".").replace("tsx", "js").replace("ts", "js"),
        };
        let from = folder_of(place.path);
        let shared = from.iter().zip(target).take_while(|it| it.0 == it.1).count();
        let mut parts = vec![".."; from.iter().count() - shared];
        parts.extend(parts.is_empty().then_some("."));
        parts.extend(name.split('/').skip(shared).filter(|it| !it.is_empty()));
        format!("{}{}{ending}", parts.join("/"), if ending.is_empty() { "" } else { index })
    }
}

fn names_compiled_files(place: &Place) -> bool {
    let folder = crate::project::nearest_with(place.view, place.path, &["tsconfig.json"])
        .unwrap_or_default();
    let settings = skim(place.view, &folder.join("tsconfig.json")).to_lowercase();
    ["\"nodenext\"", "\"node16\"", "\"node18\"", "\"node20\""]
        .iter()
        .any(|it| settings.contains(it))
}
