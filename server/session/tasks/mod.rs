//! The ready-made tasks that an editor offers, in the words that a model is given.

mod review;
mod source_line;

use std::path::Path;

use anyhow::{Context, Result};

use crate::checks::Test;
use crate::context::syntax::Language;
use crate::run::{Diagnostic, Scope, Span, Task};
use crate::shadow::View;

pub use review::{findings, review};
pub use source_line::{comment, defined_name, take_comment};

pub const FIND_A_BETTER_FIX: &str =
    "The change made so far is not the fix that I want. Find a better one.";

/// `first_line` is the text of the line on which `place` starts.
pub fn explain(place: Span, first_line: &str) -> Task {
    let question = about(include_str!("../prompts/explain.md"), &place, first_line);
    Task::Ask { question, selection: Some(place) }
}

pub fn test(place: Span, first_line: &str) -> Task {
    let instruction = about(include_str!("../prompts/write_tests.md"), &place, first_line);
    Task::Do { instruction, selection: Some(place) }
}

pub fn document(place: Span, first_line: &str) -> Task {
    let instruction = about(include_str!("../prompts/document.md"), &place, first_line);
    Task::Do { instruction, selection: Some(place) }
}

/// `text` is asked for only in a language that has tests.
pub fn is_in_test(path: &Path, text: impl FnOnce() -> String, line: usize) -> bool {
    Language::of(path).is_some() && Test::is_at(path, &text(), line)
}

/// Runs the test at `place`, and fixes what makes it fail.
pub fn fix_test(view: &View, place: &Span) -> Result<Task> {
    let text = view.show(&place.path)?.unwrap_or_default();
    let test = Test::at(&place.path, &text, place.start.line);
    let goal =
        test.with_context(|| format!("there is no test at {place}"))?.goal(view, &place.path)?;
    Ok(Task::Fix { scope: Scope::File(place.path.clone()), goal: Some(goal) })
}

pub fn explain_diagnostic(diagnostic: Diagnostic) -> Task {
    let question = include_str!("../prompts/explain_diagnostic.md")
        .replace("{diagnostic}", &diagnostic.full_text());
    Task::Ask { question, selection: Some(diagnostic.span) }
}

/// No check reproduces a review's finding, so to fix one is to carry out an instruction.
pub fn address(finding: Diagnostic) -> Task {
    let instruction =
        include_str!("../prompts/address_finding.md").replace("{finding}", &finding.message);
    Task::Do { instruction, selection: Some(finding.span) }
}

fn about(prompt: &str, place: &Span, first_line: &str) -> String {
    let subject = match defined_name(first_line).filter(|_| place.start.line == place.end.line) {
        Some(name) => format!("`{name}`"),
        None => format!("the code at {place}"),
    };
    prompt.trim_end().replace("{subject}", &subject)
}
