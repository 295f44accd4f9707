//! Who uses a symbol, and which tests do.

use super::selection::Selection;
use crate::context::index::{Def, distance, is_test_path, name_key};
use crate::context::resolve::Resolver;
use crate::context::syntax::Kind;
use crate::sort::Sort;

/// Of sources, and again of tests.
const MAX_FILES: usize = 6;
const MAX_USES_PER_FILE: usize = 16;
const MAX_CALLERS: usize = 3;
const MAX_TESTS: usize = 2;

struct Caller {
    def: Def,
    line: usize,
    is_certain: bool,
}

pub fn add(resolver: &Resolver, selection: &mut Selection, target: &Def) {
    let mut callers = find(resolver, target);
    callers.stable_sort_by_key(|caller| !caller.is_certain);
    let (tests, callers): (Vec<_>, Vec<_>) =
        callers.into_iter().partition(|it| it.def.is_in_tests());
    for (callers, most, verb) in [(callers, MAX_CALLERS, "calls"), (tests, MAX_TESTS, "tests")] {
        for Caller { def, line, is_certain } in callers.into_iter().take(most) {
            let reason =
                format!("{}{verb} {}", if is_certain { "" } else { "maybe " }, target.name);
            let limit_tokens = selection.left_tokens() / if verb == "tests" { 2 } else { 6 };
            let lines = line.saturating_sub(1).max(def.line)..=(line + 2).min(def.last_line);
            if !selection.add_whole(limit_tokens.min(400), &def, &reason)
                && selection.add(&def.file.path, lines, &reason)
            {
                selection.add_signature(&def, &reason);
            }
        }
    }
}

fn find(resolver: &Resolver, target: &Def) -> Vec<Caller> {
    let class = target.parent().filter(|parent| parent.kind.is_type());
    let target = class.as_ref().filter(|_| target.is_constructor()).unwrap_or(target);
    let class_key = class.as_ref().map(|class| name_key(&class.name));
    let is_rare = resolver.index.defining(&target.name).len() == 1;

    let mut entries = resolver.index.using(&target.name);
    entries.retain(|entry| target.file.can_use(&entry.path) && entry.path != target.file.path);
    entries.stable_sort_by_key(|entry| {
        (!class_key.is_some_and(|key| entry.uses(key)), distance(&target.file.path, &entry.path))
    });
    let paths = |wants_tests| {
        let paths = entries.iter().map(|entry| &entry.path);
        paths.filter(move |path| is_test_path(path) == wants_tests).take(MAX_FILES)
    };

    let mut callers: Vec<Caller> = Vec::new();
    for path in [&target.file.path].into_iter().chain(paths(false)).chain(paths(true)) {
        let certain = callers.iter().filter(|it| it.is_certain && !it.def.is_in_tests());
        if certain.count() >= MAX_CALLERS && !is_test_path(path) {
            continue;
        }
        let Some(file) = resolver.index.file(path) else { continue };
        let is_named = |name: &str| {
            name == target.name
                || file.outline.imports.iter().any(|it| {
                    it.alias.as_deref() == Some(name) && it.item.as_ref() == Some(&target.name)
                })
        };
        let uses = file.outline.uses.iter().filter(|it| is_named(file.outline.name(it.name)));
        for used in uses.take(MAX_USES_PER_FILE) {
            let line = used.line as usize;
            let def = file.outline.enclosing_line(line).map(|index| file.def(index));
            let Some(def) = def.filter(|def| def != target && def.kind != Kind::Impl) else {
                continue;
            };
            let targets = resolver.targets(&file, used);
            let is_certain = targets.contains(target);
            let may_be = targets.is_empty() && is_rare && used.is_call;
            if (is_certain || may_be) && callers.iter().all(|known| known.def != def) {
                callers.push(Caller { def, line, is_certain });
            }
        }
    }
    callers
}
