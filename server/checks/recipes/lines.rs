//! Reads findings, and the repairs that come with them, out of a tool's text.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::recipe::Recipe;
use crate::checks::finding::{Finding, Stage, Suggestion};
use crate::checks::report::Report;
use crate::project::{from_root, text_of};
use crate::run::{Note, Severity, Span};
use crate::shadow::View;
use crate::text::{BYTE_ORDER_MARK, Edit, Lines, Point};

/// GCC's and Clang's `-fdiagnostics-parseable-fixits`. The columns count bytes from 1.
static FIX_IT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?m)^fix-it:"(.*?)":\{(\d+):(\d+)-(\d+):(\d+)\}:"(.*)"$"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// GCC prints this before an error in a template.
static REQUIRED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?m)^(?<file>\S.*?):(?<line>\d+):(?<column>\d+): +(?<message>required from here)$";
    Regex::new(pattern).expect("the pattern is valid")
});

pub fn read(view: &View, recipe: &Recipe, folder: &Path, report: &mut Report) {
    let Some(pattern) = &recipe.pattern else { return };
    let summary = recipe.summary.as_ref().and_then(|it| it.find(&report.output));
    let output = report.output[..summary.map_or(report.output.len(), |it| it.start())].to_owned();
    // Clang, which ends by saying what it has generated, counts a byte-order mark. GCC does not.
    let mark_columns = if output.ends_with(" generated.") { BYTE_ORDER_MARK.len() } else { 0 };
    let mut matches = pattern.captures_iter(&output).peekable();
    let (mut is_explained, mut last_end) = (report.succeeded, 0);
    while let Some(found) = matches.next() {
        let end = matches.peek().map_or(output.len(), |next| next.get_match().start());
        let rest = &output[found.get_match().end()..end];
        let lead = &output[last_end..found.get_match().start()];
        last_end = found.get_match().end();
        let required = REQUIRED.captures(lead).and_then(|it| {
            Some(Note { span: span(view, folder, &it)?, message: it["message"].to_owned() })
        });
        let Some(span) = span(view, folder, &found) else { continue };
        let span = in_bytes(view, recipe, &found, span);
        let detail = found.name("detail").map_or("", |it| it.as_str());
        let message = found["message"].to_owned() + detail;
        let message = message.trim_end();
        match found.name("severity").map(|it| it.as_str()) {
            Some("note") => {
                let notes = report.findings.last_mut().map(|it| &mut it.diagnostic.notes);
                notes.into_iter().for_each(|it| {
                    it.push(Note { span: span.clone(), message: message.to_owned() });
                });
            }
            word => {
                let is_warning = word.is_some_and(|it| it.eq_ignore_ascii_case("warning"));
                let severity = if is_warning { Severity::Warning } else { Severity::Error };
                is_explained |= severity == Severity::Error;
                let mut finding = Finding::new(recipe.tool(), span, severity, message);
                finding.diagnostic.code = found.name("code").map(|it| it.as_str().to_owned());
                finding.stage = stage(recipe, &finding, &found[0]);
                finding.diagnostic.notes.extend(required);
                report.findings.push(finding);
            }
        }
        if let Some(finding) = report.findings.last_mut() {
            finding.suggestions.extend(fix_it(view, folder, message, rest, mark_columns));
        }
    }
    for finding in &mut report.findings {
        if finding.suggestions.is_empty() {
            finding.suggestions.extend(respelling(view, recipe, finding));
        }
        if let Some(span) = replaced_span(view, finding) {
            finding.diagnostic.span = span;
        }
    }
    if !is_explained {
        report.broke();
    }
}

/// Repeats an error in a macro or a template where the project uses that, since either may be at
/// fault. An error outside the project is at least laid at the door of the `unit`.
pub fn at_place_of_use(error: &Finding, unit: &Path) -> Option<Finding> {
    let is_use = |note: &&Note| {
        let phrases = ["in expansion of macro", "required from here", "requested here"];
        note.span.path.is_relative() && phrases.iter().any(|it| note.message.contains(it))
    };
    let used = error.diagnostic.notes.iter().rfind(is_use).map(|note| note.span.clone());
    let span = used.or_else(|| error.path().is_absolute().then(|| Span::line(unit, 1)))?;
    let mut copy = error.clone();
    let span = std::mem::replace(&mut copy.diagnostic.span, span);
    copy.diagnostic.notes = vec![Note { span, message: "the error arises here".to_owned() }];
    (error.is_error() && copy.path() != error.path()).then_some(copy)
}

fn span(view: &View, folder: &Path, found: &Captures) -> Option<Span> {
    let number = |name| found.name(name)?.as_str().parse::<usize>().ok();
    let byte_column = number("column").unwrap_or(1).saturating_sub(1);
    let start = Point { line: number("line")?, byte_column };
    Some(Span::reported(from_root(view, folder, &found["file"]), start, start))
}

