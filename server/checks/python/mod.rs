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

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use self::invocation::Invocation;
use super::check::SharedCheck;
use super::toolchain::{Further, Selection, Tool, Toolchain, When, is_folder, raised_by};
use crate::project::python::{EXTENSIONS, Environment, PROJECT_FILES, Program, importers};
use crate::project::{command, files_under, has_extension, nearest_with, package_around, skim};
use crate::run::Scope;
use crate::shadow::{Command, Shadow, View};

pub struct Python;

impl Toolchain for Python {
    fn for_scope(&mut self, _shadow: &Shadow, view: &View, scope: &Scope) -> Result<Selection> {
        let environment = Environment::find(view, scope.path());
        let path = match scope {
            Scope::Package(_) => environment.folder.clone(),
            _ => scope.path().to_owned(),
        };
        // A few scripts in a package of another language are not that package.
        let package = package_around(view, scope.path());
        let is_foreign = matches!(scope, Scope::Package(_))
            && nearest_with(view, &package, PROJECT_FILES).as_ref() != Some(&package)
            && nearest_with(view, &package, &["Cargo.toml", "go.mod"]).is_some();
        let is_ours = match is_folder(scope) {
            true if is_foreign => false,
            true => !files_under(view, &path, EXTENSIONS).is_empty(),
            false => is_python(view, &path),
        };
        let mut selection = Selection::default();
        if !is_ours {
            return Ok(selection);
        }
        let invocation = Invocation { environment: Arc::new(environment), inputs: vec![path] };
        selection.checks = select::for_scope(&invocation, view, scope);
        // An editor may have switched on a rule that the project leaves off.
        let rule = raised_by(scope, &["ruff"]).and_then(|it| it.code.as_deref());
        if let Some(rule) = rule.filter(|rule| rule.chars().all(|it| it.is_ascii_alphanumeric())) {
            let check = ruff::check(&invocation, view, &["--extend-select", rule]);
            selection.further.push(Further { check, tests: None, when: When::NothingFound });
        }
        Ok(selection)
    }

    fn for_changes(
        &mut self,
        _shadow: &Shadow,
        view: &View,
        changed: &[PathBuf],
        fixed: &[SharedCheck],
    ) -> Result<Vec<SharedCheck>> {
        let mut projects: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
        for path in changed {
            let files = projects.entry(Environment::find(view, path).folder).or_default();
            files.extend(is_python(view, path).then(|| path.clone()));
        }
        let mut checks = Vec::new();
        for (folder, inputs) in projects {
            let all = files_under(view, &folder, EXTENSIONS);
            let is_project = nearest_with(view, &folder, PROJECT_FILES).is_some();
            let is_rust = nearest_with(view, &folder, &["Cargo.toml"]).is_some();
            if inputs.is_empty() && (all.is_empty() || (is_rust && !is_project)) {
                continue;
            }
            let environment = Arc::new(Environment::find(view, &folder));
            if !inputs.is_empty() {
                let importers = importers(view, &all, &inputs);
                let invocation = Invocation { environment: environment.clone(), inputs };
                checks.extend(select::for_changes(&invocation, view, importers, fixed));
            }
            let invocation = Invocation { environment, inputs: vec![folder] };
            checks.extend(select::tests(&invocation, view, &[&all, changed].concat(), fixed));
        }
        Ok(checks)
    }

    fn formatter(&self, shadow: &Shadow, view: &View, path: &Path) -> Option<Command> {
        has_extension(path, EXTENSIONS).then_some(())?;
        let environment = Environment::find(view, path);
        let black = environment.program(view, "black");
        let (program, options) = match black.is_configured {
            true => (black, ["--quiet", "-"]),
            false => (environment.program(view, "ruff"), ["format", "--no-cache"]),
        };
        let mut command = command(shadow, &environment.folder, [program.path?]);
        command.argv.extend(options.into_iter().chain(["--stdin-filename"]).map(Into::into));
        command.argv.push(view.root().join(path).into());
        Some(command)
    }

    fn tools(&self, _shadow: &Shadow, view: &View) -> Vec<Tool> {
        if files_under(view, Path::new(""), EXTENSIONS).is_empty() {
            return Vec::new();
        }
        let environment = Environment::find(view, Path::new(""));
        let tool = |(program, purpose): (Program, _)| Tool {
            remedy: program.remedy(),
            name: program.name.to_owned(),
            purpose,
            path: program.path,
            is_needed: program.is_configured,
        };
        let programs = [
            (environment.interpreter(), "checks Python's syntax"),
            (environment.program(view, "ruff"), "lints and formats Python"),
            (environment.program(view, "mypy"), "checks Python's types"),
            (environment.program(view, "pyright"), "checks Python's types"),
            (environment.program(view, "pytest"), "tests Python"),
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
