//! Rein's own diagnostics: the findings of a review or a check, which follow their lines until those
//! are edited, and the flags and concerns on a page's diff.

use std::path::Path;

use ls_types::*;
use serde_json::{Value, json};

use super::client::Client;
use super::documents::lsp_range;
use super::snapshot::Snapshot;
use super::workspace::Project;
use crate::front::annotated;
use crate::run::{self, Outcome, Severity};
use crate::text::{Buffer, Lines};

const SOURCE: &str = "rein";

pub struct Finding {
    pub diagnostic: run::Diagnostic,
    /// The editor hands this back with a request to fix it.
    pub data: Option<Value>,
}

impl From<run::Diagnostic> for Finding {
    fn from(diagnostic: run::Diagnostic) -> Self {
        Self { diagnostic, data: None }
    }
}

pub fn is_finding(diagnostic: &Diagnostic) -> bool {
    diagnostic.source.as_deref() == Some(SOURCE)
}

pub fn nothing_to_review(client: &Client, project: &Project) {
    replace(client, &client.snapshot(project), &[]);
    client.connection.info("there is no uncommitted change to review");
}

/// Replaces a project's findings with some that were made on the texts of `reviewed`. Returns how
/// many of them have a line to stand on.
pub fn replace(client: &Client, reviewed: &Snapshot, findings: &[Finding]) -> usize {
    let project = &reviewed.project;
    let now = client.snapshot(project);
    let placed: Vec<_> = findings
        .iter()
        .filter_map(|finding| {
            let path = &finding.diagnostic.span.path;
            let placed = place(client, reviewed, &now, &finding.diagnostic)?;
            let diagnostic = Diagnostic { data: finding.data.clone(), ..placed };
            Some((project.root.join(path), client.uri(project, path), diagnostic))
        })
        .collect();
    let mut documents = client.documents.lock();
    for (_, (uri, _)) in documents.findings.extract_if(|path, _| path.starts_with(&project.root)) {
        publish(client, &uri, &[]);
    }
    let count = placed.len();
    for (path, uri, diagnostic) in placed {
        documents.findings.entry(path).or_insert((uri, Vec::new())).1.push(diagnostic);
    }
    documents.findings.values().for_each(|(uri, diagnostics)| publish(client, uri, diagnostics));
    count
}

/// The user may have typed during the review, so the line is followed to the present text.
fn place(
    client: &Client,
    reviewed: &Snapshot,
    now: &Snapshot,
    finding: &run::Diagnostic,
) -> Option<Diagnostic> {
    let path = &finding.span.path;
    let (old, new) = (reviewed.text(path)?, now.text(path)?);
    let (old, new) = (now.as_shown(path, &old), now.as_shown(path, &new));
    let (old_lines, lines) = (Lines::new(old), Lines::new(new));
    let start = old_lines.offset(finding.span.start);
    let moved = crate::text::map_offset(&crate::text::minimal_edits(old, new), start);
    let number = lines.point(moved).line.min(lines.count());
    let (start, line) = (lines.byte_range(number, number).start, lines.line(number));
    let bytes = start + line.len() - line.trim_start().len()..start + line.len();
    Some(Diagnostic {
        range: lsp_range(&Buffer::new(new, client.capabilities().encoding), bytes),
        severity: Some(match finding.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Hint => DiagnosticSeverity::INFORMATION,
        }),
        source: Some(SOURCE.to_owned()),
        code: finding.code.clone().map(NumberOrString::String),
        message: finding.message.clone(),
        ..Diagnostic::default()
    })
}

/// `text` is the page's, and ends with the diff.
pub fn mark_page(client: &Client, page: &Path, text: &str, outcome: &Outcome) {
    let lines = annotated::lines(outcome);
    let first = text.lines().count().saturating_sub(lines.len()) as u32;
    let mut diagnostics = Vec::new();
    for (number, line) in (first..).zip(&lines) {
        diagnostics.extend(line.remarks.iter().map(|&(_, word, remark)| Diagnostic {
            range: Range::new(
                Position::new(number, 0),
                Position::new(number, line.text.chars().count() as u32),
            ),
            severity: Some(match word {
                "flagged" => DiagnosticSeverity::ERROR,
                "concern" => DiagnosticSeverity::WARNING,
                _ => DiagnosticSeverity::INFORMATION,
            }),
            code: Some(NumberOrString::String(remark.kind.clone())),
            source: Some(SOURCE.to_owned()),
            message: format!("{word}: {}", remark.message),
            ..Diagnostic::default()
        }));
    }
    // The last page's marks would stay in the editor's list of problems.
    let uri = Uri::from_file_path(page).filter(|_| !diagnostics.is_empty());
    std::mem::replace(&mut client.documents.lock().marked_page, uri.clone())
        .inspect(|old| publish(client, old, &[]));
    uri.inspect(|uri| publish(client, uri, &diagnostics));
}

pub fn follow(client: &Client, params: &DidChangeTextDocumentParams) {
    let mut documents = client.documents.lock();
    let path = documents.get(&params.text_document.uri).map(|it| it.path.clone());
    let Some((uri, diagnostics)) = path.and_then(|it| documents.findings.get_mut(&it)) else {
        return;
    };
    let before = diagnostics.clone();
    for change in &params.content_changes {
        diagnostics.retain_mut(|diagnostic| shift(&mut diagnostic.range, change));
    }
    if *diagnostics != before {
        publish(client, uri, diagnostics);
    }
}

/// Moves a range of one line past a change. False if the change touches that line.
fn shift(range: &mut Range, change: &TextDocumentContentChangeEvent) -> bool {
    let Some(Range { start, end }) = change.range else { return false };
    let adds_lines_below = start >= range.end && change.text.starts_with(['\r', '\n']);
    if start.line > range.end.line || adds_lines_below {
        return true;
    }
    let keeps_start =
        change.text.ends_with('\n') || (change.text.is_empty() && start.character == 0);
    if end.line > range.start.line
        || (end.line == range.start.line && !(end.character == 0 && keeps_start))
    {
        return false;
    }
    let added = change.text.matches('\n').count() as u32;
    range.start.line = range.start.line - end.line.saturating_sub(start.line) + added;
    range.end.line = range.start.line;
    true
}

fn publish(client: &Client, uri: &Uri, diagnostics: &[Diagnostic]) {
    let params = json!({"uri": uri, "diagnostics": diagnostics});
    client.connection.notify("textDocument/publishDiagnostics", params);
}
