//! pytest as a check. A small plugin reports each result, whatever options the project sets.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::invocation::Invocation;
use crate::checks::check::{About, Check, Role, SharedCheck};
use crate::checks::report::{Report, TestEnding};
use crate::checks::runner::{self, PYTEST_PLUGIN};
use crate::project::packages::python_name;
use crate::project::python::Program;
use crate::project::{command, command_line};
use crate::shadow::{Command, Ending, Shadow, View};

const NO_TESTS: Ending = Ending::Exited(5);

struct Pytest {
    about: About,
    invocation: Invocation,
    program: Program,
}

pub(super) fn check(invocation: &Invocation, program: Program) -> SharedCheck {
    let folder = &invocation.environment.folder;
    let about = About {
        command: command_line(folder, &["pytest".to_owned()]),
        role: Role::Tests,
        // Not the folder, which may hold other projects that it does not test.
        inputs: vec![folder.join("pyproject.toml")],
        is_optional: false,
        origin: if program.is_projects() { program.origin() } else { "test file names".to_owned() },
        ..invocation.about(&program, &[])
    };
    Arc::new(Pytest { about, invocation: invocation.clone(), program })
}

pub fn is_test_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"))
}

impl Check for Pytest {
    fn about(&self) -> &About {
        &self.about
    }

    fn fetch(&self, shadow: &Shadow, view: &View) -> Option<Command> {
        self.invocation.environment.fetch(shadow, view)
    }

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        let Some(program) = &self.program.path else {
            return Ok(Report::not_installed(&self.program.remedy));
        };
        let mut command = command(shadow, &self.invocation.environment.folder, [program]);
        command.argv.extend(["-p", "rein_paths", "-q", "--color=no", "--tb=short"].map(Into::into));
        command.env = self.invocation.environment.variables();
        command.env.extend(self.invocation.environment.test_variables(view));
        let plugins = [PYTEST_PLUGIN, ("rein_paths.py", include_str!("rein_paths.py"))];
        let (mut report, output) = runner::run(shadow, view, command, &plugins)?;
        report.require_whole(&output);
        let mut run = report.tests.take().unwrap_or_default();
        if output.ending == NO_TESTS {
            report.succeeded = true;
            run.unloaded.remove("");
        }
        // `importorskip` is for optional packages. A declared one should have been there.
        let declared = self.invocation.environment.declared_dependencies(view);
        for result in run.results.values().filter(|it| it.ending == TestEnding::Skipped) {
            let module = result
                .detail
                .split_once("could not import '")
                .and_then(|it| it.1.split(['\'', '.']).next());
            if let (Some(module), Some(file)) = (module, &result.file)
                && declared
                    .iter()
                    .any(|it| python_name(it) == python_name(module) && !it.contains(';'))
            {
                run.unloaded
                    .insert(file.display().to_string(), format!("No module named '{module}'"));
            }
        }
        report.set_tests(run);
        self.invocation.note_missing_modules(&mut report);
        Ok(report)
    }
}
