//! Notices tests that the sandbox cut off from a service, or that lack a dependency.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use crate::checks::{Report, TestEnding, TestResult, TestRun};
use crate::project::text_of;
use crate::shadow::View;
use crate::text::{count, words};
use crate::verify::Verifier;
use crate::verify::case::Case;

const REMEDY: &str = "give a trusted [[check]] `network`, and `env` or `env_files`, to let them";

static SKIPPED_FOR_A_SERVICE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)connect|reach|network|internet|offline|database|\bdb\b|server|postgres|mysql|redis|mongo|docker|_url\b";
    Regex::new(pattern).expect("the pattern is valid")
});

static FAILED_TO_CONNECT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i)connection ?refused|network ?(is )?unreachable|name resolution|could not connect|failed to lookup address";
    Regex::new(pattern).expect("the pattern is valid")
});

impl Verifier {
    /// Whether the tests that bear on the change could do their work.
    pub(super) fn weigh_access(
        &mut self,
        case: &mut Case,
        view: &View,
        run: &TestRun,
    ) -> Result<bool> {
        let none_passed = run.with(TestEnding::Passed).count() == 0;
        let mut is_whole = true;
        for (file, cause) in run.unloaded.iter().filter(|(file, _)| !file.is_empty()) {
            let missing = cause.lines().rev().find_map(|line| line.split_once("No module named "));
            if let Some((_, module)) =
                missing.filter(|_| none_passed || bears_on(view, file.as_ref()))
            {
                case.doubt(format!("{file} needs the module {module}; install it with pip"));
                is_whole = false;
            }
        }

        let is_cut_off = |it: &&TestResult| match it.ending {
            TestEnding::Skipped => SKIPPED_FOR_A_SERVICE.is_match(&it.detail),
            TestEnding::Failed => FAILED_TO_CONNECT.is_match(&it.detail),
            TestEnding::Passed => false,
        };
        let cut_off: Vec<_> = run.results.values().filter(is_cut_off).collect();
        if cut_off.is_empty() || self.has_connected_check(view)? {
            return Ok(is_whole);
        }
        // A Rust test that is ignored is so on every machine, whatever the reason given.
        let matters = |it: &&TestResult| match &it.file {
            Some(file) => none_passed || bears_on(view, file),
            None => it.ending == TestEnding::Failed,
        };
        let text =
            format!("{} could not connect in the sandbox; {REMEDY}", count(cut_off.len(), "test"));
        if cut_off.iter().any(matters) {
            case.doubt(text);
            return Ok(false);
        }
        case.notes.push(format!("{text}."));
        Ok(is_whole)
    }

    /// Whether a command that was given a network ran its tests with none cut off.
    fn has_connected_check(&mut self, view: &View) -> Result<bool> {
        for check in self.plan.fixed.clone().iter().filter(|check| check.has_network()) {
            let report = self.runner.report(&**check, view)?;
            if report.succeeded && cut_off_in(&report).is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// What to tell the user, where a command's output shows tests that could not connect.
pub fn cut_off_in(report: &Report) -> Option<String> {
    let is_cut_off =
        |line: &str| match line.split_once("SKIPPED").or(line.split_once("... skipped")) {
            Some((_, rest)) => {
                SKIPPED_FOR_A_SERVICE.is_match(rest.split_once(": ").map_or(rest, |it| it.1))
            }
            None => !report.succeeded && FAILED_TO_CONNECT.is_match(line),
        };
    let has_any = report.output.lines().any(is_cut_off);
    has_any.then(|| format!("tests could not connect in the sandbox; {REMEDY}"))
}

/// Whether a file of tests is changed, or names a changed module or is named after it.
fn bears_on(view: &View, file: &std::path::Path) -> bool {
    let text = text_of(view, file);
    view.proposal().changes.iter().any(|change| {
        let is_package = change.path.ends_with("__init__.py");
        let module =
            change.path.parent().filter(|_| is_package).unwrap_or(&change.path).file_stem();
        let module = module.unwrap_or_default().to_string_lossy();
        file.to_string_lossy().contains(&*module) || words(&text).any(|word| word == module)
    })
}
