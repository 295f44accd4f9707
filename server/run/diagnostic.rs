//! A problem that a tool or an editor reported, and where.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::text::Point;

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub path: PathBuf,
    pub start: Point,
    pub end: Point,
}

impl Span {
    /// From what a tool said, which may be line 0, an end before the start, or any number at all.
    pub fn reported(path: impl Into<PathBuf>, start: Point, end: Point) -> Self {
        const FAR: usize = 1 << 30;
        let [start, end] = [start, end]
            .map(|it| Point { line: it.line.clamp(1, FAR), byte_column: it.byte_column.min(FAR) });
        Self { path: path.into(), start, end: end.max(start) }
    }

    pub fn line(path: impl Into<PathBuf>, line: usize) -> Self {
        let start = Point { line, byte_column: 0 };
        Self::reported(path, start, start)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}", self.path.display(), self.start.line)
    }
}

/// Ordered from the most severe.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
    Hint,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub span: Span,
    pub severity: Severity,
    /// The tool that raised it, such as `rustc`, `clippy` or `Ruff`.
    pub source: Option<String>,
    pub code: Option<String>,
    pub message: String,
    pub notes: Vec<Note>,
    /// The tool's own full text, with its labels and help.
    pub rendered: Option<String>,
}

/// Another place that a diagnostic points to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    pub span: Span,
    pub message: String,
}

impl Diagnostic {
    /// Everything that is known of it, for a model to read.
    pub fn full_text(&self) -> String {
        if let Some(rendered) = &self.rendered {
            return rendered.trim_end().to_owned();
        }
        let further_lines = self.message.lines().skip(1).map(|line| format!("\n{line}"));
        let notes = self.notes.iter().map(|note| format!("\n  {}: {}", note.span, note.message));
        further_lines.chain(notes).fold(self.to_string(), |text, line| text + &line)
    }
}

/// One line.
impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}: {}", self.span, self.message.lines().next().unwrap_or_default())?;
        self.code.iter().try_for_each(|code| write!(formatter, " [{code}]"))
    }
}
