//! Points the Python tools at some files of one project, and runs them there.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::{EXTENSIONS, Environment, Program, mypy, pyright, pytest, ruff, syntax, unittest};
use crate::checks::{
    About, Report, Role, SharedCheck, argument, command, exists, files_under, is_covered,
    raised_by, skim, typed,
};
use crate::run::Scope;
use crate::shadow::{Output, Shadow, View};

/// Past this many files, a tool is given the project's folder in their place.
const MAX_NAMED_FILES: usize = 200;

/// Where a tool runs, and what it is pointed at.
#[derive(Clone)]
pub struct Site {
    pub environment: Arc<Environment>,
    pub inputs: Vec<PathBuf>,
}

impl Site {
    /// The checks that can find the problems in `scope`, whatever the project's settings leave out.
    pub fn checks_for(&self, view: &View, scope: &Scope) -> Vec<SharedCheck> {
        let type_checkers = self.type_checkers(view, Some(scope)).into_iter();
        let type_checks = type_checkers.map(|program| self.type_check(program));
        [self.syntax_check(view)]
            .into_iter()
            .chain(self.lint(view, &[]))
            .chain(type_checks)
            .collect()
    }

    /// The checks that a change to the inputs could break. They hold the files only to the
    /// standards that the project does: its tests, say, may be free to go without types.
    pub fn guards(
        &self,
        view: &View,
        importers: Vec<PathBuf>,
        fixed: &[SharedCheck],
    ) -> Vec<SharedCheck> {
        let mut unlinted = self.clone();
        unlinted.inputs.retain(|path| {
            let alone = Self { inputs: vec![path.clone()], ..self.clone() };
            !is_covered(&*ruff::check(&alone, view, &[]), fixed)
        });
        let mut checks = vec![self.syntax_check(view)];
        checks.extend(unlinted.lint(view, &["--force-exclude"]));
        let files = [self.inputs.clone(), importers].concat();
        for program in self.type_checkers(view, None) {
            let keys = ["files", "packages", "modules", "include", "exclude"];
            let is_whole =
                files.len() > MAX_NAMED_FILES || self.environment.sets_any(view, &program, &keys);
            let inputs =
                if is_whole { vec![self.environment.folder.clone()] } else { files.clone() };
            checks.push(Self { inputs, ..self.clone() }.type_check(program));
        }
        checks
    }

    /// The runner of the tests among `files`.
    pub fn tests(
        &self,
        view: &View,
        files: &[PathBuf],
        fixed: &[SharedCheck],
    ) -> Option<SharedCheck> {
        let pytest = self.environment.program(view, "pytest");
        let has_pytests = files.iter().any(|path| pytest::is_test_file(path));
        // Without settings of its own, pytest cannot set Django up.
        let needs_pytest = |path: &PathBuf| {
            path.ends_with("conftest.py")
                || (pytest::is_test_file(path) && skim(view, path).contains("\ndef test"))
        };
        let manage = unittest::django_script(view, &self.environment.folder)
            .filter(|_| pytest.path.is_none() || !files.iter().any(needs_pytest));
        let suits_pytest = has_pytests && pytest.path.is_some() && manage.is_none();
        if !pytest.is_configured && !suits_pytest && unittest::is_used(view, files) {
            // A `[[check]]` may be there to give these tests what they cannot start without.
            let is_named = fixed.iter().any(|it| it.about().role == Role::Configured);
            return (!is_named).then(|| unittest::check(self, manage));
        }
        (pytest.is_configured || has_pytests).then(|| pytest::check(self, pytest))
    }

    fn syntax_check(&self, view: &View) -> SharedCheck {
        // mypy is silent about the names in a function that has no annotations.
        let tools = self.type_checkers(view, None).into_iter().filter(|it| it.name != "mypy");
        let mut tools = tools.chain([self.environment.program(view, "ruff")]);
        syntax::check(self, tools.all(|it| it.path.is_none()))
    }

    fn lint(&self, view: &View, options: &[&str]) -> Option<SharedCheck> {
        (self.uses_ruff(view) && !self.inputs.is_empty()).then(|| ruff::check(self, view, options))
    }

    fn uses_ruff(&self, view: &View) -> bool {
        let ruff = self.environment.program(view, "ruff");
        ruff.is_configured || ruff.path.is_some()
    }

    /// Those that are configured or that raised the diagnostic; else the first that is installed.
    fn type_checkers(&self, view: &View, scope: Option<&Scope>) -> Vec<Program> {
        let programs = ["mypy", "pyright"].map(|name| self.environment.program(view, name));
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

    fn type_check(&self, program: Program) -> SharedCheck {
        if program.name == "mypy" {
            mypy::check(self, program)
        } else {
            pyright::check(self, program)
        }
    }

    /// How a tool in the project's folder is told of `path`.
    pub fn argument(&self, path: &Path) -> String {
        argument(&self.environment.folder, path)
    }

    /// The inputs that `view` has. A baseline lacks the files that an edit adds.
    pub fn arguments(&self, view: &View) -> Vec<String> {
        let present = self.inputs.iter().filter(|path| exists(view, path));
        present.map(|path| self.argument(path)).collect()
    }

    pub fn files(&self, view: &View) -> Vec<PathBuf> {
        let files = |input: &PathBuf| match view.root().join(input).is_dir() {
            true => files_under(view, input, EXTENSIONS),
            false => Vec::from_iter(exists(view, input).then(|| input.clone())),
        };
        self.inputs.iter().flat_map(files).collect()
    }

    pub fn about(&self, program: &Program, options: &[&str]) -> About {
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

    /// Runs `program` on `paths`, and lets `read` fill in the report from what it printed. That
    /// tells whether the program read the files.
    pub fn run(
        &self,
        (shadow, view): (&Shadow, &View),
        program: &Program,
        (options, paths): (&[&str], Vec<String>),
        read: impl FnOnce(&Output, &mut Report) -> bool,
    ) -> Result<Report> {
        let Some(path) = &program.path else { return Ok(program.missing()) };
        let files = self.files(view);
        if files.is_empty() {
            return Ok(Report::empty());
        }
        let mut command = command(shadow, &self.environment.folder, [path]);
        command
            .argv
            .extend(options.iter().map(Into::into).chain(paths.into_iter().map(Into::into)));
        command.env = self.environment.variables();
        let output = shadow.run(view, &command)?;
        let mut report = Report::new(view, &output);
        if read(&output, &mut report) {
            report.read.extend(files);
        }
        if !report.succeeded && report.findings.is_empty() {
            report.broke();
        }
        Ok(report)
    }
}
