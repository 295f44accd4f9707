//! unittest as a check, by itself or under Django, for a project that does not use pytest.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::invocation::Invocation;
use super::pytest;
use crate::checks::check::{About, Check, Role, SharedCheck};
use crate::checks::formats::records;
use crate::checks::report::Report;
use crate::project::{command, command_line, skim};
use crate::shadow::{Command, Ending, Shadow, View};

const NO_TESTS: Ending = Ending::Exited(5);

struct Unittest {
    about: About,
    invocation: Invocation,
    /// Django's `manage.py`.
    manage: Option<PathBuf>,
}

pub(super) fn check(invocation: &Invocation, manage: Option<PathBuf>) -> SharedCheck {
    let (tool, words) = match &manage {
        Some(path) => ("manage.py test", [invocation.argument(path), "test".to_owned()]),
        None => ("unittest", ["-m", "unittest"].map(str::to_owned)),
    };
    let about = About {
        tool: tool.to_owned(),
        command: command_line(
            &invocation.environment.folder,
            &[&["python3".to_owned()], &words[..]].concat(),
        ),
        role: Role::Tests,
        inputs: vec![invocation.environment.folder.join("pyproject.toml")],
        origin: manage.as_ref().map_or("test file names".to_owned(), |it| it.display().to_string()),
        ..About::default()
    };
    Arc::new(Unittest { about, invocation: invocation.clone(), manage })
}

/// Beside pytest's, discovery takes `tests.py` and its like.
pub fn is_test_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    pytest::is_test_file(path) || (name.starts_with("test") && name.ends_with(".py"))
}

pub fn is_used(view: &View, files: &[PathBuf]) -> bool {
    files.iter().any(|path| is_test_file(path) && skim(view, path).contains("TestCase"))
}

/// The `manage.py` of a Django project. One that lies deeper belongs to an example or a fixture.
pub fn django_script(view: &View, folder: &Path) -> Option<PathBuf> {
    let mut paths = ["manage.py", "src/manage.py"].into_iter().map(|name| folder.join(name));
    paths.find(|path| skim(view, path).contains("django"))
}

impl Check for Unittest {
    fn about(&self) -> &About {
        &self.about
    }

    fn fetch(&self, shadow: &Shadow, view: &View) -> Option<Command> {
        self.invocation.environment.fetch(shadow, view)
    }

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        let (invocation, interpreter) = (&self.invocation, self.invocation.interpreter());
        let Some(python) = &interpreter.path else {
            return Ok(Report::not_installed(&interpreter.remedy));
        };
        let mut command = command(shadow, &invocation.environment.folder, [python]);
        command.argv.extend(["-c", include_str!("rein_unittest.py")].map(Into::into));
        command.argv.extend(self.manage.as_ref().map(|_| "--django".into()));
        let files = match &self.manage {
            Some(path) => vec![path.clone()],
            None => invocation.files(view).into_iter().filter(|path| is_test_file(path)).collect(),
        };
        command.argv.extend(files.iter().map(|path| invocation.argument(path).into()));
        command.env =
            [invocation.environment.variables(), invocation.environment.test_variables(view)]
                .concat();
        let output = shadow.run(view, &command)?;
        let mut report = Report::new(view, &output);
        report.output = output.stderr.trim().to_owned();
        let run = records::parse(view, &invocation.environment.folder, &output.stdout);
        // The script's exit code speaks only of the tests that it could load.
        report.succeeded =
            (report.succeeded || output.ending == NO_TESTS) && run.unloaded.is_empty();
        report.set_tests(run);
        invocation.note_missing_modules(&mut report);
        Ok(report)
    }
}
