//! mypy as a check.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use anyhow::Result;
use regex::Regex;

use super::invocation::Invocation;
use crate::checks::check::{About, Check, SharedCheck, is_from};
use crate::checks::finding::{Finding, Stage};
use crate::checks::report::Report;
use crate::project::python::Program;
use crate::project::{exists, from_root};
use crate::run::{Diagnostic, Severity, Span};
use crate::shadow::{Command, Shadow, View};

pub const SOURCES: &[&str] = &["mypy", "dmypy"];

/// Codes that need no option, so that an editor's mypy and this one agree on them.
const DEFAULT_CODES: &[&str] = &[
    "arg-type",
    "assignment",
    "attr-defined",
    "call-arg",
    "call-overload",
    "dict-item",
    "index",
    "list-item",
    "name-defined",
    "operator",
    "override",
    "return",
    "return-value",
    "syntax",
    "union-attr",
    "used-before-def",
    "valid-type",
    "var-annotated",
];

/// Every version prints this format, which cannot be said of the JSON one.
static LINE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(.+?):(\d+)(?::\d+)*: (error|note): (.*?)(?:  \[([a-z-]+)\])?$";
    Regex::new(pattern).expect("the pattern is valid")
});

struct Mypy {
    about: About,
    invocation: Invocation,
    program: Program,
}

pub(super) fn check(invocation: &Invocation, program: Program) -> SharedCheck {
    Arc::new(Mypy {
        about: invocation.about(&program, &[]),
        invocation: invocation.clone(),
        program,
    })
}

impl Check for Mypy {
    fn about(&self) -> &About {
        &self.about
    }

    /// It looks for modules in the folder above each file's package, so one file can make another's
    /// import resolve.
    fn treats_files_alike(&self, view: &View) -> bool {
        let is_package = |folder: &&Path| {
            ["__init__.py", "__init__.pyi"].iter().any(|name| exists(view, &folder.join(name)))
        };
        let searched = self.invocation.inputs.iter().map(|input| {
            let mut folders =
                input.ancestors().skip(usize::from(!view.root().join(input).is_dir()));
            folders.find(|folder| !is_package(folder))
        });
        searched.collect::<BTreeSet<_>>().len() <= 1
    }

    fn fetch(&self, shadow: &Shadow, view: &View) -> Option<Command> {
        self.invocation.environment.fetch(shadow, view)
    }

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        let mut options = vec!["--no-pretty", "--no-color-output", "--show-error-codes"];
        let interpreter = self.invocation.interpreter().path.unwrap_or_default();
        let is_beside =
            self.program.path.as_ref().is_some_and(|it| it.parent() == interpreter.parent());
        options.extend(
            interpreter
                .to_str()
                .filter(|it| !is_beside && !it.is_empty())
                .iter()
                .flat_map(|it| ["--python-executable", it]),
        );
        if !self.program.is_projects() {
            options.push("--follow-imports=silent");
        }
        let mut paths = self.invocation.arguments(view);
        if paths == ["."]
            && self.invocation.environment.sets_any(
                view,
                self.program.name,
                &["files", "packages", "modules"],
            )
        {
            paths.clear();
        }
        let run = |options: &[&str]| {
            let arguments = (options, paths.clone());
            self.invocation.run((shadow, view), &self.program, arguments, |output, report| {
                let folder = &self.invocation.environment.folder;
                read(view, folder, self.program.is_projects(), &output.stdout, report)
            })
        };
        let report = run(&options)?;
        if report.obstacle.is_some() && report.output.contains("--explicit-package-bases") {
            options.push("--explicit-package-bases");
            return run(&options);
        }
        Ok(report)
    }

    fn rules_out(&self, diagnostic: &Diagnostic, report: &Report) -> bool {
        let is_on = diagnostic.code.as_deref().is_some_and(|code| DEFAULT_CODES.contains(&code));
        is_from(diagnostic, SOURCES) && is_on && !report.stopped_before(Stage::Names)
    }
}

/// Returns whether it read the files that it was given.
pub(super) fn read(
    view: &View,
    folder: &Path,
    is_projects: bool,
    stdout: &str,
    report: &mut Report,
) -> bool {
    let is_blocked = stdout.contains("errors prevented further checking");
    for line in stdout.lines().filter_map(|line| LINE.captures(line)) {
        let path = from_root(view, folder, &line[1]);
        let span = Span::line(path, line[2].parse().unwrap_or(1));
        if &line[3] == "note" {
            let last = report.findings.last_mut().map(|finding| &mut finding.diagnostic);
            if let Some(last) = last.filter(|last| last.span == span) {
                last.rendered = Some(format!("{}\n  note: {}", last.full_text(), &line[4]));
            }
            continue;
        }
        let code = line.get(5).map(|code| code.as_str());
        // Where mypy is not the project's choice, a library without types is no fault.
        let is_untyped = code == Some("import-untyped") && !is_projects;
        let severity = if is_untyped { Severity::Hint } else { Severity::Error };
        let mut finding = Finding::new("mypy", span, severity, &line[4]);
        finding.stage = if is_blocked { Stage::Syntax } else { Stage::Types };
        finding.is_required = is_projects || code == Some("name-defined");
        let is_lost_import = code == Some("attr-defined") && line[4].starts_with("Module \"");
        if !(finding.is_required || is_blocked || is_lost_import) {
            finding.make_advisory();
        }
        finding.diagnostic.code = code.map(str::to_owned);
        report.may_lack_dependencies |= code == Some("import-not-found");
        report.findings.push(finding);
    }
    !is_blocked
}
