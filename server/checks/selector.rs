//! Chooses a project's checks: those of each language, and the project's own commands.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::check::{Role, SharedCheck, is_covered};
use super::toolchain::{Changes, Selection, Tool, Toolchain, is_folder};
use super::{cargo, declared, language_server, python, recipes};
use crate::context::syntax::Language;
use crate::project::programs::JAVASCRIPT;
use crate::project::{Project, has_extension, is_support, package_around};
use crate::run::Scope;
use crate::shadow::{Command, Shadow, View};
use crate::sort::Sort;

pub struct Selector {
    pub project: Arc<Project>,
    toolchains: Vec<Box<dyn Toolchain>>,
}

/// The checks of a change.
#[derive(Default)]
pub struct Chosen {
    pub checks: Vec<SharedCheck>,
    /// The keys of those that are there only for an example which depends on the change.
    pub for_examples: Vec<String>,
}

impl Selector {
    pub fn new(view: &View) -> Self {
        let (project, compiled_lines) =
            (Arc::new(Project::new(view)), recipes::CompiledLines::default());
        let toolchains: Vec<Box<dyn Toolchain>> = vec![
            Box::new(cargo::Cargo::default()),
            Box::new(python::Python { project: project.clone() }),
            Box::new(recipes::Recipes { compiled_lines: compiled_lines.clone() }),
            Box::new(language_server::Servers { compiled_lines }),
        ];
        Self { project, toolchains }
    }

    /// The fast checks that can find the problems in `scope`.
    pub fn for_scope(&mut self, shadow: &Shadow, scope: &Scope) -> Result<Selection> {
        let (view, mut all) = (&self.project.view, Selection::default());
        for toolchain in &mut self.toolchains {
            let selection = toolchain.for_scope(shadow, view, scope)?;
            all.checks.extend(selection.checks);
            all.further.extend(selection.further);
            all.notes.extend(selection.notes);
        }
        declared::add(&self.project, &self.samples(scope), &[], &mut all.checks);
        all.checks.retain(|check| check.about().role == Role::Fast);
        Ok(all)
    }

    /// Every check that a change to `files` could break, with the `fixed` ones, in running order.
    pub fn for_changes(
        &mut self,
        shadow: &Shadow,
        files: &[PathBuf],
        fixed: &[SharedCheck],
    ) -> Result<Chosen> {
        if files.is_empty() {
            let mut checks = fixed.to_vec();
            checks.stable_sort_by_key(|check| check.about().role);
            return Ok(Chosen { checks, ..Chosen::default() });
        }
        let mut dependents = self.project.packages().dependents(&self.project.view, files);
        dependents.stable_sort_by_key(|it| it.is_example);
        let required = dependents.iter().filter(|it| !it.is_example).count();
        let dependents: Vec<_> = dependents.into_iter().map(|it| it.manifest).collect();
        let checks =
            self.choose(shadow, &Changes { files, dependents: &dependents[..required], fixed })?;
        if required == dependents.len() {
            return Ok(Chosen { checks, ..Chosen::default() });
        }
        let all = self.choose(shadow, &Changes { files, dependents: &dependents, fixed })?;
        let keys =
            |checks: &[SharedCheck]| Vec::from_iter(checks.iter().map(|it| it.about().key()));
        let (required, mut for_examples) = (keys(&checks), keys(&all));
        for_examples.retain(|key| !required.contains(key));
        Ok(Chosen { checks: all, for_examples })
    }

    fn choose(&mut self, shadow: &Shadow, changes: &Changes) -> Result<Vec<SharedCheck>> {
        let (view, mut found) = (&self.project.view, Vec::new());
        for toolchain in &mut self.toolchains {
            found.extend(toolchain.for_changes(shadow, view, changes)?);
        }
        declared::add(&self.project, &changes.reach(), changes.fixed, &mut found);
        let mut checks = changes.fixed.to_vec();
        for check in found {
            if !is_covered(&*check, &checks) {
                checks.push(check);
            }
        }
        checks.extend(declared::unfound_tests(view, changes.files, &checks));
        checks.stable_sort_by_key(|check| check.about().role);
        Ok(checks)
    }

    /// Files that stand for `scope`: of a folder, one source of each language in each package.
    pub fn samples(&self, scope: &Scope) -> Vec<PathBuf> {
        let view = &self.project.view;
        let folder = match scope {
            Scope::Package(folder) => package_around(view, folder),
            _ if is_folder(scope) => scope.path().to_owned(),
            _ => return vec![scope.path().to_owned()],
        };
        let (mut packages, mut samples) = (BTreeMap::new(), BTreeMap::new());
        for file in view.files(&folder) {
            let language = Language::of(&file)
                .map(|it| it.name)
                .or(has_extension(&file, JAVASCRIPT).then_some(""));
            let (Some(language), Some(parent)) = (language, file.parent()) else { continue };
            let package: &PathBuf =
                packages.entry(parent.to_owned()).or_insert_with(|| package_around(view, parent));
            let inner =
                |path: &'_ Path| path.strip_prefix(&folder).unwrap_or(Path::new("")).to_owned();
            let is_aside = |path: PathBuf| {
                is_support(&path) || path.iter().any(|it| it == "test" || it == "tests")
            };
            if !is_aside(inner(package)) {
                let rank = (
                    is_aside(inner(parent)),
                    !inner(parent).iter().any(|it| it == "src"),
                    file.clone(),
                );
                let best = samples.entry((package.clone(), language)).or_insert(rank.clone());
                *best = rank.min(best.clone());
            }
        }
        samples.into_values().map(|(_, _, file)| file).collect()
    }

    pub fn formatter(&self, shadow: &Shadow, path: &Path) -> Option<Command> {
        self.toolchains.iter().find_map(|it| it.formatter(shadow, &self.project.view, path))
    }

    /// The programs that the checks would use, and how to get those that are missing.
    pub fn tools(&self, shadow: &Shadow) -> Vec<Tool> {
        self.toolchains.iter().flat_map(|it| it.tools(shadow, &self.project.view)).collect()
    }
}
