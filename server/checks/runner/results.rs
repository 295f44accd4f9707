//! Tells the formats apart in what a command printed and in the reports that it wrote.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use crate::checks::formats::{go_test, jest, junit, libtest, records, sarif, tap};
use crate::checks::report::{Report, TestRun};
use crate::shadow::View;

/// `files` holds each report after a record separator and a line with its name.
pub fn read(view: &View, folder: &Path, files: &str, report: &mut Report) {
    let (mut runs, mut logs) = (Vec::new(), Vec::new());
    for (name, text) in files.split('\u{1e}').filter_map(|file| file.split_once('\n')) {
        if name.ends_with(".records") {
            runs.push(records::parse(view, folder, text));
        } else if name.ends_with(".xml") {
            runs.extend(junit::parse(view, folder, text));
        } else if name.contains(".sarif") {
            logs.extend(sarif::parse(view, folder, text.trim_start_matches('\u{feff}').trim()));
        } else {
            runs.push(jest::parse(view, folder, text));
        }
    }
    if go_test::is_in(&report.output) {
        let (run, printed) = go_test::parse(&report.output);
        runs.push(run);
        report.output = printed;
    } else if libtest::is_in(&report.output) {
        runs.push(libtest::parse(&report.output, true));
    } else if tap::is_in(&report.output) {
        // Some runners write TAP with no name for a test, and then only the exit code is left.
        let run = tap::parse(view, folder, &report.output);
        runs.extend((!report.output.contains("\nok 1 ") || !run.results.is_empty()).then_some(run));
    } else if runs.is_empty() {
        runs.extend(junit::parse(view, folder, &report.output));
    }
    if logs.is_empty() {
        logs.extend(sarif::parse(view, folder, &report.output));
    }
    report.findings = logs.concat();
    // The command itself says which of its findings it refuses.
    for finding in &mut report.findings {
        finding.is_required = !report.succeeded;
    }
    match runs.into_iter().reduce(TestRun::merge) {
        Some(run) => report.set_tests(run),
        None => report.caveat = skips_in(&report.output),
    }
}

/// The skips that the summaries of unittest and its like admit to.
fn skips_in(output: &str) -> Option<String> {
    static SKIPS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\b(\d+) (?:skipped|ignored)\b|\bskipped=(\d+)").expect("the pattern is valid")
    });
    let counts = SKIPS.captures_iter(output).filter_map(|it| it.extract::<1>().1[0].parse().ok());
    let skips = counts.fold(0, usize::saturating_add);
    (skips > 0).then(|| format!("{skips} skipped"))
}
