//! Compares the tests after an edit with those before it.

pub mod access;
mod coverage;
mod regression;
mod roster;
mod test_code;

use std::sync::Arc;

use anyhow::Result;

use super::Verifier;
use super::case::{Case, list};
use super::trial::Trial;
use crate::checks::{Check, Report, Role, SharedCheck, TestEnding, TestRun};
use crate::project::{command, has_extension};
use crate::run::FileChange;
use crate::shadow::{Ending, View};
use crate::text::count;

/// How many failures a model is shown in full.
const MAX_IN_FULL: usize = 8;

/// A test that failed, or a file of tests that could not be loaded.
#[derive(Clone, Copy)]
struct Failure<'a> {
    id: &'a str,
    detail: &'a str,
}

impl Verifier {
    /// Tells whether a test failed before the edit and passes after it.
    pub(super) fn weigh_tests(
        &mut self,
        case: &mut Case,
        check: &dyn Check,
        report: &Report,
        view: &View,
        trial: &Trial,
    ) -> Result<bool> {
        let mut after = tests_of(report);
        let is_other = |it: &SharedCheck| {
            it.about().role == Role::Tests && it.about().key() != check.about().key()
        };
        let suite = match self.checks(view)?.iter().any(is_other) {
            true => format!("`{}`: ", check.about().command),
            false => String::new(),
        };
        // The fast checks have weighed that error already, so only the tests that ran are left.
        if has_compile_error(check, trial) && after.unloaded.remove("").is_some() {
            if after.results.is_empty() {
                case.saw(format!("{suite}no tests ran"));
                return Ok(false);
            }
            case.notes.push("Only the unit tests ran, since the others do not build.".to_owned());
        }
        let before = match self.needs_baseline(view, &after) {
            true => Some(self.baseline_tests(check, view, &after)?),
            false => None,
        };
        if after.ended_early && self.baseline_tests(check, view, &after)?.ended_early {
            let tool = &check.about().tool;
            case.doubt(format!(
                "{tool} exits 0 without a result for each test, as it did before the edit"
            ));
            case.record(check, report, false);
            return Ok(false);
        }
        self.runner.memory.keep_roster(check, view, &after);
        self.runner.memory.save(view.root());
        let flags = roster::flags(view, before.as_ref(), &after);
        let mut passed = flags.is_empty();
        flags.into_iter().for_each(|flag| case.flag(flag));
        case.saw(format!("{suite}{after}"));
        if let Some(before) = &before {
            passed &= self.weigh_failures(case, check, view, before, &after)?;
        }
        passed &= self.weigh_access(case, view, &after)?;
        case.record(check, report, passed);
        match before.filter(|_| passed && self.is_instruction()) {
            Some(before) => self.shows_new_behaviour(check, view, &before, &after),
            None => Ok(false),
        }
    }

    /// The tests are run on the original only where the verdict can turn on it.
    fn needs_baseline(&self, view: &View, after: &TestRun) -> bool {
        let may_lose_tests = || {
            after.with(TestEnding::Skipped).count() > 0
                || self.is_instruction()
                || !self.targets.commands.is_empty()
                || view.proposal().changes.iter().any(may_hold_tests)
        };
        !failures(after).is_empty() || (!self.is_quick_fix(view) && may_lose_tests())
    }

    /// An earlier run's word on the original is taken only where it shows nothing amiss.
    fn baseline_tests(
        &mut self,
        check: &dyn Check,
        view: &View,
        after: &TestRun,
    ) -> Result<TestRun> {
        let kept = self.runner.memory.roster(check, &self.origin);
        let agrees = |it: &TestRun| {
            failures(after).is_empty() && roster::flags(view, Some(it), after).is_empty()
        };
        if let Some(kept) = kept.filter(agrees) {
            return Ok(kept);
        }
        let before = tests_of(&*self.runner.report(check, &self.origin)?);
        self.runner.memory.keep_roster(check, &self.origin, &before);
        Ok(before)
    }

    fn is_quick_fix(&self, view: &View) -> bool {
        self.quick_fixed.contains(&view.fingerprint())
    }

