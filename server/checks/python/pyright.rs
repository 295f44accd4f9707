//! Pyright as a check.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde::Deserialize;

use super::invocation::Invocation;
use crate::checks::check::{About, Check, SharedCheck, is_from};
use crate::checks::finding::{Finding, Stage};
use crate::checks::report::Report;
use crate::project::python::Program;
use crate::project::{from_root, text_of};
use crate::run::{Diagnostic, Severity, Span};
use crate::shadow::{Command, Ending, Shadow, View};
use crate::text::{Lines, Point};

pub const SOURCES: &[&str] = &["pyright", "pylance", "basedpyright"];

/// Rules that are on in every mode, so that an editor's Pyright and this one agree on them.
const DEFAULT_RULES: &[&str] = &[
    "reportArgumentType",
    "reportAssignmentType",
    "reportAttributeAccessIssue",
    "reportCallIssue",
    "reportIndexIssue",
    "reportOperatorIssue",
    "reportOptionalMemberAccess",
    "reportReturnType",
    "reportUndefinedVariable",
];

const BAD_SETTINGS: Ending = Ending::Exited(3);

struct Pyright {
    about: About,
    invocation: Invocation,
    program: Program,
}

pub(super) fn check(invocation: &Invocation, program: Program) -> SharedCheck {
    Arc::new(Pyright {
        about: invocation.about(&program, &[]),
        invocation: invocation.clone(),
        program,
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Results {
    general_diagnostics: Vec<Problem>,
    summary: Summary,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    files_analyzed: usize,
}

#[derive(Deserialize)]
struct Problem {
    file: PathBuf,
    severity: String,
    message: String,
    rule: Option<String>,
    #[serde(default)]
    range: Range,
}

#[derive(Default, Deserialize)]
struct Range {
    start: Position,
    end: Position,
}

/// Both count from 0, and `character` counts UTF-16 units.
#[derive(Default, Deserialize)]
struct Position {
    line: usize,
    character: usize,
}

impl Check for Pyright {
    fn about(&self) -> &About {
        &self.about
    }

    fn treats_files_alike(&self, _view: &View) -> bool {
        true
    }

    fn fetch(&self, shadow: &Shadow, view: &View) -> Option<Command> {
        self.invocation.environment.fetch(shadow, view)
    }

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        // With no path, Pyright reads what the project's settings include.
        let paths =
            self.invocation.arguments(view).into_iter().filter(|path| path != ".").collect();
        self.invocation.run(
            (shadow, view),
            &self.program,
            (&["--outputjson"], paths),
            |output, report| {
                // It goes on without settings that it cannot read, as with a byte-order mark.
                if output.ending == BAD_SETTINGS {
                    report.output = output.stderr.clone();
                    report.broke();
                    return false;
                }
                let folder = &self.invocation.environment.folder;
                read(view, folder, self.program.is_projects(), &output.stdout, report)
            },
        )
    }

    fn rules_out(&self, diagnostic: &Diagnostic, report: &Report) -> bool {
        let is_on = diagnostic.code.as_deref().is_some_and(|rule| DEFAULT_RULES.contains(&rule));
        is_from(diagnostic, &SOURCES[..2]) && is_on && !report.stopped_before(Stage::Names)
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
    let json = &stdout[stdout.find('{').unwrap_or_default()..];
    let Ok(results) = serde_json::from_str::<Results>(json) else {
        report.broke();
        return false;
    };
    let problems = results.general_diagnostics.into_iter();
    report.findings.extend(problems.map(|problem| finding(view, folder, is_projects, problem)));
    report.may_lack_dependencies =
        report.findings.iter().any(|it| it.code() == "reportMissingImports");
    results.summary.files_analyzed > 0
}

fn finding(view: &View, folder: &Path, is_projects: bool, problem: Problem) -> Finding {
    let path = from_root(view, folder, &problem.file);
    let text = text_of(view, &path);
    let lines = Lines::new(&text);
    let point = |Position { line, character }| {
        let line = line.saturating_add(1);
        let units: Vec<u16> = lines.line(line).encode_utf16().take(character).collect();
        Point { line, byte_column: String::from_utf16_lossy(&units).len() }
    };
    let span = Span::reported(path, point(problem.range.start), point(problem.range.end));
    let severity = match problem.severity.as_str() {
        "error" => Severity::Error,
        "warning" => Severity::Warning,
        _ => Severity::Hint,
    };
    let mut finding = Finding::new("Pyright", span, severity, &problem.message);
    let rule = problem.rule.as_deref();
    finding.stage = if rule.is_none() { Stage::Syntax } else { Stage::Types };
    finding.is_required &= is_projects || rule == Some("reportUndefinedVariable");
    let is_lost_import = problem.message.contains("is unknown import symbol");
    if !(is_projects || finding.is_required || rule.is_none() || is_lost_import) {
        finding.make_advisory();
    }
    finding.diagnostic.code = problem.rule;
    finding
}
