//! A judgement as the workflow commands of GitHub Actions.
//!
//! Invariant: every line is a command of Rein's own, and other text is only ever its escaped data.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::run::{Severity, Verdict};
use crate::session::check::{Judged, Problem};
use crate::text::inert;

/// `prefix` is the project's place in its repository.
pub fn commands(judged: &Judged, prefix: &Path) -> String {
    let evidence = &judged.evidence;
    let level = if matches!(evidence.verdict, Verdict::Verified | Verdict::Clean) {
        "notice"
    } else {
        "error"
    };
    let summary = [&[evidence.to_string()], &evidence.notes[..]].concat().join("\n");
    // GitHub shows only the first few annotations, so the verdict leads.
    let verdict = format!(
        "::{level} title={}::{}",
        property(&format!("Rein: {}", evidence.word())),
        data(&summary)
    );
    let annotations = judged.problems.iter().map(|it| annotation(it, prefix));
    Vec::from_iter([verdict].into_iter().chain(annotations)).join("\n")
}

/// Outside GitHub Actions there is no summary.
pub fn add_to_summary(markdown: &str) -> io::Result<()> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") else { return Ok(()) };
    writeln!(File::options().create(true).append(true).open(path)?, "{markdown}")
}

fn annotation(problem: &Problem, prefix: &Path) -> String {
    let level = if problem.severity() == Severity::Error { "error" } else { "warning" };
    let path = prefix.join(&problem.path);
    let file = property(&Vec::from_iter(path.iter().map(|it| it.to_string_lossy())).join("/"));
    let line = problem.line.map(|it| format!(",line={it}")).unwrap_or_default();
    let title = property(&format!("Rein: {} ({})", problem.label(), problem.kind));
    let message = format!("{}\n{}", problem.message, problem.detail);
    format!("::{level} file={file}{line},title={title}::{}", data(message.trim_end()))
}

fn data(text: &str) -> String {
    inert(text).replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
