//! The syntax errors that a call introduced, leaving out those that were there before.

use std::fmt::Write;

use super::{excerpt, files, output};
use crate::context::syntax::{Language, SyntaxError};
use crate::shadow::View;
use crate::text::{self, Lines};

const MAX_SHOWN: usize = 4;
const MAX_COMPARED: usize = 200;
const MAX_PARSED_BYTES: usize = 1 << 20;

/// Lines to add to a result. Empty if there is none.
pub fn introduced(before: &View, after: &View) -> String {
    let mut report = String::new();
    for change in files::changes(before, after).changes {
        let (Some(language), Some(new)) = (Language::of(&change.path), &change.after) else {
            continue;
        };
        for error in new_errors(language, change.before.as_deref().unwrap_or_default(), new)
            .iter()
            .take(MAX_SHOWN)
        {
            let (path, line) = (change.path.display(), error.start.line);
            let code = output::clip(Lines::new(new).line(line), 160);
            _ = write!(
                report,
                "\nNew syntax error at {path}:{line}: {}\n{line}|{code}",
                error.message
            );
        }
    }
    report
}

fn new_errors(language: &Language, old: &str, new: &str) -> Vec<SyntaxError> {
    // Most edits are sound, which an excerpt is enough to show.
    if new.len() > MAX_PARSED_BYTES
        || excerpt::around(old, new).is_some_and(|[old, new]| language.are_sound(&old, &new))
    {
        return Vec::new();
    }
    let mut errors = language.syntax_errors(new);
    errors.truncate(MAX_COMPARED);
    if !errors.is_empty() {
        let known = language.syntax_errors(old);
        let (edits, lines) = (text::minimal_edits(old, new), Lines::new(new));
        let line_of = |old_offset| lines.point(text::map_offset(&edits, old_offset)).line;
        // Recovery can move an old error about, within the lines that were already broken.
        let was_there = |error: &SyntaxError, old_error: &SyntaxError| {
            let (line, range) = (error.start.line, &old_error.range);
            let is_edited = edits.iter().any(|edit| line_of(edit.byte_range.start) == line);
            text::map_offset(&edits, range.start) == error.range.start
                || !is_edited && (line_of(range.start)..=line_of(range.end)).contains(&line)
        };
        errors.retain(|error| !known.iter().any(|old_error| was_there(error, old_error)));
    }
    errors
}