    /// Whether no failure can be laid at the edit's door.
    fn weigh_failures(
        &mut self,
        case: &mut Case,
        check: &dyn Check,
        view: &View,
        before: &TestRun,
        after: &TestRun,
    ) -> Result<bool> {
        let (mut old, mut new): (Vec<_>, Vec<_>) =
            failures(after).into_iter().partition(|it| self.failed_in(before, it));
        let is_unknown =
            |it: &Failure| !before.unloaded.is_empty() && before.ending(it.id).is_none();
        if new.iter().any(is_unknown)
            && let Some(committed) = self.committed_tests(check, view)?
        {
            old.extend(new.extract_if(.., |it| is_unknown(it) && self.failed_in(&committed, it)));
        }
        if !old.is_empty() {
            case.saw(format!("{} failed before too", old.len()));
            case.notes.push(format!("Failing before the edit too: {}.", names(&old)));
        }
        if let Some(cause) =
            after.unloaded.get("").filter(|_| old.iter().any(|it| it.id.is_empty()))
        {
            case.doubt(format!("{} could not run: {}", check.about().tool, last_words(cause)));
            return Ok(false);
        }
        if new.is_empty() {
            return Ok(true);
        }
        let again = tests_of(&self.runner.run(check, view)?);
        let flaky: Vec<_> =
            new.extract_if(.., |it| again.ending(it.id) == Some(TestEnding::Passed)).collect();
        if !flaky.is_empty() {
            case.saw(format!("flaky, and passed on a second run: {}", names(&flaky)));
        }
        if new.is_empty() {
            return Ok(true);
        }
        let details =
            new.iter().take(MAX_IN_FULL).map(|it| format!("\n\n{}\n{}", it.id, it.detail));
        let feedback = format!(
            "`{}` fails: {}.{}",
            check.about().command,
            names(&new),
            details.collect::<String>()
        );
        if self.is_quick_fix(view) && new.iter().all(is_unknown) {
            case.doubt(format!("{} failed, and could not run before the edit", names(&new)));
            case.tell(feedback);
        } else if let [Failure { id: "", detail }] = new[..] {
            case.fail(format!("{} fails: {}", check.about().tool, last_words(detail)), feedback);
        } else {
            case.fail(format!("{} failed: {}", count(new.len(), "test"), names(&new)), feedback);
        }
        Ok(false)
    }

    /// Whether `run` has this failure too, and not on account of a target.
    fn failed_in(&self, run: &TestRun, failure: &Failure) -> bool {
        let Some(earlier) = failures(run).into_iter().find(|it| it.id == failure.id) else {
            return false;
        };
        let without_numbers = |text: &str| {
            let last_line = text.lines().rfind(|line| line.to_lowercase().contains("error"));
            last_line.unwrap_or_default().replace(|it: char| it.is_ascii_digit(), "")
        };
        let is_due_to_target = self.targets.findings.iter().any(|(_, target)| {
            target.is_error() && earlier.detail.contains(&format!("{}:", target.diagnostic.span))
        });
        match run.unloaded.contains_key(failure.id) {
            true => without_numbers(earlier.detail) == without_numbers(failure.detail),
            false => !is_due_to_target || self.has_goal(),
        }
    }

    /// The tests with the changed files as git last recorded them: a second baseline, for when
    /// the first does not build.
    fn committed_tests(&mut self, check: &dyn Check, view: &View) -> Result<Option<TestRun>> {
        let mut committed = self.origin.clone();
        for change in view.proposal().changes.iter().filter(|change| change.before.is_some()) {
            let name = format!("HEAD:./{}", change.path.display());
            let show =
                command(&self.runner.shadow, "".as_ref(), ["git", "cat-file", "blob", &name]);
            let output = self.runner.shadow.run(view, &show)?;
            if output.ending != Ending::Exited(0) {
                return Ok(None);
            }
            committed.set(&change.path, Some(Arc::from(output.stdout)))?;
        }
        Ok(Some(tests_of(&*self.runner.report(check, &committed)?)))
    }

    /// A test that the edit adds counts if it fails on the old code.
    fn shows_new_behaviour(
        &mut self,
        check: &dyn Check,
        view: &View,
        before: &TestRun,
        after: &TestRun,
    ) -> Result<bool> {
        let has_turned = |run: &TestRun| {
            after.with(TestEnding::Passed).any(|(id, _)| match run.ending(id) {
                Some(ending) => ending == TestEnding::Failed,
                None => run.unloaded.keys().any(|file| id.starts_with(file)),
            })
        };
        if has_turned(before) {
            return Ok(true);
        }
        let tests_only = test_code::with_tests_only(view, test_code::is_test_file)?;
        if tests_only.proposal().is_empty() {
            return Ok(false);
        }
        Ok(has_turned(&tests_of(&*self.runner.report(check, &tests_only)?)))
    }
}

fn last_words(output: &str) -> String {
    Report { output: output.to_owned(), ..Report::default() }.last_words()
}

fn has_compile_error(check: &dyn Check, trial: &Trial) -> bool {
    let mut errors = trial.checked.iter().filter_map(|it| it.report.first_error());
    errors.any(|error| check.is_stopped_by(error))
}

fn tests_of(report: &Report) -> TestRun {
    match (&report.obstacle, &report.tests) {
        (None, Some(tests)) => tests.clone(),
        _ => TestRun { unloaded: [(String::new(), report.summary())].into(), ..TestRun::default() },
    }
}

fn failures(run: &TestRun) -> Vec<Failure<'_>> {
    let failed = run.with(TestEnding::Failed).map(|(id, result)| (id, &result.detail));
    failed.chain(&run.unloaded).map(|(id, detail)| Failure { id, detail }).collect()
}

fn names(failures: &[Failure]) -> String {
    let name = |it: &Failure| {
        if it.id.is_empty() { "the whole suite".to_owned() } else { it.id.to_owned() }
    };
    list(&failures.iter().map(name).collect::<Vec<_>>())
}

/// Whether the change can take a test out of the run without failing or skipping it.
fn may_hold_tests(change: &FileChange) -> bool {
    let Some(before) = &change.before else { return !has_extension(&change.path, &["rs"]) };
    !has_extension(&change.path, &["rs", "py"])
        || change.path.to_string_lossy().contains("test")
        || ["test", "mod ", "```", ">>>", "macro_rules"].iter().any(|mark| before.contains(mark))
}
