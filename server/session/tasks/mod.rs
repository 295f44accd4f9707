//! The ready-made tasks that an editor offers, in the words that a model is given.

mod review;
mod source_line;

use crate::run::{Diagnostic, Span, Task};

pub use review::{findings, review};
pub use source_line::{comment, defined_name, take_comment};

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
