//! Where a definition is used, as far as the index can follow names.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::index::{Def, Index};
use super::resolve::Resolver;
use crate::run::Reporter;
use crate::shadow::View;
use crate::sort::Sort;
use crate::text::{self, Lines};

const MAX_FILES: usize = 500;

/// The places of the name that is defined on this line: the definition, and each import and use
/// that leads to it. Where nothing else has the name, a use that cannot be followed counts too.
pub fn references(
    view: &View,
    reporter: &Reporter,
    path: &Path,
    line: usize,
    name: &str,
) -> Vec<(PathBuf, Range<usize>)> {
    // A cancelled run ends at its next step.
    let Ok(index) = Index::complete(view, reporter) else { return Vec::new() };
    let resolver = Resolver::new(&index);
    let Some(target) = index.definitions_in(path, name).into_iter().find(|it| it.line == line)
    else {
        return Vec::new();
    };
    let namesakes =
        index.defining(name).into_iter().flat_map(|it| index.definitions_in(&it.path, name));
    let is_member = target.parent().is_some_and(|it| it.kind.is_type()) || target.owner.is_some();
    let is_unique = !is_member && namesakes.filter(|it| it.kind == target.kind).count() == 1;
    let leads_there = |defs: &[Def]| defs.contains(&target);
    let mut paths = Vec::from_iter(index.using(name).into_iter().map(|it| it.path.clone()));
    paths.retain(|it| it != path && target.file.can_use(it));
    let mut found = Vec::new();
    for file in
        [path.to_owned()].iter().chain(&paths).take(MAX_FILES).filter_map(|it| index.file(it))
    {
        let Ok(code) = index.text(&file.path) else { continue };
        let places = text::occurrences(&code, name);
        let first_in = |range: Range<usize>| places.iter().find(|it| range.contains(&it.start));
        let mut own = Vec::from_iter(
            (file.path == path)
                .then(|| first_in(Lines::new(&code).byte_range(line, line)))
                .flatten(),
        );
        for import in file.outline.imports.iter().filter(|it| it.item.as_deref() == Some(name)) {
            // A module in the statement may have the same name.
            let last = places.iter().rfind(|it| import.range.contains(&it.start));
            let is_from_clause = code[import.range.clone()].contains(" from ");
            let place = if is_from_clause { first_in(import.range.clone()) } else { last };
            own.extend(place.filter(|_| leads_there(&resolver.imported(&file, import).defs)));
        }
        for used in file.outline.uses.iter().filter(|it| file.outline.name(it.name) == name) {
            let (targets, offset) = (resolver.targets(&file, used), used.offset as usize);
            let is_lost = is_unique && resolver.resolve(&file, used.expr).is_empty();
            own.extend(first_in(offset..offset + 1).filter(|_| leads_there(&targets) || is_lost));
        }
        own.stable_sort_by_key(|it| it.start);
        own.dedup();
        found.extend(own.into_iter().map(|it| (file.path.clone(), it.clone())));
    }
    found
}
