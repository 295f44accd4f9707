//! Points the Python tools at some files of one project, and runs them there.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use crate::checks::check::{About, Role};
use crate::checks::report::Report;
use crate::project::python::{EXTENSIONS, Environment, Program};
use crate::project::{argument, command, command_line, exists, files_under};
use crate::shadow::{Output, Shadow, View};

/// Where a tool runs, and what it is pointed at.
#[derive(Clone)]
pub struct Invocation {
    pub environment: Arc<Environment>,
    pub inputs: Vec<PathBuf>,
}

impl Invocation {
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
            tool: program.name.to_owned(),
            command: command_line(&self.environment.folder, &words),
            role: Role::Fast,
            inputs: self.inputs.clone(),
            is_optional: !program.is_configured,
        }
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
        let Some(path) = &program.path else { return Ok(Report::not_installed(program.remedy())) };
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
