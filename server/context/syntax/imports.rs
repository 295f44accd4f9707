//! Builds imports from the captures of `imports.scm`.

use tree_sitter::Node;

use super::captures::Captures;
use super::lower::{Lowering, child};
use super::outline::Import;

pub fn add(lowering: &mut Lowering, captures: &Captures) {
    let Some(statement) = captures.get("import") else { return };
    let text = |name| {
        let written = lowering.text_of(captures.get(name)?);
        Some(written.trim_matches(['"', '\'', '`', '<', '>']).to_owned())
    };
    let default = text("import.default");
    let end = statement.end_position();
    let import = Import {
        module: text("import.module").unwrap_or_default(),
        item: text("import.item").or(default.as_ref().map(|_| "default".to_owned())),
        alias: text("import.alias").or(default),
        is_glob: captures.get("import.all").is_some(),
        range: statement.byte_range(),
        line: statement.start_position().row + 1,
        last_line: end.row + usize::from(end.column > 0),
        parent: None,
    };
    match captures.get("import.tree") {
        Some(tree) => flatten(lowering, tree, import),
        None => lowering.outline.imports.push(import),
    }
}

/// One import for each leaf of Rust's `a::{b, c::{self, *}}`.
fn flatten(lowering: &mut Lowering, tree: Node, statement: Import) {
    let segments = |node: Option<Node>| {
        let parts = node.map_or("", |node| lowering.text_of(node)).split("::").map(str::trim);
        parts.filter(|part| !part.is_empty())
    };
    let (mut imports, mut pending) = (Vec::new(), vec![(tree, Vec::new())]);
    while let Some((node, mut path)) = pending.pop() {
        if node.kind() == "use_list" {
            pending.extend(lowering.children(node).into_iter().rev().map(|it| (it, path.clone())));
            continue;
        }
        if let Some(list) = child(node, "list") {
            path.extend(segments(child(node, "path")));
            pending.push((list, path));
            continue;
        }
        let alias = child(node, "alias");
        path.extend(segments(if alias.is_some() { child(node, "path") } else { Some(node) }));
        path.pop_if(|last| *last == "self");
        let is_glob = path.pop_if(|last| *last == "*").is_some();
        let item = path.pop_if(|_| !is_glob).map(str::to_owned);
        let alias = alias.map(|alias| lowering.text_of(alias).to_owned());
        imports.push(Import { module: path.join("::"), item, alias, is_glob, ..statement.clone() });
    }
    lowering.outline.imports.extend(imports);
}
