//! The lines that retrieval returns, and how a model is shown them.

use std::fmt::Write;
use std::path::PathBuf;

use serde::Serialize;

use crate::text::BYTE_ORDER_MARK;

/// Exactly the lines from `start_line` to `end_line`, counted from 1, inclusive.
#[derive(Debug, Clone, Serialize)]
pub struct Snippet {
    /// Absolute for a dependency outside the project.
    pub path: PathBuf,
    pub start_line: usize,
    pub end_line: usize,
    pub text: String,
    pub reason: String,
}

/// Snippets as a model reads them, with paths and line numbers.
pub fn render(snippets: &[Snippet]) -> String {
    let mut out = String::new();
    let mut above: Option<&Snippet> = None;
    for snippet @ Snippet { path, start_line, end_line, text, reason } in snippets {
        let gap = if out.is_empty() { "" } else { "\n" };
        _ = match above.replace(snippet).filter(|above| above.path == *path) {
            Some(above) if above.reason == *reason => writeln!(out, "..."),
            Some(_) => writeln!(out, "... ({reason})"),
            None => writeln!(out, "{gap}{}:{start_line}-{end_line} ({reason})", path.display()),
        };
        for (number, line) in (*start_line..).zip(text.trim_start_matches(BYTE_ORDER_MARK).lines())
        {
            _ = writeln!(out, "{number}|{line}");
        }
    }
    out
}
