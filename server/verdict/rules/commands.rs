//! Judges what any check has: whether it could run, and its exit code.

use std::sync::Arc;

use super::comparison::Comparison;
use super::pairing::{Pairing, pair};
use super::{offline, test_suite};
use crate::checks::finding::{Finding, Stage};
use crate::checks::{Obstacle, Report, Role};
use crate::verdict::causes::first_causes_first;
use crate::verdict::facts::{CheckFacts, Facts, Need, TaskKind, Version};
use crate::verdict::judgement::Judgement;
use crate::verdict::reason::{CheckRun, Doubt, Failure, Observation, Problems, Reason};
use crate::verdict::wording::concerns;

/// Whether the check could not run, with the reason added if so. That is the change's fault if it
/// could run before.
pub fn is_blocked(
    judgement: &mut Judgement,
    facts: &Facts,
    check: &CheckFacts,
    report: &Arc<Report>,
) -> Result<bool, Need> {
    let role = check.about.role;
    match &report.obstacle {
        None => return Ok(false),
        Some(
            Obstacle::TimedOut | Obstacle::OverLimit(_) | Obstacle::Broke(_) | Obstacle::Fails(_),
        ) if role == Role::Goal || check.report(Version::Before)?.obstacle.is_none() => {
            judgement.add_check(&check.about, report, false);
            judgement.add(Failure::CheckBroken(run(check, report)));
        }
        // The user has named the check that counts, and few install every linter of a project.
        Some(Obstacle::NotInstalled { .. })
            if facts.task == TaskKind::Goal && role == Role::Fast =>
        {
            judgement.add(Observation::NotInstalled { tool: check.about.tool.clone() });
        }
        Some(obstacle) => could_not_run(judgement, check, report, obstacle),
    }
    Ok(true)
}

/// Whether an earlier command has shown all that `check` would.
pub fn is_covered(facts: &Facts, check: &CheckFacts) -> Result<bool, Need> {
    let Some(command) = check.covered_by else { return Ok(false) };
    Ok(check.is_shown_by(facts.checks[command].report(Version::After)?))
}

pub fn could_not_run(
    judgement: &mut Judgement,
    check: &CheckFacts,
    report: &Report,
    obstacle: &Obstacle,
) {
    let (tool, obstacle) = (check.about.tool.clone(), obstacle.clone());
    if check.about.is_optional && check.about.is_declared {
        judgement.add_concern(concerns::check_not_run(&check.about, &obstacle.to_string()));
    } else if check.about.is_optional {
        judgement.add(Observation::OptionalCheckSkipped { tool, obstacle });
    } else {
        judgement.add_check(&check.about, report, false);
        judgement.add(Doubt::CouldNotRun { tool, obstacle });
    }
}

/// Judges a check that is not a fast one. Returns true if it shows an instruction's new behaviour,
/// by failing before the change and passing after it.
pub fn judge(
    judgement: &mut Judgement,
    facts: &Facts,
    comparison: &Comparison,
    check: &CheckFacts,
    report: &Arc<Report>,
) -> Result<bool, Need> {
    judgement.add_all(report.lacks_env_file.clone().map(Doubt::EnvFileHidden));
    let is_suite = check.about.role == Role::Tests;
    // The user's own command must come to pass as a whole.
    if report.tests.is_none() || (check.must_pass && !is_suite && !report.succeeded) {
        return judge_exit_code(judgement, facts, comparison, check, report);
    }
    if report.succeeded && !is_suite {
        judgement.add(Observation::CommandPasses(run(check, report)));
    }
    test_suite::judge(judgement, facts, comparison, check, report)
}

fn judge_exit_code(
    judgement: &mut Judgement,
    facts: &Facts,
    comparison: &Comparison,
    check: &CheckFacts,
    report: &Arc<Report>,
) -> Result<bool, Need> {
    let tool = check.about.tool.clone();
    if offline::shows_in_output(report) {
        judgement.add(Observation::CommandOffline { tool: tool.clone() });
    }
    if report.succeeded {
        judgement.add_check(&check.about, report, true);
        judgement.add(Observation::CommandPasses(run(check, report)));
        let may_show = facts.task == TaskKind::Instruction && check.about.role != Role::Lint;
        return Ok(may_show && !check.report(Version::Before)?.succeeded);
    }
    let targets_are_gone = comparison.checks.iter().any(|it| it.id == check.id && it.passed);
    let reason: Reason = if check.must_pass {
        Failure::CommandStillFails(run(check, report)).into()
    } else if targets_are_gone && !report.findings.is_empty() {
        Observation::NoNewErrors { tools: vec![tool] }.into()
    } else {
        compare_failures(facts, check, report)?
    };
    judgement.add_check(&check.about, report, matches!(reason, Reason::Observation(_)));
    // The hidden file is the cause, and nothing that a model could mend.
    if report.lacks_env_file.is_none() || !matches!(reason, Reason::Doubt(_)) {
        judgement.add(reason);
    }
    Ok(false)
}

/// A command that failed before too is judged by its findings, where those are all that it found.
fn compare_failures(
    facts: &Facts,
    check: &CheckFacts,
    report: &Arc<Report>,
) -> Result<Reason, Need> {
    let before = check.report(Version::Before)?;
    if before.succeeded {
        return Ok(Failure::CommandNowFails(run(check, report)).into());
    }
    let is_whole =
        |it: &Report| it.obstacle.is_none() && !it.may_hide_failures && !it.findings.is_empty();
    if !is_whole(before) || !is_whole(report) {
        return Ok(Doubt::CommandFailedBefore(run(check, report)).into());
    }
    let Pairing { gone, new, .. } = pair(&facts.change, &before.findings, &report.findings);
    // CI makes errors of lints, and a newer linter finds some in any project once that builds.
    let hid_lints = check.about.is_optional && gone.iter().any(|(it, _)| it.stage < Stage::Lint);
    let was_hidden = |finding: &Finding| {
        let is_written = facts.change.has_written(finding.path(), finding.line());
        hid_lints && finding.stage == Stage::Lint && !is_written
    };
    let new: Vec<_> =
        new.into_iter().filter(|it| it.is_serious() && !was_hidden(it)).cloned().collect();
    Ok(match new.is_empty() {
        true => Observation::NoNewErrors { tools: vec![check.about.tool.clone()] }.into(),
        false => Failure::NewProblems(new).into(),
    })
}

/// That a command has come to pass shows nothing if it passes on the original too.
pub fn judge_flakiness(judgement: &mut Judgement, facts: &Facts) -> Result<(), Need> {
    for check in facts.checks.iter().filter(|check| check.must_pass) {
        if check.report(Version::RerunBefore)?.succeeded {
            judgement.add(Doubt::FlakyCommand { tool: check.about.tool.clone() });
        }
    }
    Ok(())
}

/// `findings`, with the rest of what the task still asks for in this version of the project.
pub fn problems(facts: &Facts, findings: Vec<Finding>, version: Version) -> Result<Problems, Need> {
    let mut failing_commands = Vec::new();
    for check in facts.checks.iter().filter(|check| check.must_pass) {
        let report = check.report(version.clone())?;
        failing_commands.extend((!report.succeeded).then(|| run(check, report)));
    }
    let (findings, unreproduced) = (first_causes_first(findings), facts.unreproduced.clone());
    Ok(Problems { findings, unreproduced, failing_commands })
}

pub fn run(check: &CheckFacts, report: &Arc<Report>) -> CheckRun {
    CheckRun { about: check.about.clone(), report: report.clone() }
}
