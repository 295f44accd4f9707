//! Judges what any check has: whether it could run, and its exit code.

use std::sync::Arc;

use super::comparison::Comparison;
use super::offline;
use crate::checks::finding::Finding;
use crate::checks::{Obstacle, Report, Role};
use crate::verdict::causes::first_causes_first;
use crate::verdict::facts::{CheckFacts, Facts, Need, TaskKind, Version};
use crate::verdict::judgement::Judgement;
use crate::verdict::reason::{CheckRun, Doubt, Failure, Observation, Problems};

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
        Some(Obstacle::TimedOut | Obstacle::Broke(_))
            if role == Role::Goal || check.report(Version::Before)?.obstacle.is_none() =>
        {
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

pub fn could_not_run(
    judgement: &mut Judgement,
    check: &CheckFacts,
    report: &Report,
    obstacle: &Obstacle,
) {
    let (tool, obstacle) = (check.about.tool.clone(), obstacle.clone());
    if check.about.is_optional {
        judgement.add(Observation::OptionalCheckSkipped { tool, obstacle });
    } else {
        judgement.add_check(&check.about, report, false);
        judgement.add(Doubt::CouldNotRun { tool, obstacle });
    }
}

/// Judges the goal or a `[[check]]`. Returns true if it shows an instruction's new behaviour, by
/// failing before the change and passing after it.
pub fn judge(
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
    let targets_are_gone = comparison.checks.iter().any(|it| it.id == check.id && it.passed);
    let is_tolerated = !check.must_pass && targets_are_gone && !report.findings.is_empty();
    judgement.add_check(&check.about, report, report.succeeded || is_tolerated);
    if report.succeeded {
        judgement.add(Observation::CommandPasses(run(check, report)));
        return Ok(facts.task == TaskKind::Instruction && !check.report(Version::Before)?.succeeded);
    } else if is_tolerated {
        judgement.add(Observation::NoNewErrors { tools: vec![tool] });
    } else if check.must_pass {
        judgement.add(Failure::CommandStillFails(run(check, report)));
    } else if check.report(Version::Before)?.succeeded {
        judgement.add(Failure::CommandNowFails(run(check, report)));
    } else {
        judgement.add(Doubt::CommandFailedBefore(run(check, report)));
    }
    Ok(false)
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
