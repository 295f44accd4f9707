//! Ruff as a check, with the fixes that it suggests.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use serde::Deserialize;

use super::invocation::Invocation;
use crate::checks::check::{About, Check, SharedCheck, is_from};
use crate::checks::finding::{Finding, Stage, Suggestion};
use crate::checks::report::Report;
use crate::project::python::Program;
use crate::project::{from_root, text_of};
use crate::run::{Diagnostic, Severity, Span};
use crate::shadow::{Shadow, View};
use crate::text::notebook::Cell;
use crate::text::{BYTE_ORDER_MARK, Edit, Lines, Point};

/// The rules that find code which cannot run: undefined names and misplaced statements.
const ERROR_CODES: &[&str] = &["F821", "F822", "F823", "F70", "E9"];

struct Ruff {
    about: About,
    invocation: Invocation,
    program: Program,
    /// Beyond those of every run.
    options: Vec<String>,
}

pub(super) fn check(invocation: &Invocation, options: &[&str]) -> SharedCheck {
    let program = invocation.program("ruff");
    let about = invocation.about(&program, &[&["check", "--no-fix"], options].concat());
    let options = options.iter().copied().map(str::to_owned).collect();
    Arc::new(Ruff { about, invocation: invocation.clone(), program, options })
}

#[derive(Deserialize)]
struct Violation {
    filename: PathBuf,
    /// In a notebook, rows count from the start of this cell.
    cell: Option<usize>,
    code: Option<String>,
    message: String,
    location: Location,
    end_location: Location,
    fix: Option<Fix>,
}

#[derive(Deserialize)]
struct Fix {
    applicability: String,
    message: Option<String>,
    edits: Vec<Replacement>,
}

#[derive(Deserialize)]
struct Replacement {
    content: String,
    location: Location,
    end_location: Location,
}

/// Both count from 1. Columns count characters, and leave a byte-order mark out.
#[derive(Clone, Copy, Deserialize)]
struct Location {
    row: usize,
    column: usize,
}

impl Check for Ruff {
    fn about(&self) -> &About {
        &self.about
    }

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        let mut options =
            vec!["check", "--no-fix", "--no-fix-only", "--no-cache", "--output-format=json"];
        options.extend(self.options.iter().map(String::as_str));
        let arguments = (&options[..], self.invocation.arguments(view));
        self.invocation.run((shadow, view), &self.program, arguments, |output, report| {
            let folder = &self.invocation.environment.folder;
            let has_result = read(view, folder, self.program.is_projects(), &output.stdout, report);
            report.read.extend(has_result.then(|| folder.join("pyproject.toml")));
            has_result && !output.stderr.contains("No Python files found")
        })
    }

    fn rules_out(&self, diagnostic: &Diagnostic, report: &Report) -> bool {
        let is_on = diagnostic.code.iter().any(|code| self.options.contains(code))
            || is_syntax(diagnostic.code.as_deref());
        is_from(diagnostic, &["ruff"]) && is_on && !report.stopped_before(Stage::Names)
    }
}

fn is_syntax(code: Option<&str>) -> bool {
    matches!(code, None | Some("invalid-syntax" | "E999"))
}

/// Returns whether there was a result to read.
pub(super) fn read(
    view: &View,
    folder: &Path,
    is_projects: bool,
    stdout: &str,
    report: &mut Report,
) -> bool {
    let Ok(violations) = serde_json::from_str::<Vec<Violation>>(stdout) else {
        report.broke();
        return false;
    };
    report.findings.extend(violations.into_iter().map(|it| finding(view, folder, is_projects, it)));
    true
}

fn finding(view: &View, folder: &Path, is_projects: bool, violation: Violation) -> Finding {
    let path = from_root(view, folder, &violation.filename);
    let text = text_of(view, &path);
    let lines = Lines::new(&text);
    let cell = violation.cell.and_then(|number| Cell::find(&text, number));
    let point = |Location { row, column }| {
        if let Some(cell) = &cell {
            return lines.point(cell.offset(row, column));
        }
        let line = lines.line(row);
        let skipped = usize::from(row == 1 && line.starts_with(BYTE_ORDER_MARK));
        let character = line.char_indices().nth(column.saturating_sub(1).saturating_add(skipped));
        Point { line: row, byte_column: character.map_or(line.len(), |(offset, _)| offset) }
    };
    let code = violation.code.as_deref();
    let is_error = is_syntax(code)
        || ERROR_CODES.iter().any(|start| code.is_some_and(|code| code.starts_with(start)));
    let severity = if is_error { Severity::Error } else { Severity::Warning };
    let (start, end) = (point(violation.location), point(violation.end_location));
    let span = Span::reported(&path, start, end);
    let mut finding = Finding::new("Ruff", span, severity, &violation.message);
    finding.stage = if is_syntax(code) { Stage::Syntax } else { Stage::Lint };
    finding.is_required |= is_projects;
    if !finding.is_required {
        finding.make_advisory();
    }
    finding.diagnostic.code = violation.code;
    let edit = |it: Replacement| {
        let byte_range = lines.offset(point(it.location))..lines.offset(point(it.end_location));
        (
            path.clone(),
            Edit {
                byte_range,
                new_text: cell.as_ref().map_or(it.content.clone(), |cell| cell.escape(&it.content)),
            },
        )
    };
    finding.suggestions.extend(violation.fix.map(|fix| Suggestion {
        title: fix.message.unwrap_or(violation.message),
        is_certain: fix.applicability == "safe",
        edits: fix.edits.into_iter().map(edit).collect(),
    }));
    finding
}
