//! The paths that could supply a name in Rust: the compiler's, and those that the project knows.

use std::path::PathBuf;

use super::rust_layout::{self, is_local};
use super::support::Support;
use crate::checks::finding::Suggestion;
use crate::context::syntax::{Import, Visibility};
use crate::context::{declarations, imports_of};
use crate::fixes::candidate::{Candidate, Meaning};
use crate::fixes::place::Place;
use crate::sort::Sort;
use crate::text::is_word;

/// Added to the cost of an import inside a function, which serves where one outside would be unused.
const LOCAL_COST: u32 = 30;

pub fn candidates(place: &Place) -> Vec<Candidate> {
    let suggestions = place.finding.suggestions.iter();
    let mut paths: Vec<String> = suggestions.filter_map(|it| suggested_path(place, it)).collect();
    if let Some(name) = place.unknown_name().filter(|it| !it.is_member) {
        let imported = imports_of(place.view, place.path, name.text);
        let is_portable = |(file, it): &&(PathBuf, Import)| {
            let is_relative = it.module.starts_with("super") || it.module.starts_with("self");
            !it.module.is_empty() && (!is_relative || file.parent() == place.path.parent())
        };
        paths.extend(imported.iter().filter(is_portable).map(|(_, it)| written(it)));
        let declared = declarations(place.view, place.path, name.text).into_iter();
        let visible = declared.filter(|it| it.visibility != Visibility::Private);
        paths.extend(visible.filter_map(|it| Some(format!("{}::{}", it.module?, name.text))));
    }
    // A file that takes from `core` or `alloc` may have to build without `std`.
    for root in ["core", "alloc"].into_iter().filter(|root| count_from(place, root) > 0) {
        let moved =
            paths.iter().filter_map(|it| Some(format!("{root}::{}", it.strip_prefix("std::")?)));
        paths.extend(moved.collect::<Vec<_>>());
    }
    let mut seen = std::collections::HashSet::new();
    paths.retain(|path| seen.insert(path.clone()));
    let mut ranked: Vec<_> = paths.iter().map(|path| rank(place, path, &paths)).collect();
    ranked.stable_sort_by_key(|it| (it.cost, it.preference));
    let mut candidates = Vec::new();
    for Ranked { path, definition, cost, .. } in ranked {
        let placed = [(rust_layout::in_module(place, path), 0)].into_iter();
        for (edits, extra) in placed.chain([(rust_layout::in_function(place, path), LOCAL_COST)]) {
            let candidate = |it| Candidate::new(format!("import `{path}`"), it, cost + extra);
            let meaning = Meaning::Definition(definition.clone());
            candidates.extend(edits.map(|it| candidate(it).meaning(meaning)));
        }
    }
    candidates
}

/// The path, if all that a suggestion does is to add a `use`.
pub fn suggested_path(place: &Place, suggestion: &Suggestion) -> Option<String> {
    let [(file, edit)] = suggestion.edits.as_slice() else { return None };
    let path = edit.new_text.trim().strip_prefix("use ")?.strip_suffix(';')?;
    let is_plain = path.chars().all(|it| is_word(it) || ":#".contains(it));
    (file == place.path && edit.byte_range.is_empty() && is_plain).then(|| path.to_owned())
}

struct Ranked<'a> {
    path: &'a str,
    definition: String,
    cost: u32,
    /// Among the paths to one definition.
    preference: ((bool, bool), bool, usize),
}

fn rank<'a>(place: &Place, path: &'a str, all: &[String]) -> Ranked<'a> {
    let (module, _) = path.rsplit_once("::").unwrap_or_default();
    let name = path.rsplit([':', ' ']).next().unwrap_or(path);
    let declared = declarations(place.view, place.path, name);
    let declared: Vec<_> = declared.into_iter().filter_map(|it| it.module).collect();
    let imported = imports_of(place.view, place.path, name);
    let definition_of = |path: &str| match (is_local(path), declared.as_slice()) {
        (true, [only]) => format!("{only}::{name}"),
        (true, _) => passed_on(path, &imported).unwrap_or_else(|| path.to_owned()),
        _ => shortest_form(path, all),
    };
    let definition = definition_of(path);
    let imported: Vec<_> = imported.iter().map(|(_, it)| written(it)).collect();
    let own_imports = &place.outline().imports;
    let is_neighbour = own_imports.iter().any(|it| it.module == module && !it.is_glob);
    let support = Support {
        importers: imported.iter().filter(|it| definition_of(it) == definition).count(),
        all_importers: imported.len(),
        is_neighbour: is_neighbour && (module.contains("::") || is_local(path)),
        is_projects_own: is_local(path) && !declared.is_empty(),
    };
    // Through the project, a name that it does not define is only another module's import.
    let is_borrowed = is_local(path) && declared.is_empty() && support.importers == 0;
    let root = path.split("::").next().unwrap_or_default();
    let root_rank = (count_from(place, root) == 0, root == "std");
    let is_usual = imported.iter().any(|it| it == path);
    let cost = support.cost() + u32::from(is_borrowed);
    Ranked {
        path,
        definition,
        cost,
        preference: (root_rank, !is_usual, path.matches("::").count()),
    }
}

/// The path that `path` stands for, where its module only imports the name.
fn passed_on(path: &str, imported: &[(PathBuf, Import)]) -> Option<String> {
    let (module, _) = path.rsplit_once("::")?;
    let is_its_file = |file: &PathBuf| match module.rsplit("::").next().unwrap_or_default() {
        "crate" => file.ends_with("lib.rs") || file.ends_with("main.rs"),
        last => file.ends_with(format!("{last}.rs")) || file.ends_with(format!("{last}/mod.rs")),
    };
    let target =
        written(&imported.iter().find(|(file, it)| it.parent.is_none() && is_its_file(file))?.1);
    Some(target.strip_prefix("self::").map_or(target.clone(), |rest| format!("{module}::{rest}")))
}

fn count_from(place: &Place, root: &str) -> usize {
    place.outline().imports.iter().filter(|it| it.module.split("::").next() == Some(root)).count()
}

fn written(import: &Import) -> String {
    let path = format!("{}::{}", import.module, import.item.as_deref().unwrap_or_default());
    import.alias.as_ref().map_or(path.clone(), |alias| format!("{path} as {alias}"))
}

/// `std` exports what `core` and `alloc` define, and a module what the modules inside it do.
fn shortest_form(path: &str, all: &[String]) -> String {
    let in_std = |path: &str| match path.split_once("::") {
        Some(("core" | "alloc", rest)) => format!("std::{rest}"),
        _ => path.to_owned(),
    };
    let path = in_std(path);
    let exports_it = |other: &String| {
        other.rsplit_once("::").is_some_and(|(module, name)| {
            path.starts_with(&format!("{module}::")) && path.ends_with(&format!("::{name}"))
        })
    };
    let forms = all.iter().map(|it| in_std(it)).filter(|it| !is_local(it) && exports_it(it));
    forms.min_by_key(String::len).unwrap_or(path.clone())
}
