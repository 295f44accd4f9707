//! The order of the rules: the fast checks, the flags, the commands and the tests, then the experiments.
//! Once the change has failed, no further check is asked for.

use super::comparison::{Comparison, compare};
use super::coverage::Coverage;
use super::{commands, experiments, no_task, readers, regression, strength};
use crate::checks::Role;
use crate::run::Diagnostic;
use crate::verdict::causes::first_causes_first;
use crate::verdict::facts::{Depth, Facts, Need, TaskKind, Version};
use crate::verdict::judgement::Judgement;
use crate::verdict::reason::{Doubt, Failure, Observation, OtherKind, Reason};
use crate::verdict::wording::{concerns, model};

/// Either the judgement of a change, or the next fact that it depends on.
pub fn decide(facts: &Facts) -> Result<Judgement, Need> {
    let (mut judgement, comparison) = (Judgement::new(), compare(facts)?);
    let inspection = facts.inspection()?;
    if facts.change.files.is_empty() {
        nothing_changed(&mut judgement, facts, &comparison)?;
    } else {
        fast_checks(&mut judgement, facts, &comparison)?;
        judgement.add_signs(&inspection.signs);
    }
    for (path, cause) in &inspection.unsupported {
        if judgement.has_failure() || facts.change.file(path).is_some() {
            judgement.add(Doubt::UnsupportedFile { path: path.clone(), cause: cause.clone() });
        }
    }
    // A tool that cannot decode a file reports that alone, both before and after the change.
    for path in &inspection.not_text {
        if let Some(error) = comparison.other_errors().find(|it| it.path() == path) {
            let error = &error.diagnostic.message;
            let cause = format!("a check may not have read it ({error}); save the file as UTF-8");
            judgement.add(Doubt::UnsupportedFile { path: path.clone(), cause });
        }
    }
    inspection.unparsed.iter().for_each(|it| judgement.add_concern(concerns::unparsed(it)));
    let unseen = facts.unseen.clone().into_iter();
    judgement.add_all(unseen.map(|(path, cause)| Doubt::UnsupportedFile { path, cause }));
    if let Some(diagnostic) = &facts.unreproduced {
        judgement.add(Doubt::NotReproduced { source: diagnostic.source.clone() });
    }
    judgement.add_all(facts.ignores_settings.then_some(Doubt::SettingsIgnored));
    if facts.depth != Depth::Fast && !judgement.has_failure() {
        slow_checks(&mut judgement, facts, &comparison)?;
    }
    judgement.allow(|flag| facts.allows(flag));
    if facts.has_no_task {
        no_task::judge(&mut judgement, facts)?;
        judgement.allow(|flag| facts.allows(flag));
    }
    judgement.fold_repeated_concerns();
    let concerns = Vec::from_iter(judgement.concerns().cloned());
    if facts.is_strict && !concerns.is_empty() {
        judgement.add(Doubt::Concerns(concerns));
    }
    // Grouping many findings by cause is slow, so it waits for the last round.
    for reason in &mut judgement.reasons {
        if let Reason::Observation(Observation::OtherFindings(_, findings)) = reason {
            *findings = first_causes_first(std::mem::take(findings));
        }
    }
    Ok(judgement)
}

/// The targets that are left, where they are now, and the report on them for a model.
pub fn remaining_problems(facts: &Facts) -> Result<(Vec<Diagnostic>, String), Need> {
    let Comparison { remaining, suspected, .. } = compare(facts)?;
    let problems = commands::problems(facts, [remaining, suspected].concat(), Version::After)?;
    Ok((problems.diagnostics(), model::report(&problems)))
}

fn nothing_changed(
    judgement: &mut Judgement,
    facts: &Facts,
    comparison: &Comparison,
) -> Result<(), Need> {
    for compared in &comparison.checks {
        judgement.add_check(&facts.checks[compared.id].about, &compared.report, compared.passed);
    }
    let problems = commands::problems(facts, comparison.remaining.clone(), Version::After)?;
    for run in &problems.failing_commands {
        judgement.add_check(&run.about, &run.report, false);
    }
    judgement.add(Failure::NothingChanged(Box::new(problems)));
    Ok(())
}

