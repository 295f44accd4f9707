//! Judges a test suite, test by test.

use super::comparison::Comparison;
use super::offline;
use super::test_results::{
    has_build_error, load_failure, lost_tests, needs_results_before, results, results_before,
};
use crate::checks::{Obstacle, Report, Role, TestEnding, TestRun, last_words};
use crate::verdict::facts::{CheckFacts, Facts, Need, TaskKind, Version};
use crate::verdict::judgement::Judgement;
use crate::verdict::reason::{Doubt, FailedTest, Failure, Observation};

/// Returns true if a test shows an instruction's new behaviour, by failing on the old code.
pub fn judge(
    judgement: &mut Judgement,
    facts: &Facts,
    comparison: &Comparison,
    check: &CheckFacts,
    report: &Report,
) -> Result<bool, Need> {
    let mut after = results(report);
    let suite = (facts.with_role(Role::Tests).count() > 1).then(|| check.about.command.clone());
    // That error has been judged with the fast checks, so only the tests that ran are left.
    if has_build_error(comparison, check) && after.to_mut().unloaded.remove("").is_some() {
        if after.results.is_empty() {
            judgement.add(Observation::Tests { suite, summary: None });
            return Ok(false);
        }
        judgement.add(Observation::OnlyUnitTests);
    }
    if after.ended_early && results_before(facts, check, &after)?.ended_early {
        judgement.add(Doubt::TestsEndEarlyAsBefore { tool: check.about.tool.clone() });
        judgement.add_check(&check.about, report, false);
        return Ok(false);
    }
    let before = needs_results_before(facts, &after).then(|| results_before(facts, check, &after));
    let before = before.transpose()?;
    let flags = lost_tests(facts, before.as_deref(), &after);
    let mut passed = flags.is_empty();
    judgement.add_all(flags);
    judgement.add(Observation::Tests { suite, summary: Some(after.to_string()) });
    if let Some(before) = &before {
        passed &= judge_failures(judgement, facts, check, before, &after)?;
    }
    passed &= offline::judge(judgement, facts, &after)?;
    judgement.add_check(&check.about, report, passed);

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

/// Returns true if the change caused none of the failures.
fn judge_failures(
    judgement: &mut Judgement,
    facts: &Facts,
    check: &CheckFacts,
    before: &TestRun,
    after: &TestRun,
) -> Result<bool, Need> {
    let failed = after.with(TestEnding::Failed).map(|(id, result)| (id, &result.detail));
    let failures = failed.chain(&after.unloaded);
    let failures = failures.map(|(id, it)| FailedTest { id: id.clone(), detail: it.clone() });
    let (mut old, mut new): (Vec<_>, Vec<_>) = failures.partition(|it| fails_in(facts, before, it));
    // Where the original does not build, the last commit is a second baseline.
    let is_unknown =
        |it: &FailedTest| !before.unloaded.is_empty() && before.ending(&it.id).is_none();
    if new.iter().any(is_unknown) {
        let committed = check.report(Version::Committed)?;
        if let (None, Some(run)) = (&committed.obstacle, &committed.tests) {
            old.extend(new.extract_if(.., |it| is_unknown(it) && fails_in(facts, run, it)));
        }
    }
    let whole_suite = old.iter().find(|it| it.id.is_empty()).map(|it| last_words(&it.detail));
    if !old.is_empty() {
        judgement.add(Observation::FailedBefore(old));
    }
    if let Some(cause) = whole_suite {
        let (tool, obstacle) = (check.about.tool.clone(), Obstacle::Broke(cause));
        judgement.add(Doubt::CouldNotRun { tool, obstacle });
        return Ok(false);
    }
    if !new.is_empty() {
        let again = results(check.report(Version::Rerun)?);
        let flaky = new.extract_if(.., |it| again.ending(&it.id) == Some(TestEnding::Passed));
        let flaky: Vec<_> = flaky.collect();
        if !flaky.is_empty() {
            judgement.add(Observation::Flaky(flaky));
        }
    }
    if new.is_empty() {
        return Ok(true);
    } else if facts.is_quick_fix && new.iter().all(is_unknown) {
        judgement.add(Doubt::TestsFailWithNoBaseline(check.about.clone(), new));
    } else {
        judgement.add(Failure::TestsFail(check.about.clone(), new));
    }
    Ok(false)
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
