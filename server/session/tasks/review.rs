//! A review of the uncommitted change: the question, and the findings in its answer.

use std::path::{Component, Path};
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::Regex;

use crate::config::Config;
use crate::run::{Buffers, Diagnostic, Severity, Span, Task};
use crate::session::check::{Subject, collect};
use crate::shadow::Secrets;

const MAX_FILES: usize = 200;
const MAX_DIFF_BYTES: usize = 256 << 10;

/// `None` where nothing differs from the last commit.
pub fn review(config: &Config, buffers: Buffers) -> Result<Option<Task>> {
    let subject = Subject { buffers, ..Subject::default() };
    let (mut change, secrets) =
        (collect(&config.root, &subject)?.view.proposal(), Secrets::find(config));
    change.changes.retain(|it| !secrets.is_secret_file(&it.path));
    ensure!(
        change.changes.len() <= MAX_FILES,
        "more than {MAX_FILES} files have changed; commit or ignore some first"
    );
    let (diff, limit) = (change.diff(), MAX_DIFF_BYTES >> 10);
    ensure!(
        diff.len() <= MAX_DIFF_BYTES,
        "the change is larger than {limit} KiB; commit a part first"
    );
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
