//! `add_test`: looks for a new test that fails without the fix and passes with it.
//!
//! Invariant: both results come from runs of the tests. The model's word counts for nothing.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::{roster, test_code, tests_of};
use crate::checks::{Check, Role, SharedCheck, TestEnding, TestRun};
use crate::project::text_of;
use crate::shadow::View;
use crate::text::words;
use crate::verify::Verifier;
use crate::verify::case::{Case, list};

const WANTED: &str = "Keep the fix, and add a new test function that the project's test runner finds. It must fail on the code as it was, because of this bug, and pass now. It may use only what the code had before the fix, and what it imports or defines itself.";

/// What became of a new test without the fix, the most telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum WithoutFix {
    Fails,
    /// The bug itself keeps it from running.
    CannotRun,
    /// It needs something that only the fix adds, so it says nothing of the bug.
    ShowsNothing,
    Passes,
}

impl Verifier {
    pub(in crate::verify) fn weigh_regression_test(
        &mut self,
        case: &mut Case,
        checks: &[SharedCheck],
        view: &View,
    ) -> Result<()> {
        let mut tried = Vec::new();
        for check in checks.iter().filter(|check| check.about().role == Role::Tests) {
            tried.extend(self.try_without_fix(&**check, view)?);
        }
        let best = tried.iter().map(|(_, it)| *it).min();
        let ids: Vec<_> = tried.iter().filter(|it| Some(it.1) == best).map(|it| &it.0).collect();
        let (names, each) = (list(&ids), if ids.len() > 1 { "each of " } else { "" });
        let fault = match best {
            Some(found @ (WithoutFix::Fails | WithoutFix::CannotRun)) => {
                let before = if found == WithoutFix::Fails { "fails" } else { "cannot run" };
                case.saw(format!(
                    "regression test: {each}{names} {before} without the fix and passes with it"
                ));
                return Ok(());
            }
            Some(WithoutFix::ShowsNothing) => format!("{each}{names} needs what only the fix adds"),
            Some(WithoutFix::Passes) => format!("{each}{names} passes without the fix too"),
            None => "no new test ran and passed".to_owned(),
        };
        case.doubt(format!("there is no regression test, since {fault}"));
        case.tell(format!("The fix needs a regression test, and {fault}. {WANTED}"));
        Ok(())
    }

    /// The new tests that pass in `view`.
    fn try_without_fix(
        &mut self,
        check: &dyn Check,
        view: &View,
    ) -> Result<Vec<(String, WithoutFix)>> {
        let mut unfixed = test_code::with_tests_only(view, test_code::is_test_file)?;
        if unfixed.fingerprint() == view.fingerprint() {
            // The fix itself lies in a file of tests.
            unfixed = test_code::with_tests_only(view, |_| false)?;
        }
        if unfixed.proposal().is_empty() {
            return Ok(Vec::new());
        }
        let after = tests_of(&*self.runner.report(check, view)?);
        let before = tests_of(&*self.runner.report(check, &self.origin)?);
        let written: Vec<_> =
            view.proposal().changes.iter().flat_map(test_code::added_tests).collect();
        // An old test that could not be loaded has no result from before either.
        let is_new = |id: &&String| {
            let is_written = words(roster::own_name(id))
                .next()
                .is_some_and(|name| written.iter().any(|it| it == name));
            before.ending(id).is_none() && (is_written || load_failure(&before, id).is_none())
        };
        let new: Vec<_> = after.with(TestEnding::Passed).map(|(id, _)| id).filter(is_new).collect();
        if new.is_empty() {
            return Ok(Vec::new());
        }
        let run = tests_of(&*self.runner.report(check, &unfixed)?);
        let problem = self.remaining(&self.origin.clone())?.1;
        let is_telling = |detail: &str| !misses_part_of_fix(detail, view, &unfixed, &problem);
        let judge = |id: &String| match (run.results.get(id), load_failure(&run, id)) {
            (Some(result), _) => match result.ending {
                TestEnding::Passed => WithoutFix::Passes,
                TestEnding::Failed if is_telling(&result.detail) => WithoutFix::Fails,
                _ => WithoutFix::ShowsNothing,
            },
            (None, Some(("", _))) if !before.unloaded.contains_key("") => WithoutFix::ShowsNothing,
            (None, Some((_, detail))) if is_telling(detail) => WithoutFix::CannotRun,
            (None, _) => WithoutFix::ShowsNothing,
        };
        Ok(new.into_iter().map(|id| (id.clone(), judge(id))).collect())
    }
}

/// The file or program that holds the test and did not load, with the cause.
fn load_failure<'a>(run: &'a TestRun, id: &str) -> Option<(&'a str, &'a str)> {
    let found = run.unloaded.iter().rfind(|(name, _)| id.starts_with(*name));
    found.map(|(name, detail)| (name.as_str(), detail.as_str()))
}

/// Whether a failure is over a name that the fix brings in, and that `problem` did not lack.
fn misses_part_of_fix(detail: &str, view: &View, unfixed: &View, problem: &str) -> bool {
    static MISSING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?:NameError: name|no attribute|import name|No module named) '(?:\w+\.)*(\w+)'",
        )
        .expect("the pattern is valid")
    });
    let has = |text: &str, name: &str| words(text).any(|word| word == name);
    let changes = view.proposal().changes;
    MISSING.captures_iter(detail).map(|it| it.extract::<1>().1[0]).any(|name| {
        let mut fixed =
            changes.iter().filter(|it| *text_of(unfixed, &it.path) != *text_of(view, &it.path));
        let brings_it = |it: &crate::run::FileChange| match &it.before {
            Some(before) => !has(before, name) && has(&text_of(view, &it.path), name),
            None => has(&it.path.to_string_lossy(), name),
        };
        !has(problem, name) && fixed.any(brings_it)
    })
}
