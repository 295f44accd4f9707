//! Chooses the checks of a Python project, from what it configures and what is installed.

mod invocation;
mod mypy;
mod pyright;
mod pytest;
mod ruff;
mod select;
mod syntax;
#[cfg(test)]
mod tests;
mod unittest;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use self::invocation::Invocation;
use super::check::SharedCheck;
use super::toolchain::{Changes, Further, Selection, Tool, Toolchain, When, is_folder, raised_by};
use crate::project::python::{
    EXTENSIONS, Environment, NOTEBOOKS, PROJECT_FILES, Program, importers,
};
use crate::project::{
    Project, command, exists, files_under, has_extension, is_support, nearest_with, package_around,
    skim,
};
use crate::run::Scope;
use crate::shadow::{Command, Shadow, View};

pub use select::one_test;
pub use unittest::is_test_file;

pub struct Python {
    pub project: Arc<Project>,
}

impl Toolchain for Python {
    fn for_scope(&mut self, _shadow: &Shadow, view: &View, scope: &Scope) -> Result<Selection> {
        let mut invocation = Invocation::new(&self.project, scope.path(), Vec::new());
        let path = match scope {
            Scope::Package(_) => invocation.environment.folder.clone(),
            _ => scope.path().to_owned(),
        };
        // A few scripts in a package of another language are not that package.
        let package = package_around(view, scope.path());
        let is_foreign = matches!(scope, Scope::Package(_))
            && nearest_with(view, &package, PROJECT_FILES).as_ref() != Some(&package)
            && nearest_with(view, &package, &["Cargo.toml", "go.mod"]).is_some();
        let holds = |extensions| match is_folder(scope) {
            true => !is_foreign && !files_under(view, &path, extensions).is_empty(),
            false => has_extension(&path, extensions),
        };
        let mut selection = Selection::default();
        invocation.inputs.push(path.clone());
        if holds(EXTENSIONS) || (!is_folder(scope) && is_python(view, &path)) {
            selection.checks = select::for_scope(&invocation, scope);
        } else if holds(NOTEBOOKS) {
            selection.checks.extend(select::lint(&invocation, &[]));
        } else {
            return Ok(selection);
        }
        // An editor may have switched on a rule that the project leaves off.
        let rule = raised_by(scope, &["ruff"]).and_then(|it| it.code.as_deref());
        if let Some(rule) = rule.filter(|rule| rule.chars().all(|it| it.is_ascii_alphanumeric())) {
            let check = ruff::check(&invocation, &["--extend-select", rule]);
            selection.further.push(Further { check, tests: None, when: When::NothingFound });
        }
        Ok(selection)
    }

    fn for_changes(
        &mut self,
        _shadow: &Shadow,
        view: &View,
        changes: &Changes,
    ) -> Result<Vec<SharedCheck>> {
        let mut projects: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
        let dependents = changes.dependents.iter().filter(|it| {
            PROJECT_FILES.iter().chain(&["requirements.txt"]).any(|name| it.ends_with(name))
        });
        for path in changes.files.iter().chain(dependents) {
            projects.entry(Environment::find(view, path).folder).or_default().push(path.clone());
        }
        let sources =
            Vec::from_iter(changes.files.iter().filter(|it| is_python(view, it)).cloned());
        let mut checks = Vec::new();
        for (folder, files) in projects {
            let with = |inputs| Invocation::new(&self.project, &folder, inputs);
            let notebooks =
                files.iter().filter(|it| has_extension(it, NOTEBOOKS)).cloned().collect();
            checks.extend(select::lint(&with(notebooks), &["--force-exclude"]));
            let inputs = Vec::from_iter(files.iter().filter(|it| sources.contains(it)).cloned());
            let all = files_under(view, &folder, EXTENSIONS);
            let is_project = nearest_with(view, &folder, PROJECT_FILES).is_some();
            let is_rust = nearest_with(view, &folder, &["Cargo.toml"]).is_some();
            if inputs.is_empty() && (all.is_empty() || (is_rust && !is_project)) {
                continue;
            }
            if !inputs.is_empty() {
                checks.extend(select::for_changes(&with(inputs.clone()), changes.fixed));
            }
            // A dependent may import the change under the name of any package around it.
            let is_dependent = files.iter().any(|it| changes.dependents.contains(it));
            let packages = sources
                .iter()
                .flat_map(|it| it.ancestors().skip(1))
                .map(|it| it.join("__init__.py"));
            let imported = match is_dependent {
                true => packages.filter(|it| exists(view, it)).chain(sources.clone()).collect(),
                false => inputs.clone(),
            };
            checks.extend(select::type_checks(&with(
                [inputs, importers(view, &all, &imported)].concat(),
            )));
            let inner = (!is_project).then(|| projects_with_tests(view, &all)).flatten();
            for folder in inner.unwrap_or_else(|| BTreeSet::from([folder.clone()])) {
                let own = all.iter().filter(|it| it.starts_with(&folder));
                let files = Vec::from_iter(own.chain(changes.files).cloned());
                let invocation = Invocation::new(&self.project, &folder, vec![folder.clone()]);
                checks.extend(select::tests(&invocation, &files, changes.fixed));
            }
        }
        Ok(checks)
    }

    fn formatter(&self, shadow: &Shadow, view: &View, path: &Path) -> Option<Command> {
        has_extension(path, EXTENSIONS).then_some(())?;
        let invocation = Invocation::new(&self.project, path, Vec::new());
        let black = invocation.program("black");
        let (program, options) = match black.is_projects() {
            true => (black, ["--quiet", "-"]),
            false => (invocation.program("ruff"), ["format", "--no-cache"]),
        };
        let mut command = command(shadow, &invocation.environment.folder, [program.path?]);
        command.argv.extend(options.into_iter().chain(["--stdin-filename"]).map(Into::into));
        command.argv.push(view.root().join(path).into());
        Some(command)
    }

    fn tools(&self, _shadow: &Shadow, view: &View) -> Vec<Tool> {
        if files_under(view, Path::new(""), EXTENSIONS).is_empty() {
            return Vec::new();
        }
        let invocation = Invocation::new(&self.project, Path::new(""), Vec::new());
        let tool = |(program, purpose): (Program, _)| Tool {
            is_needed: program.is_required(),
            remedy: program.remedy,
            name: program.name.to_owned(),
            purpose,
            path: program.path,
        };
        let programs = [
            (invocation.interpreter(), "checks Python's syntax"),
            (invocation.program("ruff"), "lints and formats Python"),
            (invocation.program("mypy"), "checks Python's types"),
            (invocation.program("pyright"), "checks Python's types"),
            (invocation.program("pytest"), "tests Python"),
        ];
        programs.map(tool).into()
    }
}

fn is_python(view: &View, path: &Path) -> bool {
    let is_script = || {
        let text = skim(view, path);
        text.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains("python"))
    };
    has_extension(path, EXTENSIONS) || (path.extension().is_none() && is_script())
}

/// The projects that hold the tests among `files`, if there are any and none lies outside a project.
/// Run from a folder above them, their tests would lack their own settings.
fn projects_with_tests(view: &View, files: &[PathBuf]) -> Option<BTreeSet<PathBuf>> {
    let tests = files.iter().filter(|it| pytest::is_test_file(it) && !is_support(it));
    let projects: Option<BTreeSet<_>> =
        tests.map(|it| nearest_with(view, it, PROJECT_FILES)).collect();
    projects.filter(|it| !it.is_empty())
}
