//! Judges a test suite, test by test.

use super::comparison::Comparison;
use super::grading::is_only_concern;
use super::offline;
use super::test_results::{
    has_build_error, load_failure, lost_tests, needs_results_before, own_name, results,
    results_before,
};
use crate::checks::{Obstacle, Report, Role, TestEnding, TestResult, TestRun, last_words};
use crate::verdict::facts::{CheckFacts, Facts, Need, TaskKind, Version};
use crate::verdict::judgement::Judgement;
use crate::verdict::reason::{Doubt, FailedTest, Failure, Observation};
use crate::verdict::wording::concerns;

/// Returns true if a test shows an instruction's new behaviour, by failing on the old code.
pub fn judge(
    judgement: &mut Judgement,
    facts: &Facts,
    comparison: &Comparison,
    check: &CheckFacts,
    report: &Report,
) -> Result<bool, Need> {
    let mut after = results(report);
    let suites = facts
        .with_role(Role::Tests)
        .filter(|it| it.id != check.id && it.covered_by != Some(check.id));
    let suite = (suites.count() > 0).then(|| check.about.command.clone());
    // That error has been judged with the fast checks, so only the tests that ran are left.
    if has_build_error(comparison, check) && after.to_mut().unloaded.remove("").is_some() {
        if after.results.is_empty() {
            judgement.add(Observation::Tests { suite, summary: None });
            return Ok(false);
        }
        judgement.add(Observation::OnlyUnitTests);
    }
    if after.ended_early && results_before(check, &after)?.ended_early {
        judgement.add(Doubt::TestsEndEarlyAsBefore { tool: check.about.tool.clone() });
        judgement.add_check(&check.about, report, false);
        return Ok(false);
    }
    let before = needs_results_before(facts, &after).then(|| results_before(check, &after));
    let before = before.transpose()?;
    let mut own = Judgement::new();
    if let Some(before) = &before {
        judge_failures(&mut own, facts, check, before, &after)?;
    }
    // A runner that stops at a failure never reaches some of its tests.
    let lost = lost_tests(facts, before.as_deref().filter(|_| !own.has_failure()), &after)?;
    if !own.has_failure() {
        offline::judge(&mut own, facts, report, &after)?;
    }
    if !after.ended_early
        && !own.has_failure()
        && !own.has_doubt()
        && report.lacks_env_file.is_none()
    {
        own.add_all(what_did_not_run(comparison, check, report, &after));
    }
    let signs = &facts.inspection()?.signs;
    let passed = !after.ended_early
        && lost.flags.iter().all(|it| facts.allows(it) || is_only_concern(facts, signs, it))
        && !own.has_failure()
        && !own.has_doubt();
    judgement.add_signs(&lost);
    judgement.add(Observation::Tests { suite, summary: Some(after.to_string()) });
    judgement.absorb(own, false);
    judgement.add_check(&check.about, report, passed && report.lacks_env_file.is_none());

    let Some(before) = before.filter(|_| passed && facts.task == TaskKind::Instruction) else {
        return Ok(false);
    };
    let fails_a_passing_test = |old: &TestRun| {
        after.with(TestEnding::Passed).any(|(id, _)| match old.ending(id) {
            Some(ending) => ending == TestEnding::Failed,
            None => load_failure(old, id).is_some(),
        })
    };
    Ok(fails_a_passing_test(&before)
        || (!facts.change.tests_only().is_empty()
            && fails_a_passing_test(&results(check.report(Version::TestsOnly)?))))
}

