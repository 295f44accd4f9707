//! The definitions of a name that a model or a user asks for.

use super::selection::Selection;
use crate::context::index::{Def, Index, is_test_path};
use crate::context::resolve::{Found, Resolver, unique};
use crate::context::snippet::Snippet;
use crate::context::syntax::Kind;
use crate::sort::Sort;

const MAX_FILES: usize = 200;
const MAX_DEFINITIONS: usize = 30;

pub fn definitions(index: &Index, name: &str, budget_tokens: usize) -> Vec<Snippet> {
    let (resolver, selection) = (&Resolver::new(index), &mut Selection::new(index, budget_tokens));
    let mut defs = named(resolver, name);
    defs.truncate(MAX_DEFINITIONS);
    let reason = |def: &Def| format!("defines {}", def.qualified_name());
    defs.iter().for_each(|def| _ = selection.add_signature(def, &reason(def)));
    for (done, def) in defs.iter().enumerate() {
        let limit_tokens = selection.left_tokens() / (defs.len() - done).min(3);
        add_in_full(resolver, selection, limit_tokens, def, &reason(def));
    }
    selection.snippets()
}

/// `name` may be qualified by types and modules, with `.` or `::`.
pub fn named(resolver: &Resolver, name: &str) -> Vec<Def> {
    let index = resolver.index;
    let parts = name.trim().trim_end_matches(['(', ')', '!']).split(['.', ':', '#', '/']);
    let parts: Vec<_> =
        parts.filter(|it| !matches!(*it, "" | "crate" | "self" | "super")).collect();
    let Some((last, qualifiers)) = parts.split_last() else { return Vec::new() };

    let mut entries = index.defining(last);
    entries.stable_sort_by_key(|entry| is_test_path(&entry.path));
    let mut defs: Vec<_> = entries
        .iter()
        .take(MAX_FILES)
        .flat_map(|it| index.definitions_in(&it.path, last))
        .collect();
    defs.retain(|def| def.kind != Kind::Impl);
    defs.stable_sort_by_key(|def| matches!(def.kind, Kind::Field | Kind::Variable | Kind::Module));
    let is_qualified_so = |def: &&Def| {
        let place =
            format!("{}/{}", def.file.path.display(), def.qualified_name()).replace('-', "_");
        let mut words = place.split(['/', '\\', '.']);
        qualifiers.iter().all(|qualifier| words.any(|word| word == *qualifier))
    };
    let exact: Vec<_> = defs.iter().filter(is_qualified_so).cloned().collect();
    if !exact.is_empty() {
        return exact;
    }
    let reached = if qualifiers.is_empty() {
        imported(resolver, last).defs
    } else {
        reached(resolver, &parts)
    };
    if reached.is_empty() { defs } else { reached }
}

/// What the project's files mean by a name that they import, perhaps from a dependency.
fn imported(resolver: &Resolver, name: &str) -> Found {
    let files =
        resolver.index.using(name).into_iter().filter_map(|it| resolver.index.file(&it.path));
    let mut found = files.take(20).map(|file| resolver.as_seen_by(&file, name));
    found.find(|found| !found.is_empty()).unwrap_or_default()
}

/// Follows a path from its first name, which reaches inherited members, re-exports and dependencies.
fn reached(resolver: &Resolver, parts: &[&str]) -> Vec<Def> {
    let index = resolver.index;
    let defs = index
        .defining(parts[0])
        .into_iter()
        .take(10)
        .flat_map(|it| index.definitions_in(&it.path, parts[0]));
    let mut starts = vec![resolver.found(defs.filter(|def| def.kind != Kind::Impl).collect())];
    starts.push(imported(resolver, parts[0]));
    let mut languages = Vec::new();
    for file in index.entries().filter(|it| !it.documents.is_empty()).map(|entry| &entry.path) {
        if !languages.contains(&file.extension()) {
            languages.push(file.extension());
            starts.extend(index.file(file).map(|file| resolver.as_seen_by(&file, parts[0])));
        }
    }
    let follow = |start| {
        parts[1..]
            .iter()
            .fold(start, |found: Found, name| resolver.members(&found.values, name))
            .defs
    };
    unique(starts.into_iter().flat_map(follow))
}

/// The whole of a symbol where it fits, else its start. A type comes with its members' signatures.
pub fn add_in_full(
    resolver: &Resolver,
    selection: &mut Selection,
    limit_tokens: usize,
    def: &Def,
    reason: &str,
) {
    let floor = selection.left_tokens().saturating_sub(limit_tokens);
    let room = |selection: &Selection| selection.left_tokens().saturating_sub(floor);
    if !selection.add_whole(limit_tokens, def, reason) {
        selection.add_within(limit_tokens / 2, &def.file.path, def.first_line..=def.line, reason);
        if def.kind.is_type() {
            selection.add_members(room(selection), def, reason);
        } else {
            selection.grow(
                room(selection),
                &def.file.path,
                def.line,
                def.line..=def.last_line,
                reason,
            );
        }
    }
    if def.kind.is_type() {
        for block in resolver.implementations(def) {
            if room(selection) > 0
                && selection.add_signature(&block, reason)
                && block.bases.is_empty()
            {
                selection.add_members(room(selection), &block, reason);
            }
        }
    }
}
