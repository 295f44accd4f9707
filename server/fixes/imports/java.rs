//! Java's imports, for which javac suggests nothing.

use std::collections::BTreeMap;
use std::path::Path;

use super::layout::{line_end, position};
use super::support::Support;
use crate::context::syntax::{Import, Visibility};
use crate::context::{declarations, imports_of};
use crate::fixes::candidate::{Candidate, Meaning};
use crate::fixes::place::Place;

/// The everyday part of the JDK: on each line, a package and its classes.
const STANDARD: &str = include_str!("java_classes.txt");

/// Everyday methods of the JDK, which the project's own files may never have spelt right.
const STANDARD_METHODS: &str = "append charAt collect compareTo contains containsKey endsWith \
    entrySet equals filter forEach format getMessage getOrDefault hashCode indexOf isEmpty \
    isPresent keySet length orElse parseInt print printf println remove replace size split \
    startsWith stream substring toList toLowerCase toString toUpperCase trim valueOf values";

pub fn candidates(place: &Place) -> Vec<Candidate> {
    let Some(name) = importable_name(place) else { return Vec::new() };
    let outline = place.outline();
    // By the package or class that it comes from, and whether the import is static.
    let mut sources: BTreeMap<(String, bool), Support> = BTreeMap::new();
    for (package, _) in standard_classes().filter(|it| it.1 == name && it.0 != "java.lang") {
        sources.entry((package.to_owned(), false)).or_default();
    }
    let is_test = |path: &Path| path.iter().any(|it| it == "test");
    for declared in declarations(place.view, place.path, name) {
        let is_visible = declared.visibility != Visibility::Private
            && (is_test(place.path) || !is_test(&declared.path));
        if let Some(module) = declared.module.filter(|_| is_visible && declared.kind.is_type()) {
            sources.entry((module, false)).or_default().is_projects_own = true;
        }
    }
    let others = imports_of(place.view, place.path, name);
    for (path, import) in &others {
        let is_static = is_static(&crate::project::text_of(place.view, path), import);
        sources.entry((import.module.clone(), is_static)).or_default().importers += 1;
    }
    // A test that has one of a class's assertions takes the next from that class too.
    let family = |name: &str| name.split(char::is_uppercase).next().unwrap_or_default().to_owned();
    for import in outline.imports.iter().filter(|it| is_static(&place.text, it)) {
        if import.item.as_deref().map(family) == Some(family(name)) && !family(name).is_empty() {
            sources.entry((import.module.clone(), true)).or_default();
        }
    }
    let candidate = |((module, is_static), support): ((String, bool), Support)| {
        let is_neighbour = outline.imports.iter().any(|it| it.module == module);
        let cost = Support { all_importers: others.len(), is_neighbour, ..support }.cost();
        let path = format!("{module}.{name}");
        let line = format!("import {}{path};", if is_static { "static " } else { "" });
        let (offset, text) = insertion(place, &line, &path, is_static)?;
        let edits = vec![place.insertion(offset, &text)];
        Some(
            Candidate::new(format!("add `{line}`"), edits, cost).meaning(Meaning::Definition(path)),
        )
    };
    sources.into_iter().filter_map(candidate).collect()
}

/// The JDK's names that a misspelt one may stand for.
pub fn standard_names(is_member: bool) -> Vec<&'static str> {
    match is_member {
        true => STANDARD_METHODS.split_whitespace().collect(),
        false => standard_classes().map(|(_, class)| class).collect(),
    }
}

/// Each with its package.
fn standard_classes() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = STANDARD.lines().filter_map(|line| line.split_once(": "));
    lines.flat_map(|(package, classes)| classes.split(' ').map(move |class| (package, class)))
}

fn importable_name<'a>(place: &'a Place) -> Option<&'a str> {
    // javac takes the unknown `Map` of `Map.Entry` for a package.
    let package = place.finding.diagnostic.message.strip_prefix("package ");
    if let Some(package) = package.and_then(|it| it.strip_suffix(" does not exist")) {
        return package.split('.').next().filter(|it| it.starts_with(char::is_uppercase));
    }
    let name = place.unknown_name()?;
    (!place.text[..name.range.start].ends_with(['.', ':'])).then_some(name.text)
}

fn is_static(text: &str, import: &Import) -> bool {
    text.get(import.range.clone()).is_some_and(|it| it.split_whitespace().nth(1) == Some("static"))
}

/// The offset and the text. Styles order their blocks of imports differently, but all sort each block.
fn insertion(place: &Place, line: &str, path: &str, wants_static: bool) -> Option<(usize, String)> {
    let imports = &place.outline().imports;
    let peers: Vec<_> =
        imports.iter().filter(|it| is_static(&place.text, it) == wants_static).collect();
    let after = |offset, gap| (line_end(place, offset), format!("{gap}{line}"));
    let before = |offset, gap| (offset, format!("{line}{gap}"));
    let path_of = |it: &&Import| format!("{}.{}", it.module, it.item.as_deref().unwrap_or("*"));
    let shared_parts = |it: &&Import| {
        it.module.split('.').zip(path.split('.')).take_while(|(left, right)| left == right).count()
    };
    let blocks = peers.chunk_by(|left, right| right.line <= left.last_line + 1);
    // With no kin in any block, it stays out of the JDK's.
    let fit = |block: &&[&Import]| {
        let is_alike = block[0].module.starts_with("java") == path.starts_with("java");
        (block.iter().map(shared_parts).max(), is_alike)
    };
    if let Some(block) = blocks.max_by_key(fit) {
        let paths: Vec<_> = block.iter().map(path_of).collect();
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        return Some(match position(&paths, path, &[str::to_owned, str::to_lowercase]) {
            0 => before(block[0].range.start, "\n"),
            index => after(block[index - 1].range.end, "\n"),
        });
    }
    let root = place.root()?;
    let package = root.children(&mut root.walk()).find(|it| it.kind() == "package_declaration");
    Some(match (imports.first().zip(imports.last()), package) {
        (Some((first, _)), _) if wants_static => before(first.range.start, "\n\n"),
        (Some((_, last)), _) => after(last.range.end, "\n\n"),
        (None, Some(package)) if line_end(place, package.end_byte()) < first_symbol(place)? => {
            after(package.end_byte(), "\n\n")
        }
        (None, _) => before(first_symbol(place)?, "\n\n"),
    })
}

fn first_symbol(place: &Place) -> Option<usize> {
    Some(place.outline().symbols.first()?.range.start)
}