/// Tests that did not run say nothing of the change, whoever is at fault.
pub fn what_did_not_run(
    comparison: &Comparison,
    check: &CheckFacts,
    report: &Report,
    run: &TestRun,
) -> Option<Doubt> {
    // The headline tells of an error that breaks the build.
    let is_unbuilt = |cause: &str| {
        let mut errors = comparison.other_errors().filter(|it| it.stops_the_build());
        errors.any(|it| {
            it.path().file_name().is_some_and(|name| cause.contains(&*name.to_string_lossy()))
        })
    };
    let unloaded = run.unloaded.iter().filter(|(_, cause)| !is_unbuilt(cause));
    let unloaded: Vec<_> = unloaded.map(FailedTest::from).collect();
    let tool = check.about.tool.clone();
    if !unloaded.is_empty() {
        Some(Doubt::TestsNotLoaded(unloaded))
    } else if let Some(path) = &report.may_lack_env_file {
        Some(Doubt::EnvFileHidden(path.clone()))
    } else if report.may_hide_failures {
        Some(Doubt::StopsShort { tool })
    } else {
        // A test that fails on an assertion has run. One that fails otherwise may lack its set-up.
        let has_run = |it: &TestResult| match it.ending {
            TestEnding::Failed => ["assert", "expect", "panicked"]
                .iter()
                .any(|word| it.detail.to_lowercase().contains(word)),
            ending => ending == TestEnding::Passed,
        };
        let is_idle = !run.results.is_empty() && !run.results.values().any(has_run);
        is_idle.then_some(Doubt::NoTestPassed { tool })
    }
}

fn judge_failures(
    judgement: &mut Judgement,
    facts: &Facts,
    check: &CheckFacts,
    before: &TestRun,
    after: &TestRun,
) -> Result<(), Need> {
    let is_target = |it: &FailedTest| check.must_pass && !offline::lacks_something(&it.detail);
    let failures = after.failures().map(FailedTest::from);
    let (mut old, mut new): (Vec<_>, Vec<_>) =
        failures.partition(|it| !is_target(it) && fails_in(facts, before, it));
    // Where the original does not build, the last commit is a second baseline.
    let is_unknown =
        |it: &FailedTest| !before.unloaded.is_empty() && before.ending(&it.id).is_none();
    if new.iter().any(is_unknown) && !check.must_pass {
        let committed = check.report(Version::Committed)?;
        if let (None, Some(run)) = (&committed.obstacle, &committed.tests) {
            old.extend(new.extract_if(.., |it| is_unknown(it) && fails_in(facts, run, it)));
        }
    }
    let whole_suite = old.iter().find(|it| it.id.is_empty()).map(|it| last_words(&it.detail));
    let request = facts.grader().request;
    for test in old.iter().filter(|it| !it.id.is_empty() && request.names(own_name(&it.id))) {
        let file = after.results.get(&test.id).and_then(|it| it.file.as_deref());
        let file = file.or(facts.change.files.first().map(|it| &*it.path));
        file.into_iter()
            .for_each(|it| judgement.add_concern(concerns::still_fails(it, own_name(&test.id))));
    }
    if !old.is_empty() {
        judgement.add(Observation::FailedBefore(old));
    }
    if let Some(cause) = whole_suite {
        let (tool, obstacle) = (check.about.tool.clone(), Obstacle::Broke(cause));
        judgement.add(Doubt::CouldNotRun { tool, obstacle });
        return Ok(());
    }
    if !new.is_empty() && !new.iter().all(|it| is_target(it) && fails_in(facts, before, it)) {
        let again = results(check.report(Version::Rerun)?);
        let flaky = new.extract_if(.., |it| again.ending(&it.id) == Some(TestEnding::Passed));
        let flaky: Vec<_> = flaky.collect();
        if !flaky.is_empty() {
            judgement.add(Observation::Flaky(flaky));
        }
    }
    if new.is_empty() {
        return Ok(());
    } else if facts.is_quick_fix && new.iter().all(is_unknown) {
        judgement.add(Doubt::TestsFailWithNoBaseline(check.about.clone(), new));
    } else {
        judgement.add(Failure::TestsFail(check.about.clone(), new));
    }
    Ok(())
}

/// Whether `run` has this failure too, and not because of a target.
fn fails_in(facts: &Facts, run: &TestRun, failure: &FailedTest) -> bool {
    if let Some(cause) = run.unloaded.get(&failure.id) {
        let [earlier, now] = [cause, &failure.detail].map(|text| {
            let last_error = text.lines().rfind(|line| line.to_lowercase().contains("error"));
            last_error.unwrap_or_default().replace(|it: char| it.is_ascii_digit(), "")
        });
        return earlier == now;
    }
    run.results.get(&failure.id).is_some_and(|earlier| {
        let mut errors = facts.targets().filter(|it| it.is_error());
        earlier.ending == TestEnding::Failed
            && (facts.task == TaskKind::Goal
                || !errors.any(|it| earlier.detail.contains(&format!("{}:", it.diagnostic.span))))
    })
}
