//! Chooses the checks of a Python project, from what it configures and what is installed.

mod dependencies;
mod environment;
mod mypy;
mod pyright;
mod pytest;
mod ruff;
mod syntax;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use regex::Regex;

pub use self::environment::Environment;
use self::environment::{PROJECT_FILES, Program};
use super::{
    About, Choice, Further, Report, Role, SharedCheck, Tool, Toolchain, When, command, exists,
    files_under, has_extension, is_folder, nearest_with, package_around, raised_by, skim, typed,
};
use crate::run::Scope;
use crate::shadow::{Command, Output, Shadow, View};

const EXTENSIONS: &[&str] = &["py", "pyi"];

/// Past this many files, a tool is given the project's folder in their place.
const MAX_NAMED_FILES: usize = 200;

pub struct Python;

impl Toolchain for Python {
    fn for_scope(&mut self, _shadow: &Shadow, view: &View, scope: &Scope) -> Result<Choice> {
        let environment = Environment::find(view, scope.path());
        let path = match scope {
            Scope::Package(folder) => nearest_with(view, folder, PROJECT_FILES).unwrap_or_default(),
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
        let mut choice = Choice::default();
        if !is_ours {
            return Ok(choice);
        }
        let site = Site { environment: Arc::new(environment), inputs: vec![path] };
        choice.checks = site.fast_checks(view, Some(scope));
        // An editor may have switched on a rule that the project leaves off.
        if let Some(rule) = raised_by(scope, &["ruff"]).and_then(|it| it.code.as_deref()) {
            let check = ruff::check(&site, view, Some(rule));
            choice.further.push(Further { check, tests: None, when: When::NothingFound });
        }
        Ok(choice)
    }

    fn for_changes(
        &mut self,
        _shadow: &Shadow,
        view: &View,
        changed: &[PathBuf],
    ) -> Result<Vec<SharedCheck>> {
        let mut projects: BTreeMap<PathBuf, Vec<PathBuf>> = BTreeMap::new();
        for path in changed {
            let folder = nearest_with(view, path, PROJECT_FILES);
            let files = projects.entry(folder.unwrap_or_default()).or_default();
            files.extend(is_python(view, path).then(|| path.clone()));
        }
        let mut checks = Vec::new();
        for (folder, mut inputs) in projects {
            let all = files_under(view, &folder, EXTENSIONS);
            let is_project = nearest_with(view, &folder, PROJECT_FILES).is_some();
            let is_rust = nearest_with(view, &folder, &["Cargo.toml"]).is_some();
            if inputs.is_empty() && (all.is_empty() || (is_rust && !is_project)) {
                continue;
            }
            let environment = Arc::new(Environment::find(view, &folder));
            inputs.extend(importers(view, &all, &inputs));
            if inputs.len() > MAX_NAMED_FILES {
                inputs = vec![folder.clone()];
            }
            if !inputs.is_empty() {
                checks.extend(
                    Site { environment: environment.clone(), inputs }.fast_checks(view, None),
                );
            }
            let site = Site { environment, inputs: vec![folder] };
            let has_tests = all.iter().chain(changed).any(|path| pytest::is_test_file(path));
            let pytest = site.environment.program(view, "pytest");
            if pytest.is_configured || (has_tests && pytest.path.is_some()) {
                checks.push(pytest::check(&site, pytest));
            }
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

    fn tools(&self, view: &View) -> Vec<Tool> {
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

/// The files among `all` that may import one of `changed`, directly or through a package.
fn importers(view: &View, all: &[PathBuf], changed: &[PathBuf]) -> Vec<PathBuf> {
    let module = |path: &PathBuf| {
        let name = if path.file_stem()? == "__init__" { path.parent()? } else { path };
        Some(regex::escape(name.file_stem()?.to_str()?))
    };
    let importers_of = |files: &[PathBuf]| -> Vec<PathBuf> {
        let modules = files.iter().filter_map(module).collect::<Vec<_>>().join("|");
        let import =
            Regex::new(&format!(r"(?m)^\s*(from|import)\b([^\n]*|[^\n]*\([^)]*)\b({modules})\b"));
        let Some(import) = import.ok().filter(|_| !modules.is_empty()) else { return Vec::new() };
        let others = all.iter().filter(|path| !changed.contains(path));
        others.filter(|path| import.is_match(&skim(view, path))).cloned().collect()
    };
    let mut found = importers_of(changed);
    let packages: Vec<_> = found.iter().filter(|it| it.ends_with("__init__.py")).cloned().collect();
    found.extend(importers_of(&packages));
    found.sort();
    found.dedup();
    found
}

/// Where a tool runs, and what it is pointed at.
#[derive(Clone)]
struct Site {
    environment: Arc<Environment>,
    inputs: Vec<PathBuf>,
}

impl Site {
    fn fast_checks(&self, view: &View, scope: Option<&Scope>) -> Vec<SharedCheck> {
        let is_raised_by = |sources| scope.is_some_and(|it| raised_by(it, sources).is_some());
        let [ruff, mypy, pyright] =
            ["ruff", "mypy", "pyright"].map(|name| self.environment.program(view, name));
        let mut checks = vec![syntax::check(self)];
        if ruff.is_configured || ruff.path.is_some() {
            checks.push(ruff::check(self, view, None));
        }
        let is_asked = |program: &Program, sources| {
            program.is_configured || (program.path.is_some() && is_raised_by(sources))
        };
        let mut uses_mypy = is_asked(&mypy, mypy::SOURCES);
        let mut uses_pyright = is_asked(&pyright, pyright::SOURCES);
        if !uses_mypy && !uses_pyright {
            uses_mypy = mypy.path.is_some();
            uses_pyright = !uses_mypy && pyright.path.is_some();
        }
        checks.extend(uses_mypy.then(|| mypy::check(self, mypy)));
        checks.extend(uses_pyright.then(|| pyright::check(self, pyright)));
        checks
    }

    /// How a tool in the project's folder is told of `path`.
    fn argument(&self, path: &Path) -> String {
        let path = path.strip_prefix(&self.environment.folder).unwrap_or(path).to_string_lossy();
        match path.as_ref() {
            "" => ".".to_owned(),
            name if name.starts_with(['-', '@']) => format!("./{name}"),
            name => name.to_owned(),
        }
    }

    /// The inputs that `view` has. A baseline lacks the files that an edit adds.
    fn arguments(&self, view: &View) -> Vec<String> {
        let present = self.inputs.iter().filter(|path| exists(view, path));
        present.map(|path| self.argument(path)).collect()
    }

    fn files(&self, view: &View) -> Vec<PathBuf> {
        let files = |input: &PathBuf| match view.root().join(input).is_dir() {
            true => files_under(view, input, EXTENSIONS),
            false => Vec::from_iter(exists(view, input).then(|| input.clone())),
        };
        self.inputs.iter().flat_map(files).collect()
    }

    fn about(&self, program: &Program, options: &[&str]) -> About {
        let words = [program.name].into_iter().chain(options.iter().copied()).map(str::to_owned);
        let words: Vec<_> = words.chain(self.inputs.iter().map(|it| self.argument(it))).collect();
        About {
            tool: program.name.to_owned(),
            command: typed(&self.environment.folder, &words),
            role: Role::Fast,
            inputs: self.inputs.clone(),
            is_optional: !program.is_configured,
        }
    }

    /// Runs `program` on `paths`, and lets `read` fill in the report from what it printed.
    fn run(
        &self,
        (shadow, view): (&Shadow, &View),
        program: &Program,
        (options, paths): (&[&str], Vec<String>),
        read: impl FnOnce(&Output, &mut Report),
    ) -> Result<Report> {
        let Some(path) = &program.path else { return Ok(program.missing()) };
        if self.files(view).is_empty() {
            return Ok(Report::empty());
        }
        let mut command = command(shadow, &self.environment.folder, [path]);
        command
            .argv
            .extend(options.iter().map(Into::into).chain(paths.into_iter().map(Into::into)));
        command.env = self.environment.variables();
        let output = shadow.run(view, &command)?;
        let mut report = Report::new(view, &output);
        read(&output, &mut report);
        if !report.succeeded && report.findings.is_empty() {
            report.broke();
        }
        Ok(report)
    }
}
