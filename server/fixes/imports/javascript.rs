//! The modules that could supply a name in JavaScript or TypeScript. It needs no language server.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::javascript_layout::{self, Binding, Module, Source};
use super::javascript_packages;
use super::support::Support;
use crate::context::syntax::{Import, Kind, Visibility};
use crate::context::{Declaration, declarations, imports_of};
use crate::fixes::candidate::{Candidate, Meaning};
use crate::fixes::place::Place;
use crate::project::{from_root, skim};
use crate::text::occurrences;

pub fn candidates(place: &Place, name: &str) -> Vec<Candidate> {
    let mut sources: BTreeMap<Source, Support> = BTreeMap::new();
    let mut declared = declarations(place.view, place.path, name);
    declared.retain(|it| it.is_top_level && it.path != place.path && is_exported(place, it, name));
    let is_type = !declared.is_empty()
        && declared.iter().all(|it| matches!(it.kind, Kind::Interface | Kind::Type));
    for it in &declared {
        let binding =
            if it.is_default_export { Binding::Default } else { Binding::Named(name.to_owned()) };
        let module = Module::File(javascript_layout::without_ending(&it.path));
        sources.entry(Source { module, binding }).or_default().is_projects_own = true;
    }
    let mut others = imports_of(place.view, place.path, name);
    others.retain(|(path, it)| {
        !it.module.is_empty() && !statement(place, path, it).starts_with("export")
    });
    for (path, import) in &others {
        sources.entry(source_of(place, path, import)).or_default().importers += 1;
    }
    for source in javascript_packages::exporting(place, name) {
        sources.entry(source).or_default();
    }
    let is_imported_as_type =
        |(path, it): &(PathBuf, Import)| statement(place, path, it).starts_with("import type");
    let is_type = is_type || !others.is_empty() && others.iter().all(is_imported_as_type);

    let mut candidates = Vec::new();
    for (source, support) in sources {
        let own_imports = place.outline().imports.iter();
        let is_neighbour = own_imports
            .into_iter()
            .any(|it| source_of(place, place.path, it).module == source.module);
        let cost = Support { all_importers: others.len(), is_neighbour, ..support }.cost();
        // With one definition in the project, a barrel file or a path alias is only another way to it.
        let definition = match &source.module {
            Module::Package(package)
                if declared.len() != 1 || javascript_packages::is_known(place, package) =>
            {
                package.clone()
            }
            _ if declared.len() == 1 => name.to_owned(),
            module => format!("{module:?}"),
        };
        for (specifier, edits) in javascript_layout::ways(place, &source, name, is_type) {
            let candidate =
                Candidate::new(format!("import `{name}` from `{specifier}`"), edits, cost);
            candidates.push(candidate.meaning(Meaning::Definition(definition.clone())));
        }
    }
    candidates
}

/// In plain JavaScript no check sees whether an import resolves, so this must be sure.
fn is_exported(place: &Place, declaration: &Declaration, name: &str) -> bool {
    let text = skim(place.view, &declaration.path);
    let is_listed = |opening: &str| {
        let lists = text.split(opening).skip(1).filter_map(|it| it.split('}').next());
        lists.into_iter().any(|it| !occurrences(it, name).is_empty())
    };
    declaration.visibility == Visibility::Public
        || ["export {", "export type {", "module.exports = {"].into_iter().any(is_listed)
        || text.contains(&format!("exports.{name} ="))
}

fn statement(place: &Place, path: &Path, import: &Import) -> String {
    place
        .view
        .show(path)
        .ok()
        .flatten()
        .and_then(|it| Some(it.get(import.range.clone())?.to_owned()))
        .unwrap_or_default()
}

fn source_of(place: &Place, file: &Path, import: &Import) -> Source {
    let module = match import.module.starts_with('.') {
        true => {
            let path = from_root(place.view, file.parent().unwrap_or(file), &import.module);
            Module::File(javascript_layout::without_ending(&path))
        }
        false => Module::Package(import.module.clone()),
    };
    let binding = match import.item.as_deref() {
        Some("default") => Binding::Default,
        Some(item) => Binding::Named(item.to_owned()),
        None => Binding::Whole,
    };
    Source { module, binding }
}
