//! Points the Python tools at some files of one project, and runs them there.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::checks::check::{About, Role};
use crate::checks::report::Report;
use crate::project::python::{EXTENSIONS, Environment, NOTEBOOKS, Program};
use crate::project::{Project, argument, command, command_line, exists, files_under};
use crate::shadow::{Output, Shadow, View};

/// Where a tool runs, and what it is pointed at.
#[derive(Clone)]
pub struct Invocation {
    pub project: Arc<Project>,
    pub environment: Arc<Environment>,
    pub inputs: Vec<PathBuf>,
}

impl Invocation {
    pub fn new(project: &Arc<Project>, path: &Path, inputs: Vec<PathBuf>) -> Self {
        let environment = Arc::new(Environment::find(&project.view, path));
        Self { project: project.clone(), environment, inputs }
    }

    pub fn program(&self, name: &'static str) -> Program {
        Program::find(&self.project.view, self.project.automation(), &self.environment, name)
    }

    pub fn interpreter(&self) -> Program {
        Program::interpreter(&self.environment)
    }

    /// `path` as an argument for a tool that runs in the project's folder.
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
            is_partial: false,
            tool: program.name.to_owned(),
            command: command_line(&self.environment.folder, &words),
            role: Role::Fast,
            inputs: self.inputs.clone(),
            is_optional: !program.is_required(),
            is_declared: false,
            origin: program.origin(),
        }
    }

    /// Says how to install a module that the tests lack.
    pub fn note_missing_modules(&self, report: &mut Report) {
        let mut causes = report.tests.iter().flat_map(|run| run.unloaded.values());
        let rest = causes.find_map(|it| Some(it.split_once("No module named '")?.1));
        let module = rest.and_then(|it| it.split(['\'', '.']).next());
        report.remedy = module.map(|it| self.environment.remedy(it));
        report.may_lack_dependencies = module.is_some();
    }

    /// Runs `program` on `paths`, and lets `read` fill in the report from what it printed. `read`
    /// returns whether the program read the files.
    pub fn run(
        &self,
        (shadow, view): (&Shadow, &View),
        program: &Program,
        (options, paths): (&[&str], Vec<String>),
        read: impl FnOnce(&Output, &mut Report) -> bool,
    ) -> Result<Report> {
        let Some(path) = &program.path else { return Ok(Report::not_installed(&program.remedy)) };
        let mut files = self.files(view);
        if program.name == "ruff" {
            files.extend(self.inputs.iter().flat_map(|it| files_under(view, it, NOTEBOOKS)));
        }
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
