//! Chooses which of the Python tools run on a set of files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::invocation::Invocation;
use super::{mypy, pyright, pytest, ruff, syntax, unittest};
use crate::checks::check::{Role, SharedCheck};
use crate::checks::toolchain::raised_by;
use crate::project::python::Program;
use crate::project::{Project, files_under, is_support, skim};
use crate::run::Scope;

/// Past this many files, a tool is given the project's folder in their place.
const MAX_NAMED_FILES: usize = 200;

/// The checks that can find the problems in `scope`, whatever the project's settings leave out.
pub fn for_scope(invocation: &Invocation, scope: &Scope) -> Vec<SharedCheck> {
    let type_checkers = type_checkers(invocation, Some(scope)).into_iter();
    let type_checks = type_checkers.map(|program| type_check(invocation, program));
    [syntax_check(invocation)].into_iter().chain(lint(invocation, &[])).chain(type_checks).collect()
}

/// The checks of the changed files by themselves. They hold the files only to the standards that
/// the project does.
pub fn for_changes(invocation: &Invocation, fixed: &[SharedCheck]) -> Vec<SharedCheck> {
    let mut unlinted = invocation.clone();
    unlinted.inputs.retain(|path| {
        let is_linted = |it: &SharedCheck| {
            it.about().tool == "ruff" && it.about().inputs.iter().any(|it| path.starts_with(it))
        };
        !fixed.iter().any(is_linted)
    });
    [syntax_check(invocation)].into_iter().chain(lint(&unlinted, &["--force-exclude"])).collect()
}

/// The type checks of the changed files and their importers. A project's tests, say, may be free to
/// go without types.
pub fn type_checks(invocation: &Invocation) -> Vec<SharedCheck> {
    let (view, environment) = (&invocation.project.view, &invocation.environment);
    let check = |program: Program| {
        let keys = ["files", "packages", "modules", "include", "exclude"];
        let mut invocation = invocation.clone();
        if invocation.inputs.len() > MAX_NAMED_FILES
            || environment.sets_any(view, program.name, &keys)
        {
            invocation.inputs = vec![environment.folder.clone()];
        }
        type_check(&invocation, program)
    };
    type_checkers(invocation, None)
        .into_iter()
        .filter(|_| !invocation.inputs.is_empty())
        .map(check)
        .collect()
}

/// The runner of the tests among `files`.
pub fn tests(
    invocation: &Invocation,
    files: &[PathBuf],
    fixed: &[SharedCheck],
) -> Option<SharedCheck> {
    let (view, pytest) = (&invocation.project.view, invocation.program("pytest"));
    let has_pytests = files.iter().any(|path| pytest::is_test_file(path) && !is_support(path));
    // Without settings of its own, pytest cannot set Django up.
    let needs_pytest = |path: &PathBuf| {
        path.ends_with("conftest.py")
            || (pytest::is_test_file(path) && skim(view, path).contains("\ndef test"))
    };
    let manage = unittest::django_script(view, &invocation.environment.folder)
        .filter(|_| pytest.path.is_none() || !files.iter().any(needs_pytest));
    let suits_pytest = has_pytests && pytest.path.is_some() && manage.is_none();
    // A `[[check]]` may be there to give these tests what they cannot start without.
    let is_named = fixed.iter().any(|it| it.about().role == Role::Configured);
    if !pytest.is_required()
        && !suits_pytest
        && unittest::is_used(view, files)
        && !files.iter().any(needs_pytest)
    {
        return (!is_named).then(|| unittest::check(invocation, manage));
    }
    let is_left_to_user = pytest.path.is_none()
        && fixed.iter().any(|it| matches!(it.about().role, Role::Goal | Role::Configured));
    (pytest.is_required() || (has_pytests && !is_left_to_user))
        .then(|| pytest::check(invocation, pytest))
}

/// The folder and the words of the command that runs one test. `name` has the test's classes too.
pub fn one_test(project: &Arc<Project>, path: &Path, name: &[&str]) -> (PathBuf, Vec<String>) {
    let (view, mut invocation) = (&project.view, Invocation::new(project, path, Vec::new()));
    let folder = invocation.environment.folder.clone();
    invocation.inputs.push(folder.clone());
    let files = files_under(view, &folder, &["py"]);
    let uses_pytest = tests(&invocation, &files, &[]).is_none_or(|it| it.about().tool == "pytest");
    let dotted = |from: &Path| {
        let module = path.strip_prefix(from).unwrap_or(path).with_extension("");
        let module = Vec::from_iter(module.iter().map(|it| it.to_string_lossy())).join(".");
        [&[&*module], name].concat().join(".")
    };
    let words = match unittest::django_script(view, &folder) {
        _ if uses_pytest => {
            vec!["pytest".into(), [&[&*invocation.argument(path)], name].concat().join("::")]
        }
        Some(manage) => {
            let test = dotted(manage.parent().unwrap_or(&folder));
            vec!["python3".into(), invocation.argument(&manage), "test".into(), test]
        }
        None => vec!["python3".into(), "-m".into(), "unittest".into(), dotted(&folder)],
    };
    (folder, words)
}

fn syntax_check(invocation: &Invocation) -> SharedCheck {
    // mypy is silent about the names in a function that has no annotations.
    let tools = type_checkers(invocation, None).into_iter().filter(|it| it.name != "mypy");
    let mut tools = tools.chain([invocation.program("ruff")]);
    syntax::check(invocation, tools.all(|it| it.path.is_none()))
}

pub fn lint(invocation: &Invocation, options: &[&str]) -> Option<SharedCheck> {
    let is_used = |ruff: Program| ruff.is_projects() || ruff.path.is_some();
    (!invocation.inputs.is_empty() && is_used(invocation.program("ruff")))
        .then(|| ruff::check(invocation, options))
}

/// Those that are the project's or that raised the diagnostic; else the first that is installed.
fn type_checkers(invocation: &Invocation, scope: Option<&Scope>) -> Vec<Program> {
    let programs = ["mypy", "pyright"].map(|name| invocation.program(name));
    let is_asked = |(program, sources): &(&Program, &[&str])| {
        let has_raised_it = scope.is_some_and(|it| raised_by(it, sources).is_some());
        program.is_projects() || (program.path.is_some() && has_raised_it)
    };
    let asked = programs.iter().zip([mypy::SOURCES, pyright::SOURCES]).filter(is_asked);
    let asked: Vec<_> = asked.map(|(program, _)| program.clone()).collect();
    if asked.is_empty() {
        Vec::from_iter(programs.into_iter().find(|it| it.path.is_some()))
    } else {
        asked
    }
}

fn type_check(invocation: &Invocation, program: Program) -> SharedCheck {
    if program.name == "mypy" {
        mypy::check(invocation, program)
    } else {
        pyright::check(invocation, program)
    }
}
