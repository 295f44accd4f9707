//! The verdict on a project in which the checks find no target: `clean` only if one of them could
//! tell. There is no change here, so `After` is the project as it stands.

use super::comparison::Comparison;
use super::{commands, offline, readers, test_suite};
use crate::checks::finding::Stage;
use crate::checks::{Obstacle, Report, Role, last_words};
use crate::run::Scope;
use crate::verdict::causes;
use crate::verdict::facts::{CheckFacts, CheckId, Facts, Need, Survey, Version};
use crate::verdict::judgement::Judgement;
use crate::verdict::reason::{Clean, Doubt, Observation, Reason};
use crate::verdict::wording::user;

/// The judgement with which the run ends, or `None` if there is work to do: the goal fails, or no
/// check can rule out the editor's diagnostic.
pub fn decide_baseline(facts: &Facts) -> Result<Option<Judgement>, Need> {
    let Some(Survey { scope, notes }) = &facts.survey else { return Ok(None) };
    if let Some(goal) = facts.with_role(Role::Goal).next() {
        return judge_goal(goal);
    }
    let mut judgement = Judgement::new().with_notes(notes.clone());
    for check in &facts.checks {
        let report = check.report(Version::After)?;
        match &report.obstacle {
            Some(obstacle) => commands::could_not_run(&mut judgement, check, report, obstacle),
            None => {
                judgement.add_check(&check.about, report, report.succeeded);
                judge_tests(&mut judgement, facts, check, report)?;
            }
        }
    }
    let readers = scope_readers(facts)?.into_iter().map(|id| &facts.checks[id]);
    if let Scope::Diagnostic(_) = scope {
        let Some(check) = { readers }.find(|it| it.rules_out_diagnostic) else { return Ok(None) };
        judgement.add(Clean::AlreadyFixed { tool: check.about.tool.clone() });
    } else {
        judgement.add_all(facts.ignores_settings.then_some(Doubt::SettingsIgnored));
        nothing_found(&mut judgement, facts, scope, readers.collect())?;
    }
    Ok(Some(judgement))
}

/// The checks that no other stands in for, each with whether an edit should make it pass.
pub fn failing_commands(facts: &Facts) -> Result<Vec<(CheckId, bool)>, Need> {
    let judge = |check: &CheckFacts| {
        let report = check.report(Version::After)?;
        let is_projects_fault = match &report.tests {
            Some(run) => run.failures().any(|(_, detail)| !offline::lacks_something(detail)),
            None => !offline::lacks_something(&report.whole_output()),
        };
        let has_run = report.obstacle.is_none() && report.lacks_env_file.is_none();
        Ok((check.id, has_run && !report.succeeded && is_projects_fault))
    };
    uncovered(facts)?.into_iter().map(judge).collect()
}

/// The checks that no other stands in for, each with what in it would keep any change from being
/// verified.
pub fn blockers(facts: &Facts) -> Result<Vec<(CheckId, Vec<String>)>, Need> {
    let judge = |check: &CheckFacts| {
        let (mut judgement, report) = (Judgement::new(), check.report(Version::After)?);
        match &report.obstacle {
            Some(obstacle) => commands::could_not_run(&mut judgement, check, report, obstacle),
            None if report.tests.is_some() || report.lacks_env_file.is_some() => {
                judge_tests(&mut judgement, facts, check, report)?
            }
            None => {
                let is_tolerated =
                    report.succeeded || !(report.may_hide_failures || report.findings.is_empty());
                judgement.add_all(
                    (!is_tolerated)
                        .then(|| Doubt::CommandFailedBefore(commands::run(check, report))),
                );
            }
        }
        let doubts = judgement.reasons.iter().filter_map(|reason| match reason {
            Reason::Doubt(doubt) if !check.about.is_optional => Some(user::doubt(doubt)),
            _ => None,
        });
        Ok((check.id, doubts.collect()))
    };
    uncovered(facts)?.into_iter().map(judge).collect()
}

fn uncovered(facts: &Facts) -> Result<Vec<&CheckFacts>, Need> {
    let mut checks = Vec::new();
    for check in &facts.checks {
        checks.extend((!commands::is_covered(facts, check)?).then_some(check));
    }
    Ok(checks)
}

