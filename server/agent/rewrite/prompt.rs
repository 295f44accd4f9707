//! The one message of a rewrite. It is short, since a small model loses its way in a long one.

use anyhow::Result;

use super::subject::{Subject, reindented};
use crate::agent::assignment::Problem;
use crate::agent::run::Run;
use crate::agent::window::{Share, Window, clip_to_tokens};
use crate::context;
use crate::run::Task;

pub const SYSTEM: &str = include_str!("../prompts/rewriter.md");

const MAX_ERROR_TOKENS: usize = 200;
const MAX_RELATED_TOKENS: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Body {
    Shown,
    /// A small model tends to copy the code that it is shown, with its fault.
    Withheld,
}

pub fn write(
    run: &Run,
    window: &Window,
    problem: &Problem,
    subject: &Subject,
    body: Body,
) -> Result<String> {
    let language = subject.language.map_or("", |it| it.name);
    let fenced = |code: &str| {
        let fence = "`".repeat(3 + code.matches("```").count().min(1));
        format!("{fence}{language}\n{}{fence}\n\n", reindented(code, subject.indentation(), ""))
    };
    let title = &subject.title;
    let mut text = related(run, subject, window.share(Share::Failure).min(MAX_RELATED_TOKENS))?;
    let error = clip_to_tokens(
        &error(problem, subject),
        window.share(Share::Failure).min(MAX_ERROR_TOKENS),
    );
    let is_plain_fix =
        matches!(run.assignment.task, Task::Fix { .. }) && run.assignment.is_as_given();
    let task = if is_plain_fix {
        String::new()
    } else {
        window.clip(Share::Instructions, &run.assignment.text) + "\n\n"
    };
    match subject.description().filter(|_| body == Body::Withheld && is_plain_fix) {
        Some(description) => {
            text += &format!("Write the function {title}.\n\n{}", fenced(description));
            text += &format!(
                "It must not fail like this:\n{error}\n\nReply with the complete function."
            );
        }
        None if error.is_empty() => {
            text += &format!(
                "{}{task}Change {title} in that way, and reply with all of it.",
                fenced(subject.code())
            );
        }
        None => {
            text += &format!(
                "This code has a bug:\n\n{}{task}It fails with:\n{error}\n\n",
                fenced(subject.code())
            );
            text += &format!("Fix the bug, and reply with the whole corrected {title}.");
        }
    }
    anyhow::ensure!(
        context::estimate_tokens(&text) <= window.room(),
        "{title} does not fit the model's context window; raise `--context-window`"
    );
    Ok(text)
}

/// The definitions that the subject uses.
fn related(run: &Run, subject: &Subject, budget_tokens: usize) -> Result<String> {
    let own_tokens = context::estimate_tokens(subject.code());
    let snippets = context::around(
        &run.view,
        std::slice::from_ref(&subject.place),
        own_tokens + budget_tokens,
    )?;
    // Callers and tests come back too, and would only distract.
    let is_elsewhere = |snippet: &context::Snippet| {
        let name = subject.symbol.as_ref().map(|it| it.name.as_str());
        name.is_some_and(|name| !snippet.text.contains(name))
            && !subject.code().contains(snippet.text.trim())
    };
    let used = snippets.iter().filter(|it| is_elsewhere(it));
    let code: String = used.map(|it| it.text.trim_end().to_owned() + "\n").collect();
    Ok(if code.is_empty() {
        code
    } else {
        format!("These are defined elsewhere:\n{}\n", clip_to_tokens(&code, budget_tokens))
    })
}

/// The diagnostics within the subject or else, of a command's output, the lines that tell the cause.
fn error(problem: &Problem, subject: &Subject) -> String {
    let is_inside = |span: &crate::run::Span| {
        let line = span.start.line;
        span.path == subject.path
            && subject.symbol.as_ref().map_or(line == subject.place.start.line, |it| {
                (it.first_line..=it.last_line).contains(&line)
            })
    };
    if let Some(target) = problem.targets.iter().find(|target| is_inside(&target.span)) {
        return target.full_text();
    }
    let tells_cause = |line: &&str| {
        let line = line.trim_start();
        let is_summary = ["FAILED", "error: test failed", "error: could not compile"]
            .iter()
            .any(|it| line.starts_with(it));
        !is_summary
            && (["E ", "> ", "left:", "right:"].iter().any(|it| line.starts_with(it))
                || ["Error", "error", "assert"].iter().any(|it| line.contains(it)))
    };
    let mut lines: Vec<&str> = problem
        .report
        .lines()
        .filter(tells_cause)
        .map(|line| line.trim_start_matches("E  ").trim_start_matches(['>', ' ']))
        .collect();
    let mut seen = std::collections::HashSet::new();
    lines.retain(|line| seen.insert(*line));
    if lines.is_empty() { problem.report.trim().to_owned() } else { lines.join("\n") }
}
