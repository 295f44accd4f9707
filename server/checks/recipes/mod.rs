//! Chooses the checks of every language that has a `queries/<language>/checks.toml`.

mod check;
mod compilation;
mod eslint;
mod invocation;
mod lines;
mod preprocessor;
mod recipe;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use self::check::RecipeCheck;
use self::compilation::Sources;
use self::invocation::Invocation;
pub use self::preprocessor::CompiledLines;
use self::recipe::{Kind, Recipe};
use super::check::SharedCheck;
use super::toolchain::{Changes, Selection, Tool, Toolchain, is_folder};
use crate::context::syntax::Language;
use crate::project::{files_under, has_extension, package_around, programs};
use crate::run::Scope;
use crate::shadow::{Command, Shadow, View};

pub struct Recipes {
    pub compiled_lines: CompiledLines,
}

impl Toolchain for Recipes {
    fn for_scope(&mut self, _shadow: &Shadow, view: &View, scope: &Scope) -> Result<Selection> {
        let (path, is_package) = match scope {
            Scope::Package(folder) => (package_around(view, folder), true),
            _ => (scope.path().to_owned(), false),
        };
        let files = if is_folder(scope) { sources_under(view, &path) } else { vec![path.clone()] };
        let mut invocations = invocations(view, &files, Recipe::takes);
        invocations.retain(|it| {
            it.recipe.role == Kind::Fast && !(is_package && it.is_foreign(view, &path))
        });
        let checks = self.checks(view, invocations, is_folder(scope));
        Ok(Selection { checks, ..Selection::default() })
    }

    fn for_changes(
        &mut self,
        _shadow: &Shadow,
        view: &View,
        changes: &Changes,
    ) -> Result<Vec<SharedCheck>> {
        // Data and settings can break a check of the whole project too.
        let may_break = |recipe: &Recipe, path: &Path| {
            recipe.takes(path) || (!recipe.is_given_files() && Language::of(path).is_none())
        };
        let mut invocations = invocations(view, &changes.reach(), may_break);
        invocations.retain(|invocation| {
            let has_source = |files: &[PathBuf]| files.iter().any(|it| invocation.recipe.takes(it));
            let is_project = || {
                !invocation.is_foreign(view, &invocation.folder)
                    && has_source(&sources_under(view, &invocation.folder))
            };
            invocation.recipe.role != Kind::Format
                && (has_source(&invocation.files) || is_project())
        });
        Ok(self.checks(view, invocations, false))
    }

    fn formatter(&self, shadow: &Shadow, view: &View, path: &Path) -> Option<Command> {
        let is_formatter = |it: &Recipe, path: &Path| it.role == Kind::Format && it.takes(path);
        let invocation = invocations(view, &[path.to_owned()], is_formatter).pop()?;
        invocation.command(shadow, view, &invocation.recipe.command, &invocation.files)
    }

    fn tools(&self, _shadow: &Shadow, view: &View) -> Vec<Tool> {
        let mut tools: Vec<Tool> = Vec::new();
        let invocations = invocations(view, &sources_under(view, Path::new("")), Recipe::takes);
        for invocation in invocations.iter().filter(|it| !it.is_foreign(view, Path::new(""))) {
            let Invocation { recipe, .. } = invocation;
            let is_idle = recipe.compiler.as_ref().is_some_and(|compiler| {
                invocation.files.iter().all(|it| recipe::has_any(it, &compiler.headers))
            });
            if !is_idle && tools.iter().all(|it| it.name != recipe.program()) {
                tools.push(Tool {
                    name: recipe.program().to_owned(),
                    purpose: &recipe.purpose,
                    path: invocation.locate(view, recipe.program()),
                    is_needed: recipe.role != Kind::Format,
                    remedy: invocation.remedy(view),
                });
            }
        }
        tools
    }
}

impl Recipes {
    /// `is_from_folder`: the files were found in a folder, and nobody named them.
    fn checks(
        &self,
        view: &View,
        invocations: Vec<Invocation>,
        is_from_folder: bool,
    ) -> Vec<SharedCheck> {
        let sources = std::cell::LazyCell::new(|| Sources::find(view));
        let check = |mut invocation: Invocation| {
            let mut units = Vec::new();
            if invocation.recipe.compiler.is_some() {
                units = sources.units(view, invocation.recipe, &invocation.files, is_from_folder);
                invocation.files = units.iter().map(|unit| unit.file.clone()).collect();
                invocation.files.first()?;
            }
            Some(Arc::new(RecipeCheck::new(invocation, units, self.compiled_lines.clone()))
                as SharedCheck)
        };
        invocations.into_iter().filter_map(check).collect()
    }
}

/// The C and C++ files among `files`, and all that include them.
pub fn with_includers(view: &View, files: &[PathBuf]) -> BTreeSet<PathBuf> {
    let mut found = Sources::find(view).with_includers(files);
    found.retain(|it| has_extension(it, programs::C));
    found
}

fn sources_under(view: &View, folder: &Path) -> Vec<PathBuf> {
    let extensions = Recipe::all().iter().flat_map(|it| &it.extensions).map(String::as_str);
    files_under(view, folder, &extensions.collect::<Vec<_>>())
}

/// Gives each file the recipes that apply to it: one of each name.
fn invocations(
    view: &View,
    files: &[PathBuf],
    applies: impl Fn(&Recipe, &Path) -> bool,
) -> Vec<Invocation> {
    let mut markers: HashMap<(usize, &Path), Option<PathBuf>> = HashMap::new();
    let mut tops: HashMap<(usize, PathBuf), PathBuf> = HashMap::new();
    let mut invocations: BTreeMap<(usize, PathBuf), Invocation> = BTreeMap::new();
    for file in files {
        let mut chosen: BTreeMap<&str, (usize, Option<PathBuf>)> = BTreeMap::new();
        for (index, recipe) in Recipe::all().iter().enumerate() {
            if !applies(recipe, file) {
                continue;
            }
            let marker = file.ancestors().skip(1).find_map(|folder| {
                markers
                    .entry((index, folder))
                    .or_insert_with(|| recipe.marker_in(view, folder))
                    .clone()
            });
            let depth = |marker: &Option<PathBuf>| marker.as_ref().map(|it| it.iter().count());
            let is_nearer =
                chosen.get(&*recipe.name).is_none_or(|it| depth(&marker) > depth(&it.1));
            if is_nearer && (marker.is_some() || recipe.markers.is_empty()) {
                chosen.insert(&recipe.name, (index, marker));
            }
        }
        for (index, marker) in chosen.into_values() {
            let recipe = &Recipe::all()[index];
            let marker = match (marker, &recipe.top) {
                (Some(marker), Some(top)) => {
                    let known = tops.entry((index, marker));
                    Some(known.or_insert_with_key(|key| top.above(view, &key.1)).clone())
                }
                (marker, _) => marker,
            };
            let folder =
                marker.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).to_owned();
            let key = (index, folder.clone());
            let invocation = invocations.entry(key).or_insert(Invocation {
                recipe,
                folder,
                marker,
                files: vec![],
            });
            invocation.files.push(file.clone());
        }
    }
    invocations.into_values().filter(|invocation| !invocation.recipe.command.is_empty()).collect()
}