/// Corrects a column that is given by a caret, or that counts characters and tab stops.
fn in_bytes(view: &View, recipe: &Recipe, found: &Captures, span: Span) -> Span {
    let (wanted, tab_width) = match (found.name("indent"), recipe.tab_width) {
        (Some(indent), _) => (indent.len(), 1),
        (None, Some(tab_width)) => (span.start.byte_column, tab_width),
        (None, None) => return span,
    };
    let text = if span.path.is_relative() { text_of(view, &span.path) } else { "".into() };
    let mut column = 0;
    let is_reached = |(_, letter): &(usize, char)| {
        let is_reached = column >= wanted;
        column += if *letter == '\t' { tab_width - column % tab_width } else { letter.len_utf16() };
        is_reached
    };
    let line = Lines::new(&text).line(span.start.line);
    let byte_column = line.char_indices().find(is_reached).map_or(line.len(), |it| it.0);
    let start = Point { byte_column, ..span.start };
    Span::reported(span.path, start, start)
}

/// Tools count columns in bytes, letters or cells, so what a repair replaces is the surer place.
fn replaced_span(view: &View, finding: &Finding) -> Option<Span> {
    let [(path, edit)] = finding.suggestions.first()?.edits.as_slice() else { return None };
    let text = text_of(view, path);
    let [start, end] =
        [edit.byte_range.start, edit.byte_range.end].map(|it| Lines::new(&text).point(it));
    let is_here = path == finding.path() && start.line == finding.line() && start < end;
    is_here.then(|| Span { path: path.clone(), start, end })
}

fn stage(recipe: &Recipe, finding: &Finding, printed: &str) -> Stage {
    let rule = recipe.stages.iter().find(|rule| rule.matches.is_match(printed));
    let stage = rule.map(|rule| rule.stage).or(recipe.stage);
    stage.filter(|_| finding.is_error()).unwrap_or(Stage::Lint)
}

fn respelling(view: &View, recipe: &Recipe, finding: &Finding) -> Option<Suggestion> {
    let names = recipe.respelling.as_ref()?.captures(&finding.diagnostic.message)?;
    let (old, new, text) = (&names["old"], &names["new"], text_of(view, finding.path()));
    let lines = Lines::new(&text);
    // However a tool counts its columns, they are never more than the bytes.
    let from = lines.offset(finding.diagnostic.span.start);
    let rest = text.get(from..lines.byte_range(finding.line(), finding.line()).end)?;
    let start = from + rest.find(old)?;
    let edit = Edit { byte_range: start..start + old.len(), new_text: new.to_owned() };
    let title = format!("a similar name exists: `{new}`");
    Some(Suggestion { title, edits: vec![(finding.path().into(), edit)], is_certain: false })
}

/// All the fix-its in `output`, which are the parts of one repair.
fn fix_it(
    view: &View,
    folder: &Path,
    title: &str,
    output: &str,
    mark_columns: usize,
) -> Option<Suggestion> {
    let edit = |found: Captures| {
        let [name, first_line, first_column, last_line, last_column, new] = found.extract().1;
        let path = Some(from_root(view, folder, unescape(name)?)).filter(|it| it.is_relative())?;
        let text = text_of(view, &path);
        let offset = |line: &str, column: &str| {
            let (line, column) = (line.parse().ok()?, column.parse::<usize>().ok()?);
            let mut byte_column = column.checked_sub(1)?;
            if line == 1 && text.starts_with(BYTE_ORDER_MARK) {
                byte_column = byte_column.saturating_sub(mark_columns) + BYTE_ORDER_MARK.len();
            }
            Some(Lines::new(&text).offset(Point { line, byte_column }))
        };
        let byte_range = offset(first_line, first_column)?..offset(last_line, last_column)?;
        let new_text =
            crate::text::with_line_ending(&unescape(new)?, crate::text::line_ending(&text));
        Some((path, Edit { byte_range, new_text }))
    };
    let edits: Vec<_> = FIX_IT.captures_iter(output).map(edit).collect::<Option<_>>()?;
    (!edits.is_empty()).then(|| Suggestion { title: title.to_owned(), edits, is_certain: false })
}

/// The inside of a C string, in which a compiler writes other bytes than ASCII's in octal.
pub fn unescape(text: &str) -> Option<String> {
    static ESCAPE: LazyLock<regex::bytes::Regex> = LazyLock::new(|| {
        regex::bytes::Regex::new(r"\\([0-3][0-7]{2}|.)").expect("the pattern is valid")
    });
    let bytes =
        ESCAPE.replace_all(text.as_bytes(), |found: &regex::bytes::Captures| match &found[1] {
            b"n" => vec![b'\n'],
            b"t" => vec![b'\t'],
            digits @ [b'0'..=b'3', _, _] => {
                vec![digits.iter().fold(0, |sum, it| sum * 8 + (it - b'0'))]
            }
            other => other.to_vec(),
        });
    String::from_utf8(bytes.into_owned()).ok()
}
