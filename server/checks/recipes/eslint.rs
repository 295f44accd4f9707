//! Reads ESLint's JSON.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::checks::finding::{Finding, Stage, Suggestion};
use crate::checks::report::Report;
use crate::project::{from_root, text_of};
use crate::run::{Severity, Span};
use crate::shadow::View;
use crate::text::{BYTE_ORDER_MARK, Edit, Lines};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    file_path: PathBuf,
    messages: Vec<Message>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    rule_id: Option<String>,
    severity: u8,
    message: String,
    /// There is none in the notice that a file is ignored.
    line: Option<usize>,
    column: Option<usize>,
    #[serde(default)]
    fatal: bool,
    fix: Option<Fix>,
}

#[derive(Deserialize)]
struct Fix {
    /// In UTF-16 units, after any byte-order mark.
    range: [isize; 2],
    text: String,
}

pub fn read(view: &View, folder: &Path, stdout: &str, report: &mut Report) {
    let Ok(files) = serde_json::from_str::<Vec<File>>(stdout) else { return report.broke() };
    for File { file_path, messages } in files {
        let path = from_root(view, folder, file_path);
        if messages.iter().all(|it| it.line.is_some()) {
            report.findings.extend(messages.into_iter().map(|it| finding(view, &path, it)));
            report.read.insert(path);
        }
    }
    if !report.succeeded && report.findings.is_empty() {
        report.broke();
    }
}

fn finding(view: &View, path: &Path, message: Message) -> Finding {
    let text = text_of(view, path);
    let line = message.line.unwrap_or(1);
    let mut span = Span::line(path, line);
    let units = message.column.unwrap_or(1).saturating_sub(1);
    span.start.byte_column = byte_offset(Lines::new(&text).line(line), units);
    span.end = span.start;
    let severity = if message.severity == 2 { Severity::Error } else { Severity::Warning };
    let mut finding = Finding::new("eslint", span, severity, &message.message);
    finding.is_required = true;
    finding.stage = if message.fatal { Stage::Syntax } else { Stage::Lint };
    finding.diagnostic.code = message.rule_id;
    finding.suggestions.extend(message.fix.map(|Fix { range, text: new_text }| {
        let [start, end] =
            range.map(|it| usize::try_from(it).map_or(0, |it| byte_offset(&text, it)));
        let edits = vec![(path.to_owned(), Edit { byte_range: start..end, new_text })];
        Suggestion { title: message.message, edits, is_certain: true }
    }));
    finding
}

fn byte_offset(text: &str, utf16_offset: usize) -> usize {
    let body = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
    let units: Vec<u16> = body.encode_utf16().take(utf16_offset).collect();
    text.len() - body.len() + String::from_utf16_lossy(&units).len()
}
