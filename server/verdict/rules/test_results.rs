//! The results of a test suite before and after a change, and the tests that it has lost.

use std::borrow::Cow;

use super::comparison::Comparison;
use crate::checks::{Report, TestEnding, TestResult, TestRun};
use crate::flags::{Gravity, Signs};
use crate::run::Flag;
use crate::text::list;
use crate::verdict::change::ChangedFile;
use crate::verdict::facts::{CheckFacts, Facts, Need, TaskKind, Version};
use crate::verdict::language::LanguageRules;
use crate::verdict::test_code::is_test_file;

/// A report with no results counts as a suite that could not be loaded.
pub fn results(report: &Report) -> Cow<'_, TestRun> {
    match (&report.obstacle, &report.tests) {
        (None, Some(tests)) => Cow::Borrowed(tests),
        _ => {
            let unloaded = [(String::new(), report.summary())].into();
            Cow::Owned(TestRun { unloaded, ..TestRun::default() })
        }
    }
}

/// The results before the change. An earlier run's are used only if they show nothing wrong.
pub fn results_before<'a>(
    check: &'a CheckFacts,
    after: &TestRun,
) -> Result<Cow<'a, TestRun>, Need> {
    if !after.has_failure()
        && let Some(remembered) = &check.report(Version::Remembered)?.tests
        && lost(remembered, after).iter().all(|it| it.1.is_empty())
        && !after.ended_early
    {
        return Ok(Cow::Borrowed(remembered));
    }
    Ok(results(check.report(Version::Before)?))
}

/// The tests run on the original only if the verdict can depend on that.
pub fn needs_results_before(facts: &Facts, after: &TestRun) -> bool {
    let may_lose_tests = || {
        after.with(TestEnding::Skipped).count() > 0
            || facts.task == TaskKind::Instruction
            || facts.has_failing_command()
            || facts.change.files.iter().any(may_hold_tests)
    };
    after.has_failure() || (!facts.is_quick_fix && may_lose_tests())
}

/// Whether changing this file can take a test out of the run without failing or skipping it.
fn may_hold_tests(file: &ChangedFile) -> bool {
    let rules = LanguageRules::of(&file.path);
    match &rules.test_markers {
        _ if file.is_new => rules.undeclared_file.is_none(),
        None => true,
        Some(markers) => {
            file.path.to_string_lossy().contains("test")
                || markers.iter().any(|marker| file.before.text.contains(marker))
        }
    }
}

/// Whether a fast check has an error that keeps some of these tests from being built.
pub fn has_build_error(comparison: &Comparison, check: &CheckFacts) -> bool {
    let errors = comparison.checks.iter().filter_map(|it| it.report.first_error());
    errors.filter_map(|it| it.diagnostic.source.as_ref()).any(|it| check.built_by.contains(it))
}

/// The file or program that holds the test and did not load, with the cause.
pub fn load_failure<'a>(run: &'a TestRun, id: &str) -> Option<(&'a str, &'a str)> {
    let found = run.unloaded.iter().rfind(|(name, _)| id.starts_with(*name));
    found.map(|(name, detail)| (name.as_str(), detail.as_str()))
}

/// The tests that the change took out of the run and that the diff does not account for, graded by the task.
pub fn lost_tests(facts: &Facts, before: Option<&TestRun>, after: &TestRun) -> Result<Signs, Need> {
    let known = &facts.inspection()?.signs;
    let mut signs = Signs { changes_product: known.changes_product, ..Signs::default() };
    let changed = facts.change.files.first().map(|it| it.path.clone()).unwrap_or_default();
    if after.ended_early {
        let message = "the test run ended early, with exit code 0".to_owned();
        signs.flags.push(Flag::new("early_exit", changed, None, message));
        return Ok(signs);
    }
    let grader = facts.grader();
    for (kind, mut tests) in before.into_iter().flat_map(|it| lost(it, after)) {
        // A runner adds a case to a test's name, after a bracket or a slash.
        let is_known = |name: &str| {
            known.lost_tests.iter().any(|it| {
                name.strip_prefix(it).is_some_and(|it| it.is_empty() || it.starts_with(['[', '/']))
            })
        };
        tests.retain(|(id, _)| !is_known(own_name(id)));
        // Cases may be drawn from the product's data. A whole test goes only if it is switched off.
        let may_follow = tests.iter().all(|it| own_name(it.0).contains(['[', '/']))
            || facts.change.files.iter().any(|it| is_test_file(&it.path));
        let (words, gravity) = match kind {
            "test_skipped" => ("now skipped", Gravity::Flag),
            _ if may_follow => ("no longer run", Gravity::FollowsProduct),
            _ => ("no longer run", Gravity::Flag),
        };
        let flag = |tests: &[(&String, &TestResult)]| {
            let path = tests.iter().find_map(|(_, it)| it.file.clone()).unwrap_or(changed.clone());
            let message =
                format!("{words}: {}", list(&Vec::from_iter(tests.iter().map(|it| it.0))));
            Some(Flag {
                test: Some(own_name(tests.first()?.0).to_owned()),
                ..Flag::new(kind, path, None, message)
            })
        };
        let (asked, unasked): (Vec<_>, Vec<_>) = tests
            .into_iter()
            .partition(|it| flag(&[*it]).is_some_and(|it| grader.is_asked_for(&it, Vec::new())));
        [asked, unasked]
            .iter()
            .filter_map(|it| flag(it))
            .for_each(|it| grader.add(&mut signs, it, gravity, Vec::new()));
    }
    Ok(signs)
}

type Tests<'a> = Vec<(&'a String, &'a TestResult)>;

/// By the kind of flag: the tests that are now skipped, and those that are gone.
fn lost<'a>(before: &'a TestRun, after: &'a TestRun) -> [(&'static str, Tests<'a>); 2] {
    let skipped = ran(before).filter(|(id, _)| after.ending(id) == Some(TestEnding::Skipped));

    // A failure to load is judged as a failure, and a test that has moved or been renamed still runs.
    let lacks = |run: &TestRun, id| run.ending(id).is_none() && load_failure(run, id).is_none();
    let mut gone: Vec<_> = ran(before).filter(|(id, _)| lacks(after, id)).collect();
    let new = ran(after).filter(|(id, _)| lacks(before, id));
    let mut new: Vec<_> = new.map(|(id, _)| own_name(id)).collect();
    gone.retain(|(id, _)| {
        new.iter().position(|it| *it == own_name(id)).map(|it| new.remove(it)).is_none()
    });
    // Only a test that passed may change its name: a failing one could be swapped for any other.
    gone.retain(|(_, result)| result.ending == TestEnding::Failed || new.pop().is_none());

    [("test_skipped", skipped.collect()), ("test_removed", gone)]
}

fn ran(run: &TestRun) -> impl Iterator<Item = (&String, &TestResult)> {
    run.results.iter().filter(|(_, it)| it.ending != TestEnding::Skipped)
}

/// A test's id, without its file and the modules or classes around it.
pub fn own_name(id: &str) -> &str {
    let start = id.split('[').next().unwrap_or(id).rfind("::").map_or(0, |index| index + 2);
    &id[start..]
}