fn fast_checks(
    judgement: &mut Judgement,
    facts: &Facts,
    comparison: &Comparison,
) -> Result<(), Need> {
    let (mut passing, mut with_errors) = (Vec::new(), Vec::new());
    for compared in &comparison.checks {
        let (check, report) = (&facts.checks[compared.id], &compared.report);
        if check.about.role != Role::Fast || commands::is_blocked(judgement, facts, check, report)?
        {
            continue;
        }
        judgement.add_check(&check.about, report, compared.passed);
        if report.may_hide_failures && compared.passed {
            judgement.add(Doubt::StopsShort { tool: check.about.tool.clone() });
        }
        let has_errors = report.first_error().is_some() || !report.succeeded;
        let tools = if has_errors { &mut with_errors } else { &mut passing };
        if !tools.contains(&check.about.tool) {
            tools.push(check.about.tool.clone());
        }
    }
    passing.retain(|tool| !with_errors.contains(tool));
    if !passing.is_empty() {
        judgement.add(Observation::FastChecksPass { tools: passing });
    }
    if !with_errors.is_empty() {
        judgement.add(Observation::NoNewErrors { tools: with_errors });
    }

    let new_errors = comparison.new_errors();
    if !new_errors.is_empty() {
        judgement.add(Failure::NewProblems(new_errors));
    }
    let is_advice =
        comparison.remaining.iter().all(|it| it.is_advisory) && !comparison.fixed.is_empty();
    if is_advice && !comparison.remaining.is_empty() {
        judgement.add(Observation::AdviceLeft(comparison.remaining.clone()));
    } else if !comparison.remaining.is_empty() && facts.task != TaskKind::Goal {
        let [fixed, remaining] =
            [&comparison.fixed, &comparison.remaining].map(|it| first_causes_first(it.clone()));
        judgement.add(Failure::TargetsRemain { fixed, remaining });
    }
    let is_broken = comparison.other_errors().any(|it| it.stops_the_build());
    judgement.add_all(is_broken.then_some(Observation::BuildStillBroken));
    for (kind, findings) in [
        (OtherKind::Preexisting, &comparison.preexisting),
        (OtherKind::Uncovered, &comparison.uncovered),
        (OtherKind::NewWarning, &comparison.new_warnings),
    ] {
        if !findings.is_empty() {
            judgement.add(Observation::OtherFindings(kind, findings.clone()));
        }
    }
    Ok(())
}

fn slow_checks(
    judgement: &mut Judgement,
    facts: &Facts,
    comparison: &Comparison,
) -> Result<(), Need> {
    let (mut has_tests, mut shows_new_behaviour) = (false, false);
    let fast = comparison.checks.iter().map(|it| (&facts.checks[it.id], &it.report));
    let mut ran: Vec<_> = fast.filter(|it| it.0.about.role == Role::Fast).collect();
    for check in facts.checks.iter().filter(|check| check.about.role != Role::Fast) {
        if commands::is_covered(facts, check)? {
            continue;
        }
        let (mut own, report) = (Judgement::new(), check.report(Version::After)?);
        ran.push((check, report));
        has_tests |=
            report.tests.is_some() || (!check.about.is_optional && check.about.role != Role::Lint);
        if !commands::is_blocked(&mut own, facts, check, report)? {
            shows_new_behaviour |= commands::judge(&mut own, facts, comparison, check, report)?;
        }
        judgement.absorb(own, check.about.is_optional);
        if judgement.has_failure() {
            return Ok(());
        }
    }
    if !has_tests {
        judgement.add(Observation::Tests { suite: None, summary: None });
    }
    if facts.wants_test && facts.task != TaskKind::Instruction {
        judgement.add(regression::judge(facts)?);
    }
    if !judgement.has_doubt() {
        readers::judge(judgement, facts, comparison)?;
    }
    if !judgement.has_doubt() {
        commands::judge_flakiness(judgement, facts)?;
    }
    ran.retain(|it| it.1.obstacle.is_none());
    let coverage = match judgement.has_doubt() {
        true => Coverage::default(),
        false => experiments::judge(judgement, facts, &ran)?,
    };
    strength::judge(judgement, facts, &ran, &coverage, shows_new_behaviour)
}
