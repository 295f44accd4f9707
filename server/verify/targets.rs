//! Which findings a task is about.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use crate::checks::finding::{Finding, Stage};
use crate::checks::{Check, SharedCheck};
use crate::context::syntax::Language;
use crate::project::{package_around, text_of};
use crate::run::{Diagnostic, Scope, Severity, Span};
use crate::shadow::View;
use crate::verdict::{LanguageRules, causes};

#[derive(Default)]
pub struct Targets {
    /// Each as the baseline found it, with the key of the check that did.
    pub findings: Vec<(String, Finding)>,
    /// The commands that failed at the start and must pass.
    pub commands: Vec<SharedCheck>,
    /// The commands in which an existing change mends some failure. They need not pass.
    pub mended: Vec<SharedCheck>,
    /// An editor's diagnostic that no check reports.
    pub unreproduced: Option<Diagnostic>,
    /// The errors that a fix uncovers under this path are targets too.
    pub area: Option<PathBuf>,
}

impl Targets {
    /// Those that `check` found.
    pub fn of(&self, check: &dyn Check) -> impl Iterator<Item = &Finding> {
        let key = check.about().key();
        self.findings.iter().filter(move |(from, _)| *from == key).map(|(_, finding)| finding)
    }
}

/// The path under which every problem is to be fixed, where the scope is more than one place.
pub fn area(view: &View, scope: &Scope) -> Option<PathBuf> {
    match scope {
        Scope::Diagnostic(_) | Scope::Line { .. } => None,
        Scope::Everywhere(_) => Some(PathBuf::new()),
        Scope::File(path) | Scope::Folder(path) => Some(path.clone()),
        Scope::Package(folder) => Some(package_around(view, folder)),
    }
}

/// The findings that `scope` asks to have fixed.
pub fn select(
    view: &View,
    scope: &Scope,
    mut found: Vec<(String, Finding)>,
) -> Vec<(String, Finding)> {
    found.retain(|(_, finding)| finding.path().is_relative());
    let only = |is_kept: &dyn Fn(&Finding) -> bool| -> Vec<_> {
        found.iter().filter(|(_, finding)| is_kept(finding)).cloned().collect()
    };
    let first_of = |choices: &[&dyn Fn(&Finding) -> bool]| {
        let mut selections = choices.iter().map(|is_kept| only(*is_kept));
        selections.find(|selection| !selection.is_empty()).unwrap_or_default()
    };
    let area = area(view, scope).unwrap_or_default();
    let is_inside =
        |it: &Finding| it.path().starts_with(&area) && it.diagnostic.severity != Severity::Hint;
    match scope {
        Scope::Diagnostic(diagnostic) => {
            let function = function_around(view, &diagnostic.span);
            let ranked =
                found.iter().filter_map(|it| Some((distance(diagnostic, &function, &it.1)?, it)));
            ranked
                .min_by_key(|(distance, _)| *distance)
                .map(|it| it.1.clone())
                .into_iter()
                .collect()
        }
        Scope::Line { path, line } => first_of(&[
            &|it| it.path() == path && it.line() == *line,
            &|it| it.path() == path && it.covers_line(*line),
            &|it| it.is_error() && points_to(it, path, *line),
        ]),
        Scope::Everywhere(first) => {
            let first = select(view, first, found.clone());
            only(&|it| first.iter().any(|(_, first)| causes::recurs_as(first, it)))
        }
        Scope::File(_) => first_of(&[&|it| is_inside(it) && !it.is_advisory, &is_inside]),
        Scope::Folder(_) => only(&|it| is_inside(it) && !it.is_advisory),
        // An error in a package that this one depends on stops its build too.
        Scope::Package(_) => {
            let has_error = found.iter().any(|(_, it)| it.is_required && it.is_error());
            let is_blocker = |it: &Finding| {
                it.is_error()
                    && LanguageRules::lists_source(|it| &it.blocking_tools, &it.diagnostic)
            };
            only(&|it| {
                is_blocker(it)
                    || (is_inside(it) && !it.is_advisory && (it.is_required || !has_error))
            })
        }
    }
}

fn points_to(finding: &Finding, path: &Path, line: usize) -> bool {
    finding.diagnostic.notes.iter().any(|it| it.span.path == path && it.span.start.line == line)
}

/// The lines of the function that `span` starts in, or else its first line.
fn function_around(view: &View, span: &Span) -> RangeInclusive<usize> {
    let line = span.start.line;
    let outline = Language::of(&span.path).map(|it| it.outline(&text_of(view, &span.path)));
    let function = outline.and_then(|outline| {
        let symbol = &outline.symbols[outline.enclosing_line(line)?];
        symbol.kind.is_callable().then_some(symbol.first_line..=symbol.last_line)
    });
    function.unwrap_or(line..=line)
}

/// How far a finding is from being the diagnostic that an editor shows, if it can be that at all.
fn distance(
    shown: &Diagnostic,
    function: &RangeInclusive<usize>,
    finding: &Finding,
) -> Option<(u8, usize, usize)> {
    let (span, own) = (&shown.span, &finding.diagnostic);
    let headline =
        |it: &Diagnostic| it.message.lines().next().unwrap_or_default().trim().to_owned();
    let code = |it: &Diagnostic| {
        let (code, mut prefixes) =
            (it.code.as_ref()?, LanguageRules::all().flat_map(|it| &it.code_prefixes));
        Some(prefixes.find_map(|it| code.strip_prefix(it)).unwrap_or(code).to_owned())
    };
    let has_code = code(shown).is_some() && code(shown) == code(own);
    let has_message = headline(shown) == headline(own);
    let is_in_file = span.path == own.span.path;
    let is_on_line = is_in_file && finding.covers_line(span.start.line);
    let lines_apart = span.start.line.abs_diff(finding.line());

    // A server may mark a body's closing brace, say, where the compiler marks the return type.
    let relocates = LanguageRules::lists_source(|it| &it.relocating_servers, shown);
    let is_moved = relocates && is_in_file && function.contains(&finding.line());
    // Every parser has its own words for a syntax error, and some servers have for any error.
    let rewords = LanguageRules::lists_source(|it| &it.rewording_servers, shown);
    let is_reworded = match finding.stage == Stage::Syntax {
        true if relocates => is_in_file && lines_apart <= 1,
        _ if rewords => is_on_line && finding.is_error(),
        is_syntax => is_on_line && is_syntax,
    };
    let rank = match () {
        () if is_on_line && has_message => 0,
        // The editor's diagnostic can be older than the text, and so some lines off.
        () if is_in_file && has_message && (has_code || shown.code.is_none()) && !is_on_line => 2,
        () if is_on_line && has_code => 1,
        () if has_code && points_to(finding, &span.path, span.start.line) => 3,
        () if is_reworded && shown.severity == Severity::Error => 4,
        () if is_moved && has_code => 5,
        () => return None,
    };
    Some((rank, lines_apart, span.start.byte_column.abs_diff(own.span.start.byte_column)))
}
