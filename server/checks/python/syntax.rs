//! The interpreter's own word on a file's syntax: the one check that every Python project has.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::invocation::Invocation;
use crate::checks::check::{About, Check, SharedCheck};
use crate::checks::finding::{Finding, Stage};
use crate::checks::report::Report;
use crate::project::from_root;
use crate::project::python::Program;
use crate::run::{Severity, Span};
use crate::shadow::{Shadow, View};

struct Syntax {
    about: About,
    invocation: Invocation,
    interpreter: Program,
    /// No other tool is there to find every undefined name.
    finds_names: bool,
}

pub(super) fn check(invocation: &Invocation, finds_names: bool) -> SharedCheck {
    let interpreter = invocation.interpreter();
    let (tool, script) = match finds_names {
        true => ("the check of syntax and names", "<compile each file, find undefined names>"),
        false => ("the syntax check", "<compile each file>"),
    };
    let about = About { tool: tool.to_owned(), ..invocation.about(&interpreter, &["-c", script]) };
    Arc::new(Syntax { about, invocation: invocation.clone(), interpreter, finds_names })
}

impl Check for Syntax {
    fn about(&self) -> &About {
        &self.about
    }

    fn treats_files_alike(&self, _view: &View) -> bool {
        true
    }

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        let files = self.invocation.files(view);
        // Isolated, so that no module of the project can stand in for one that the script imports.
        let mut options = vec!["-I", "-S", "-W", "ignore", "-c", include_str!("syntax.py")];
        options.extend(self.finds_names.then_some("--names"));
        let paths = files.iter().map(|file| self.invocation.argument(file)).collect();
        self.invocation.run(
            (shadow, view),
            &self.interpreter,
            (&options, paths),
            |output, report| {
                read(view, &self.invocation.environment.folder, &output.stdout, report)
            },
        )
    }
}

/// Returns whether there was a result to read.
pub(super) fn read(view: &View, folder: &Path, stdout: &str, report: &mut Report) -> bool {
    let Ok(errors) = serde_json::from_str::<Vec<(String, usize, String)>>(stdout) else {
        report.broke();
        return false;
    };
    for (name, line, message) in errors {
        let span = Span::line(from_root(view, folder, name), line);
        let finding = Finding::new("python", span, Severity::Error, &message);
        let stage =
            if message.starts_with("Undefined name") { Stage::Names } else { Stage::Syntax };
        report.findings.push(Finding { stage, ..finding });
    }
    true
}