fn judge_tests(
    judgement: &mut Judgement,
    facts: &Facts,
    check: &CheckFacts,
    report: &Report,
) -> Result<(), Need> {
    let mut own = Judgement::new();
    own.add_all(report.lacks_env_file.clone().map(Doubt::EnvFileHidden));
    if let Some(run) = &report.tests {
        offline::judge(&mut own, facts, report, run)?;
        if !own.has_doubt() {
            own.add_all(test_suite::what_did_not_run(&Comparison::default(), check, report, run));
        }
        // What is left of a failure here is one that no edit could mend.
        if !own.has_doubt()
            && !report.succeeded
            && facts.survey.is_some()
            && offline::shows_in_output(report)
        {
            own.add(Doubt::TestsOffline(None));
        }
        own.add(Observation::Tests { suite: None, summary: Some(run.to_string()) });
    } else if !report.succeeded && check.about.role > Role::Configured && !own.has_doubt() {
        own.add(Doubt::CouldNotRun {
            tool: check.about.tool.clone(),
            obstacle: Obstacle::Broke(last_words(&report.output)),
        });
    }
    judgement.absorb(own, check.about.is_optional);
    Ok(())
}

/// The checks that read the survey's scope.
pub fn scope_readers(facts: &Facts) -> Result<Vec<CheckId>, Need> {
    let Some(Survey { scope, .. }) = &facts.survey else { return Ok(Vec::new()) };
    let line = match scope {
        Scope::Diagnostic(diagnostic) => Some(diagnostic.span.start.line),
        Scope::Line { line, .. } => Some(*line),
        _ => None,
    };
    let mut readers = Vec::new();
    for check in &facts.checks {
        let report = check.report(Version::After)?;
        let reads = match line {
            _ if report.obstacle.is_some() => false,
            Some(line) => report.reads(scope.path()) && !check.skips(scope.path(), line)?,
            None => report.read.iter().any(|it| facts.area.iter().any(|area| it.starts_with(area))),
        };
        readers.extend(reads.then_some(check.id));
    }
    Ok(readers)
}

fn judge_goal(goal: &CheckFacts) -> Result<Option<Judgement>, Need> {
    let (mut judgement, report) = (Judgement::new(), goal.report(Version::After)?);
    judgement.add_check(&goal.about, report, report.succeeded);
    match report.obstacle.clone() {
        Some(obstacle @ Obstacle::EditedSource(_)) => {
            judgement.add(Doubt::CouldNotRun { tool: goal.about.tool.clone(), obstacle });
        }
        None if report.succeeded => {
            judgement
                .add_all(offline::shows_in_output(report).then_some(Doubt::TestsOffline(None)));
            judgement.add(Clean::GoalAlreadyPasses(commands::run(goal, report)));
        }
        _ => return Ok(None),
    }
    Ok(Some(judgement))
}

fn nothing_found(
    judgement: &mut Judgement,
    facts: &Facts,
    scope: &Scope,
    readers: Vec<&CheckFacts>,
) -> Result<(), Need> {
    let is_folder = matches!(scope, Scope::Package(_) | Scope::Folder(_));
    let (mut tools, mut reports) = (Vec::new(), Vec::new());
    for check in readers {
        if !check.report(Version::After)?.stopped_before(Stage::Names) {
            tools.push(check.about.tool.clone());
        }
    }
    for check in &facts.checks {
        let report = check.report(Version::After)?;
        let passes = check.needs_probe()
            && !(is_folder && report.tests.is_some())
            && report.succeeded
            && report.obstacle.is_none();
        if passes
            && (is_folder || (tools.is_empty() && readers::probe(check, report, scope.path())?))
        {
            tools.push(check.about.tool.clone());
        }
        reports.push((check.id, &**report));
    }
    let errors = reports.iter().filter_map(|(_, report)| report.first_error());
    let blocker = errors.min_by_key(|error| error.stage).map(|it| Box::new(it.diagnostic.clone()));
    if tools.is_empty() {
        // Tests that pass have read their code, though no compiler or linter has.
        let tested = facts
            .checks
            .iter()
            .zip(&reports)
            .filter(|(_, (_, it))| it.succeeded && it.tests.is_some());
        tools.extend(tested.filter(|_| is_folder).map(|(check, _)| check.about.tool.clone()));
    }
    if tools.is_empty() {
        if !judgement.has_doubt() {
            judgement.add(Doubt::ScopeUnread { scope: scope.clone(), blocker });
        }
        return Ok(());
    }
    judgement.add(Clean::NothingFound { tools, scope: scope.clone() });
    if let Some(first) = blocker {
        let count = causes::distinct(reports).iter().filter(|(_, it)| it.is_error()).count();
        judgement.add(Observation::ErrorsElsewhere { count, first });
    }
    if !facts.checks.iter().any(|it| matches!(it.about.role, Role::Configured | Role::Tests)) {
        judgement.add(match scope {
            Scope::Package(_) => Observation::Tests { suite: None, summary: None },
            _ => Observation::TestsNotRequested,
        });
    }
    Ok(())
}
