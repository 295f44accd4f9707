//! Chooses which of the Python tools run on a set of files.

use std::path::PathBuf;

use super::invocation::Invocation;
use super::{mypy, pyright, pytest, ruff, syntax, unittest};
use crate::checks::check::{Role, SharedCheck, is_covered};
use crate::checks::toolchain::raised_by;
use crate::project::python::Program;
use crate::project::skim;
use crate::run::Scope;
use crate::shadow::View;

/// Past this many files, a tool is given the project's folder in their place.
const MAX_NAMED_FILES: usize = 200;

/// The checks that can find the problems in `scope`, whatever the project's settings leave out.
pub fn for_scope(invocation: &Invocation, view: &View, scope: &Scope) -> Vec<SharedCheck> {
    let type_checkers = type_checkers(invocation, view, Some(scope)).into_iter();
    let type_checks = type_checkers.map(|program| type_check(invocation, program));
    [syntax_check(invocation, view)]
        .into_iter()
        .chain(lint(invocation, view, &[]))
        .chain(type_checks)
        .collect()
}

/// The checks that a change to the inputs could break. They hold the files only to the
/// standards that the project does: its tests, say, may be free to go without types.
pub fn for_changes(
    invocation: &Invocation,
    view: &View,
    importers: Vec<PathBuf>,
    fixed: &[SharedCheck],
) -> Vec<SharedCheck> {
    let mut unlinted = invocation.clone();
    unlinted.inputs.retain(|path| {
        let alone = Invocation { inputs: vec![path.clone()], ..invocation.clone() };
        !is_covered(&*ruff::check(&alone, view, &[]), fixed)
    });
    let mut checks = vec![syntax_check(invocation, view)];
    checks.extend(lint(&unlinted, view, &["--force-exclude"]));
    let files = [invocation.inputs.clone(), importers].concat();
    for program in type_checkers(invocation, view, None) {
        let keys = ["files", "packages", "modules", "include", "exclude"];
        let is_whole =
            files.len() > MAX_NAMED_FILES || invocation.environment.sets_any(view, &program, &keys);
        let inputs =
            if is_whole { vec![invocation.environment.folder.clone()] } else { files.clone() };
        checks.push(type_check(&Invocation { inputs, ..invocation.clone() }, program));
    }
    checks
}

/// The runner of the tests among `files`.
pub fn tests(
    invocation: &Invocation,
    view: &View,
    files: &[PathBuf],
    fixed: &[SharedCheck],
) -> Option<SharedCheck> {
    let pytest = invocation.environment.program(view, "pytest");
    let has_pytests = files.iter().any(|path| pytest::is_test_file(path));
    // Without settings of its own, pytest cannot set Django up.
    let needs_pytest = |path: &PathBuf| {
        path.ends_with("conftest.py")
            || (pytest::is_test_file(path) && skim(view, path).contains("\ndef test"))
    };
    let manage = unittest::django_script(view, &invocation.environment.folder)
        .filter(|_| pytest.path.is_none() || !files.iter().any(needs_pytest));
    let suits_pytest = has_pytests && pytest.path.is_some() && manage.is_none();
    if !pytest.is_configured && !suits_pytest && unittest::is_used(view, files) {
        // A `[[check]]` may be there to give these tests what they cannot start without.
        let is_named = fixed.iter().any(|it| it.about().role == Role::Configured);
        return (!is_named).then(|| unittest::check(invocation, manage));
    }
    (pytest.is_configured || has_pytests).then(|| pytest::check(invocation, pytest))
}

fn syntax_check(invocation: &Invocation, view: &View) -> SharedCheck {
    // mypy is silent about the names in a function that has no annotations.
    let tools = type_checkers(invocation, view, None).into_iter().filter(|it| it.name != "mypy");
    let mut tools = tools.chain([invocation.environment.program(view, "ruff")]);
    syntax::check(invocation, tools.all(|it| it.path.is_none()))
}

fn lint(invocation: &Invocation, view: &View, options: &[&str]) -> Option<SharedCheck> {
    (uses_ruff(invocation, view) && !invocation.inputs.is_empty())
        .then(|| ruff::check(invocation, view, options))
}

fn uses_ruff(invocation: &Invocation, view: &View) -> bool {
    let ruff = invocation.environment.program(view, "ruff");
    ruff.is_configured || ruff.path.is_some()
}

/// Those that are configured or that raised the diagnostic; else the first that is installed.
fn type_checkers(invocation: &Invocation, view: &View, scope: Option<&Scope>) -> Vec<Program> {
    let programs = ["mypy", "pyright"].map(|name| invocation.environment.program(view, name));
    let is_asked = |(program, sources): &(&Program, &[&str])| {
        let has_raised_it = scope.is_some_and(|it| raised_by(it, sources).is_some());
        program.is_configured || (program.path.is_some() && has_raised_it)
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
