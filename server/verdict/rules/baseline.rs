//! The verdict on a project in which the checks find no target: `clean` only if one of them could
//! tell. There is no change here, so `After` is the project as it stands.

use super::{commands, offline, readers};
use crate::checks::finding::Stage;
use crate::checks::{Obstacle, Role};
use crate::run::Scope;
use crate::verdict::causes;
use crate::verdict::facts::{CheckFacts, CheckId, Facts, Need, Survey, Version};
use crate::verdict::judgement::Judgement;
use crate::verdict::reason::{Clean, Doubt, Observation};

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
            None => judgement.add_check(&check.about, report, report.succeeded),
        }
    }
    let readers = scope_readers(facts)?.into_iter().map(|id| &facts.checks[id]);
    if let Scope::Diagnostic(_) = scope {
        let Some(check) = { readers }.find(|it| it.rules_out_diagnostic) else { return Ok(None) };
        judgement.add(Clean::AlreadyFixed { tool: check.about.tool.clone() });
    } else {
        nothing_found(&mut judgement, facts, scope, readers.collect())?;
    }
    Ok(Some(judgement))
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
    let (mut tools, mut reports) = (Vec::new(), Vec::new());
    for check in readers {
        if !check.report(Version::After)?.stopped_before(Stage::Names) {
            tools.push(check.about.tool.clone());
        }
    }
    for check in &facts.checks {
        let report = check.report(Version::After)?;
        let passes =
            check.about.role != Role::Fast && report.succeeded && report.obstacle.is_none();
        let is_folder = matches!(scope, Scope::Package(_) | Scope::Folder(_));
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
    if facts.with_role(Role::Configured).count() == 0 {
        judgement.add(Observation::TestsNotRequested);
    }
    Ok(())
}
