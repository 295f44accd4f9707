//! Chooses the checks of every language that has a `queries/<language>/checks.toml`.

mod check;
mod compilation;
mod eslint;
mod lines;
mod preprocessor;
mod recipe;
mod suites;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use self::check::RecipeCheck;
use self::compilation::Sources;
pub use self::preprocessor::CompiledLines;
use self::recipe::{Job, Recipe};
use super::{
    Choice, MANIFESTS, SharedCheck, Tool, Toolchain, files_under, is_folder, locate, package_around,
};
use crate::context::syntax::Language;
use crate::run::Scope;
use crate::shadow::{Command, Shadow, View};

pub struct Recipes {
    pub compiled_lines: CompiledLines,
}

/// A recipe, where it runs, and the files that brought it in.
#[derive(Clone)]
struct Site {
    recipe: &'static Recipe,
    folder: PathBuf,
    marker: Option<PathBuf>,
    files: Vec<PathBuf>,
}

impl Toolchain for Recipes {
    fn for_scope(&mut self, _shadow: &Shadow, view: &View, scope: &Scope) -> Result<Choice> {
        let (path, is_package) = match scope {
            Scope::Package(folder) => (package_around(view, folder), true),
            _ => (scope.path().to_owned(), false),
        };
        let files = if is_folder(scope) { sources_under(view, &path) } else { vec![path.clone()] };
        let mut sites = sites(view, &files, Recipe::takes);
        sites.retain(|it| {
            it.recipe.role == Job::Fast && !(is_package && it.is_foreign(view, &path))
        });
        let checks = self.checks(view, sites, is_folder(scope));
        Ok(Choice { checks, ..Choice::default() })
    }

    fn for_changes(
        &mut self,
        _shadow: &Shadow,
        view: &View,
        changed: &[PathBuf],
        _fixed: &[SharedCheck],
    ) -> Result<Vec<SharedCheck>> {
        // Data and settings can break a check of the whole project too.
        let may_break = |recipe: &Recipe, path: &Path| {
            recipe.takes(path) || (!recipe.is_given_files() && Language::of(path).is_none())
        };
        let mut sites = sites(view, changed, may_break);
        sites.retain(|site| {
            let has_source = |files: &[PathBuf]| files.iter().any(|it| site.recipe.takes(it));
            let is_project = || {
                !site.is_foreign(view, &site.folder)
                    && has_source(&sources_under(view, &site.folder))
            };
            site.recipe.role != Job::Format && (has_source(&site.files) || is_project())
        });
        Ok(self.checks(view, sites, false))
    }

    fn formatter(&self, shadow: &Shadow, view: &View, path: &Path) -> Option<Command> {
        let is_formatter = |it: &Recipe, path: &Path| it.role == Job::Format && it.takes(path);
        let site = sites(view, &[path.to_owned()], is_formatter).pop()?;
        site.command(shadow, view, &site.recipe.command, &site.files)
    }

    fn tools(&self, _shadow: &Shadow, view: &View) -> Vec<Tool> {
        let mut tools: Vec<Tool> = Vec::new();
        let sites = sites(view, &sources_under(view, Path::new("")), Recipe::takes);
        for site in sites.iter().filter(|it| !it.is_foreign(view, Path::new(""))) {
            let Site { recipe, .. } = site;
            let is_idle = recipe.compiler.as_ref().is_some_and(|compiler| {
                site.files.iter().all(|it| recipe::has_any(it, &compiler.headers))
            });
            if !is_idle && tools.iter().all(|it| it.name != recipe.program()) {
                tools.push(Tool {
                    name: recipe.program().to_owned(),
                    purpose: &recipe.purpose,
                    path: site.locate(view, recipe.program()),
                    is_needed: recipe.role != Job::Format,
                    remedy: recipe.remedy.clone(),
                });
            }
        }
        tools
    }
}

impl Recipes {
    /// `is_survey`: the files were found in a folder, and nobody named them.
    fn checks(&self, view: &View, sites: Vec<Site>, is_survey: bool) -> Vec<SharedCheck> {
        let sources = std::cell::LazyCell::new(|| Sources::find(view));
        let check = |mut site: Site| {
            let mut units = Vec::new();
            if site.recipe.compiler.is_some() {
                units = sources.units(view, site.recipe, &site.files, is_survey);
                site.files = units.iter().map(|unit| unit.file.clone()).collect();
                site.files.first()?;
            } else if site.recipe.uses("{includers}") {
                site.files = sources.with_includers(&site.files).into_iter().collect();
            }
            Some(Arc::new(RecipeCheck::new(site, units, self.compiled_lines.clone())) as SharedCheck)
        };
        sites.into_iter().filter_map(check).collect()
    }
}

impl Site {
    /// A few scripts in a package of another language are not that package.
    fn is_foreign(&self, view: &View, package: &Path) -> bool {
        let holds = |name: &str| view.root().join(package).join(name).is_file();
        MANIFESTS.iter().any(|it| holds(it)) && !self.recipe.manifests.iter().any(|it| holds(it))
    }

    fn locate(&self, view: &View, program: &str) -> Option<PathBuf> {
        let folders = self.folder.ancestors().map(|it| view.root().join(it));
        let own =
            folders.flat_map(|it| self.recipe.program_folders.iter().map(move |own| it.join(own)));
        locate(view, program, own)
    }

    /// `words` with their placeholders filled in. There is none if the program is missing.
    fn command(
        &self,
        shadow: &Shadow,
        view: &View,
        words: &[String],
        files: &[PathBuf],
    ) -> Option<Command> {
        let (program, words) = words.split_first()?;
        let mut command = super::command(shadow, &self.folder, [self.locate(view, program)?]);
        for word in words {
            let each = ["{files}", "{includers}"].into_iter().find(|it| word.contains(it));
            if let Some(name) = word.strip_prefix("{text:").and_then(|it| it.strip_suffix('}')) {
                command.argv.push(Language::named(&self.recipe.language)?.file(name)?.into());
            } else if let Some(placeholder) = each {
                let filled = files.iter().map(|it| word.replace(placeholder, &self.argument(it)));
                command.argv.extend(filled.map(Into::into));
            } else {
                command.argv.push(word.replace("{null}", crate::platform::NULL_DEVICE).into());
            }
        }
        command.env = self.variables();
        Some(command)
    }

    fn variables(&self) -> Vec<(std::ffi::OsString, std::ffi::OsString)> {
        self.recipe.env.iter().map(|(name, value)| (name.into(), value.into())).collect()
    }

    fn argument(&self, path: &Path) -> String {
        super::argument(&self.folder, path)
    }
}

fn sources_under(view: &View, folder: &Path) -> Vec<PathBuf> {
    let extensions = Recipe::all().iter().flat_map(|it| &it.extensions).map(String::as_str);
    files_under(view, folder, &extensions.collect::<Vec<_>>())
}

/// Gives each file the recipes that apply to it: one of each name.
fn sites(view: &View, files: &[PathBuf], applies: impl Fn(&Recipe, &Path) -> bool) -> Vec<Site> {
    let mut markers: HashMap<(usize, &Path), Option<PathBuf>> = HashMap::new();
    let mut sites: BTreeMap<(usize, PathBuf), Site> = BTreeMap::new();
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
            let folder =
                marker.as_deref().and_then(Path::parent).unwrap_or(Path::new("")).to_owned();
            let key = (index, folder.clone());
            let site = sites.entry(key).or_insert(Site { recipe, folder, marker, files: vec![] });
            site.files.push(file.clone());
        }
    }
    sites.into_values().filter(|site| !site.recipe.command.is_empty()).collect()
}
