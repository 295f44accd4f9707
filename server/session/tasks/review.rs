//! A review of the uncommitted change: the question, and the findings in its answer.

use std::path::{Component, Path};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use regex::Regex;

use crate::config::Config;
use crate::run::{Buffers, Diagnostic, Severity, Span, Task};
use crate::shadow::{Secrets, View, git};
use crate::text;

const MAX_FILES: usize = 200;
const MAX_DIFF_BYTES: usize = 256 << 10;

/// `None` where nothing differs from the last commit.
pub fn review(config: &Config, buffers: Buffers) -> Result<Option<Task>> {
    let root = &config.root;
    git::ensure_has_commit(root).context("a review needs a git repository with a commit")?;
    let mut paths = git::changed_files(root)?;
    paths.extend(buffers.keys().filter(|path| !git::is_ignored(root, path)).cloned());
    ensure!(
        paths.len() <= MAX_FILES,
        "more than {MAX_FILES} files have changed; commit or ignore some first"
    );

    let (view, secrets) = (View::new(root, buffers), Secrets::find(config));
    let mut diff = String::new();
    let is_inside =
        |path: &Path| !dunce::canonicalize(root.join(path)).is_ok_and(|it| it != root.join(path));
    for path in paths.iter().filter(|path| is_inside(path) && !secrets.is_secret_file(path)) {
        // What is not text cannot be reviewed.
        let Ok(after) = view.read(path) else { continue };
        let before = git::checked_out_text(root, path);
        if before.as_deref() != after.as_deref() {
            diff += &text::unified_diff(path, before.as_deref(), after.as_deref());
        }
        let limit = MAX_DIFF_BYTES >> 10;
        ensure!(
            diff.len() <= MAX_DIFF_BYTES,
            "the change is larger than {limit} KiB; commit a part first"
        );
    }
    let question =
        include_str!("../prompts/review_change.md").replace("{diff}", &secrets.redact(&diff));
    Ok((!diff.is_empty()).then_some(Task::Ask { question, selection: None }))
}

/// `None` where the answer is not in the form that was asked for.
pub fn findings(answer: &str) -> Option<Vec<Diagnostic>> {
    static FINDING: LazyLock<Regex> = LazyLock::new(|| {
        let place = r"^\s*(?:[-*]|\d+\.)?\s*[`*]*(?:\./)?([^`*:]+):(\d+)(?:[-:]\d+)?[`*]*:?";
        Regex::new(&format!(r"(?i){place}\s+(?:\**(error|warning|hint)\**:\**\s*)?(\S.*)"))
            .expect("a valid pattern")
    });
    let finding = |line| {
        let parts = FINDING.captures(line)?;
        let path = Path::new(&parts[1]);
        let is_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
        Some(Diagnostic {
            span: Span::line(path, parts[2].parse().ok().filter(|_| is_inside)?),
            severity: match parts.get(3).map(|it| it.as_str().to_lowercase()).as_deref() {
                Some("error") => Severity::Error,
                Some("hint") => Severity::Hint,
                _ => Severity::Warning,
            },
            source: None,
            code: None,
            message: parts[4].trim_end().to_owned(),
            notes: Vec::new(),
            rendered: None,
        })
    };
    let findings: Vec<_> = answer.lines().filter_map(finding).collect();
    (!findings.is_empty() || answer.to_lowercase().contains("no findings")).then_some(findings)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn findings_are_read_as_models_write_them() {
        let answer = "I found these:\n\
            src/a b.rs:3: error: off by one\n\
            - `./src/é.py:10-12`: **Hint**: unused\n\
            2. lib.rs:7:4: may divide by zero\n\
            ../outside.rs:1: error: no\n";
        let found = findings(answer).unwrap();
        let lines: Vec<_> = found.iter().map(|it| format!("{:?} {it}", it.severity)).collect();
        let wanted = [
            "Error src/a b.rs:3: off by one",
            "Hint src/é.py:10: unused",
            "Warning lib.rs:7: may divide by zero",
        ];
        assert_eq!(lines, wanted);
        assert_eq!(findings("No findings."), Some(vec![]));
        assert_eq!(findings("The loop looks wrong to me."), None);
    }
}
