//! Says which changed lines the tests ran. They are counted in the run that the verdict needs anyway.
//!
//! Invariant: this only adds notes. A run that the measuring may have spoilt is made again without it.

use std::path::Path;

use anyhow::Result;

use super::{has_compile_error, test_code, tests_of};
use crate::checks::{About, Check, Coverage, Report, Role, TestEnding};
use crate::project::text_of;
use crate::shadow::{Command, Shadow, View};
use crate::text::Lines;
use crate::verify::Verifier;
use crate::verify::case::Case;
use crate::verify::changes::Changes;
use crate::verify::trial::Trial;

/// For each of the two notes.
const MAX_FILES_NAMED: usize = 20;

/// The same tests, with their lines counted.
struct Measured<'a>(&'a dyn Check);

impl Check for Measured<'_> {
    fn about(&self) -> &About {
        self.0.about()
    }

    fn run(&self, shadow: &Shadow, view: &View) -> Result<Report> {
        self.0.measure(shadow, view)
    }

    fn fetch(&self, shadow: &Shadow, view: &View) -> Option<Command> {
        self.0.fetch(shadow, view)
    }
}

impl Verifier {
    /// Runs the tests, whose report the runner then remembers. So it must come before any other run.
    pub(in crate::verify) fn measure(
        &mut self,
        case: &mut Case,
        check: &dyn Check,
        view: &View,
        trial: &Trial,
    ) -> Result<()> {
        let is_wanted =
            self.runner.shadow.config.settings.coverage && check.about().role == Role::Tests;
        if !is_wanted || has_compile_error(check, trial) {
            return Ok(());
        }
        let report = self.runner.report(&Measured(check), view)?;
        let Some(coverage) = &report.coverage else { return Ok(()) };
        let is_spoilt = self.may_be_spoilt(check, view, &report)?;
        if is_spoilt {
            self.runner.forget(check, view);
        }
        match coverage {
            Coverage::Unknown(why) => case.notes.push(format!("Coverage is unknown: {why}.")),
            Coverage::Lines(_) if is_spoilt => {
                case.notes.push("Coverage is unknown: not every test ran while measured.".into());
            }
            Coverage::Lines(files) => {
                let changes = Changes::new(view);
                for (wanted, verb) in [(true, "ran"), (false, "did not run")] {
                    let places = files.iter().filter_map(|(path, counted)| {
                        let mut lines = changed_code(view, &changes, path);
                        lines.retain(|line| counted.get(line) == Some(&wanted));
                        (!lines.is_empty()).then(|| format!("{}:{}", path.display(), spans(&lines)))
                    });
                    case.notes.extend(note(verb, places.collect()));
                }
            }
        }
        Ok(())
    }

    /// A test that newly fails is no reason, since it gets a second, plain run in any case.
    fn may_be_spoilt(&mut self, check: &dyn Check, view: &View, report: &Report) -> Result<bool> {
        let after = tests_of(report);
        if after.unloaded.contains_key("") || after.ended_early {
            return Ok(true);
        }
        let skipped = || after.with(TestEnding::Skipped).map(|(id, _)| id);
        let has_gaps = skipped().count() + after.unloaded.len() > 0;
        if !has_gaps || !self.needs_baseline(view, &after) {
            return Ok(false);
        }
        let before = self.baseline_tests(check, view, &after)?;
        Ok(skipped().any(|id| before.ending(id) != Some(TestEnding::Skipped))
            || after.unloaded.keys().any(|file| !before.unloaded.contains_key(file)))
    }
}

/// The written lines that are not those of tests, in order.
fn changed_code(view: &View, changes: &Changes, path: &Path) -> Vec<usize> {
    let mut written = changes.written_lines(path);
    if written.is_empty() || test_code::is_test_file(path) {
        return Vec::new();
    }
    let text = text_of(view, path);
    let lines = Lines::new(&text);
    for range in test_code::ranges(path, &text) {
        let tests = lines.point(range.start).line..=lines.point(range.end).line;
        written.retain(|line| !tests.contains(line));
    }
    written.dedup();
    written
}

fn note(verb: &str, mut places: Vec<String>) -> Option<String> {
    if places.len() > MAX_FILES_NAMED {
        let more = places.split_off(MAX_FILES_NAMED).len();
        places.push(format!("{more} more"));
    }
    (!places.is_empty())
        .then(|| format!("Changed lines that the tests {verb}: {}.", places.join("; ")))
}

/// Such as "3-5, 9".
fn spans(lines: &[usize]) -> String {
    let spans = lines.chunk_by(|a, b| a + 1 == *b).map(|span| match span {
        [first, .., last] => format!("{first}-{last}"),
        _ => span[0].to_string(),
    });
    spans.collect::<Vec<_>>().join(", ")
}
