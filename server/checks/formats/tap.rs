//! Reads the Test Anything Protocol, as Node's test runner and AVA write it.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::checks::report::{TestEnding, TestResult, TestRun};
use crate::project::from_root;
use crate::shadow::View;

pub fn is_in(output: &str) -> bool {
    output.lines().any(|line| line.starts_with("TAP version "))
}

pub fn parse(view: &View, folder: &Path, stdout: &str) -> TestRun {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        let point = r"(?<failed>not )?ok \d+ - (?<name>.*?)(?<skip> # (SKIP|TODO).*)?";
        let pattern = format!(r"(?m)^(?<indent> *)(# Subtest: (?<group>.*)|{point})\n");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let (mut run, mut groups) = (TestRun::default(), Vec::new());
    let mut lines = LINE.captures_iter(stdout).peekable();
    while let Some(line) = lines.next() {
        groups.truncate(line["indent"].len() / 4);
        let Some(name) = line.name("name").map(|it| it.as_str()) else {
            groups.push(line["group"].to_owned());
            continue;
        };
        let end = lines.peek().map_or(stdout.len(), |next| next.get_match().start());
        let detail = stdout[line.get_match().end()..end].trim();
        let ending = match (line.name("skip"), line.name("failed")) {
            (Some(_), _) => TestEnding::Skipped,
            (_, Some(_)) => TestEnding::Failed,
            _ => TestEnding::Passed,
        };
        let file = from_root(view, folder, name);
        let is_only_group = detail.contains("type: 'suite'")
            && (ending == TestEnding::Passed || detail.contains("'subtestsFailed'"));
        // A file stands in for its tests where it failed to load, or has reported none.
        if groups.is_empty() && view.read(&file).is_ok_and(|it| it.is_some()) {
            let cause = || (file.display().to_string(), comments(stdout));
            run.unloaded.extend((ending == TestEnding::Failed).then(cause));
        } else if !is_only_group {
            let id = groups.iter().map(String::as_str).chain([name]).collect::<Vec<_>>().join("::");
            let detail = if ending == TestEnding::Passed { "" } else { detail }.to_owned();
            run.add(id, TestResult { ending, file: None, detail });
        }
    }
    run.ended_early = !stdout.contains("\n1..");
    run
}

/// What the files of tests printed.
fn comments(tap: &str) -> String {
    let comments = tap.split_inclusive('\n').filter_map(|line| line.strip_prefix("# "));
    comments.filter(|line| !line.starts_with("Subtest: ")).collect()
}
