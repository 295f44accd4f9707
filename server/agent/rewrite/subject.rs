//! Picks the code that the model is asked to write again.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::agent::assignment::Assignment;
use crate::context;
use crate::context::syntax::{Language, Symbol};
use crate::run::{Span, Task};
use crate::shadow::View;
use crate::text::{BYTE_ORDER_MARK, Lines};

const MAX_LINES: usize = 150;
/// On each side of a place that lies in no symbol of a fit size.
const NEARBY_LINES: usize = 10;
const SEARCH_TOKENS: usize = 2000;

pub struct Subject {
    pub path: PathBuf,
    pub language: Option<&'static Language>,
    /// The whole file, with line feeds for endings and no byte-order mark.
    pub file: String,
    /// Whole lines of `file`.
    pub byte_range: Range<usize>,
    pub symbol: Option<Symbol>,
    pub title: String,
    pub place: Span,
}

/// The likeliest first. A failing test is evidence, so the code that it calls stands in for it.
pub fn candidates(view: &View, places: &[Span], assignment: &Assignment) -> Result<Vec<Subject>> {
    let at_places = places.iter().filter_map(|place| Subject::at(view, place));
    let (mut chosen, evidence): (Vec<_>, Vec<_>) = at_places.partition(|subject| {
        let has_goal = matches!(assignment.task, Task::Fix { goal: Some(_), .. });
        let is_target = assignment.problem.targets.iter().any(|it| it.span == subject.place);
        let is_function = subject.symbol.as_ref().is_some_and(is_function_under_test);
        is_function || is_target && !has_goal || !matches!(assignment.task, Task::Fix { .. })
    });
    if chosen.is_empty() {
        chosen = called_by(view, places, &evidence)?;
    }
    if chosen.is_empty() {
        chosen = evidence;
    }
    let mut seen = std::collections::HashSet::new();
    chosen.retain(|it| seen.insert((it.path.clone(), it.byte_range.clone())));
    Ok(chosen)
}

fn is_function_under_test(symbol: &Symbol) -> bool {
    symbol.kind.is_callable() && !symbol.is_test
}

fn called_by(view: &View, places: &[Span], callers: &[Subject]) -> Result<Vec<Subject>> {
    let is_called = |name: &str| {
        let words =
            |code| str::split(code, |letter: char| !letter.is_alphanumeric() && letter != '_');
        callers.iter().flat_map(|caller| words(caller.code())).any(|word| word == name)
    };
    let mut called = Vec::new();
    for snippet in context::around(view, places, SEARCH_TOKENS)? {
        let Some((language, text)) =
            Language::of(&snippet.path).zip(view.read(&snippet.path).unwrap_or_default())
        else {
            continue;
        };
        let is_shown =
            |symbol: &Symbol| (snippet.start_line..=snippet.end_line).contains(&symbol.line);
        let symbols = language.outline(&text).symbols.into_iter();
        let functions =
            symbols.filter(|it| is_shown(it) && is_function_under_test(it) && is_called(&it.name));
        called.extend(
            functions.filter_map(|it| Subject::at(view, &Span::line(&snippet.path, it.line))),
        );
    }
    Ok(called)
}

impl Subject {
    fn at(view: &View, place: &Span) -> Option<Self> {
        let path: &Path = &place.path;
        (path.is_relative() && context::ensure_showable(view, path).is_ok()).then_some(())?;
        let file = view.read(path).ok()??.trim_start_matches(BYTE_ORDER_MARK).replace("\r\n", "\n");
        let (language, lines) = (Language::of(path), Lines::new(&file));
        let (first, last) =
            (place.start.line, place.end.line.min(lines.count()).max(place.start.line));
        let symbols = language.map(|it| it.outline(&file).symbols).unwrap_or_default();
        let fits = |it: &Symbol| {
            it.first_line <= first
                && last <= it.last_line
                && it.last_line - it.first_line < MAX_LINES
        };
        let symbol = symbols
            .into_iter()
            .filter(|it| it.body.is_some() && fits(it))
            .max_by_key(|it| (it.kind.is_callable(), it.first_line));
        let (first, last) = match &symbol {
            Some(symbol) => (symbol.first_line, symbol.last_line),
            None => (
                first.saturating_sub(NEARBY_LINES).max(1),
                (last + NEARBY_LINES).min(lines.count()).min(first + MAX_LINES),
            ),
        };
        let title = symbol
            .as_ref()
            .map_or(format!("lines {first} to {last} of {}", path.display()), |it| {
                format!("`{}`", it.name)
            });
        let byte_range = lines.byte_range(first, last);
        Some(Self {
            path: path.to_owned(),
            language,
            byte_range,
            symbol,
            title,
            place: place.clone(),
            file,
        })
    }

    pub fn code(&self) -> &str {
        &self.file[self.byte_range.clone()]
    }

    pub fn indentation(&self) -> &str {
        self.symbol.as_ref().map_or("", |_| indentation_of(self.code()))
    }

    /// A function's comments, signature and docstring. `None` unless they say what it is for.
    pub fn description(&self) -> Option<&str> {
        let symbol = self.symbol.as_ref().filter(|it| it.kind.is_callable())?;
        let body_start = symbol.body.as_ref()?.start;
        let body = &self.file[body_start..self.byte_range.end];
        let docstring = ["\"\"\"", "'''"]
            .iter()
            .find_map(|quotes| Some(body.strip_prefix(quotes)?.find(quotes)? + 2 * quotes.len()));
        (docstring.is_some() || symbol.first_line < symbol.line).then(|| {
            self.file[self.byte_range.start..body_start + docstring.unwrap_or(0)].trim_end()
        })
    }
}

pub fn indentation_of(code: &str) -> &str {
    let line = code.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    &line[..line.len() - line.trim_start().len()]
}

/// `code` moved from one indentation to another.
pub fn reindented(code: &str, from: &str, to: &str) -> String {
    let shift = |line: &str| match line.strip_prefix(from) {
        Some(rest) if !line.trim().is_empty() => format!("{to}{rest}\n"),
        _ => format!("{line}\n"),
    };
    code.lines().map(shift).collect()
}
