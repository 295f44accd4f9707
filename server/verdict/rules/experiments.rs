//! Runs the experiments on a change that has passed its checks, for as long as their time lasts.
//!
//! Invariant: an experiment adds concerns and notes, and can lower the strength. It excuses nothing.

use super::coverage::{self, Coverage};
use super::reruns::{Ran, is_no_worse, run, runs_tests};
use super::{behaviour, cross_check};
use crate::experiments::{Alteration, Experiments, Variant};
use crate::sort::Sort;
use crate::verdict::facts::{Depth, Facts, Need, TaskKind, Version};
use crate::verdict::judgement::Judgement;
use crate::verdict::reason::Observation;
use crate::verdict::wording::concerns;

/// `ran` holds the checks that no other stands in for.
pub fn judge(judgement: &mut Judgement, facts: &Facts, ran: &[Ran]) -> Result<Coverage, Need> {
    let experiments = match &facts.experiments {
        Some(experiments) => experiments,
        None if facts.depth == Depth::Thorough => return Err(Need::Experiments),
        None => return Ok(Coverage::default()),
    };
    let tests: Vec<_> = ran.iter().copied().filter(|it| runs_tests(*it)).collect();
    let coverage = coverage::judge(judgement, facts, experiments, &tests)?;
    behaviour::judge(judgement, facts, experiments);
    let mut left_out = Vec::new();
    let mut unneeded: Vec<&Variant> = Vec::new();
    for (index, variant) in experiments.variants.iter().enumerate() {
        let overlaps =
            |it: &&Variant| it.path == variant.path && it.lines.contains(variant.lines.start());
        let checks = match variant.alteration {
            Alteration::Reverted => ran,
            _ => &tests,
        };
        if unneeded.iter().any(overlaps)
            || !is_worth_running(facts, experiments, &coverage, variant)
            || checks.is_empty()
        {
            continue;
        }
        match is_noticed(facts, checks, index)? {
            Some(true) => {}
            Some(false) => {
                judgement
                    .add_concern(concerns::unnoticed(variant, facts.task != TaskKind::Instruction));
                unneeded.push(variant);
            }
            None => left_out.push(concerns::experiment(variant)),
        }
    }
    coverage::add_unrun_lines(judgement, facts, experiments, &coverage);
    if facts.depth == Depth::Thorough {
        judgement.add_all((!left_out.is_empty()).then_some(Observation::LeftOut(left_out)));
        cross_check::judge(judgement, facts, &tests)?;
    }
    Ok(coverage)
}

/// Lines that no test runs are reported as that. A tool's own suggestion is as small as it can be.
fn is_worth_running(
    facts: &Facts,
    experiments: &Experiments,
    coverage: &Coverage,
    variant: &Variant,
) -> bool {
    let probes = experiments.probes.iter().enumerate();
    let mut own = probes
        .filter(|(_, it)| {
            it.path == variant.path && it.lines.iter().any(|it| variant.lines.contains(it))
        })
        .peekable();
    let is_revert = variant.alteration == Alteration::Reverted;
    // With no task, nothing tells which parts of a change are called for.
    let has_no_aim = facts.has_no_task && facts.task == TaskKind::Instruction;
    !(facts.is_quick_fix || is_revert && has_no_aim)
        && match own.peek() {
            Some(_) if coverage.is_known && !is_revert => {
                own.all(|(number, _)| coverage.hits.contains(&number))
                    || variant.alteration == Alteration::Stubbed
            }
            _ => is_revert,
        }
}

/// Whether any of `checks` does worse on the variant. `None` if there was no time to find out.
fn is_noticed(facts: &Facts, checks: &[Ran], index: usize) -> Result<Option<bool>, Need> {
    let mut checks = checks.to_vec();
    checks.retain(|it| !it.0.about.is_optional || !it.0.targets.is_empty());
    // A check with a network has real effects, and may be the one that would notice.
    if checks.iter().any(|it| it.0.has_network) {
        return Ok(Some(true));
    }
    checks.stable_sort_by_key(|it| (!it.0.must_pass, it.0.targets.is_empty()));
    for ran in checks {
        match run(facts, ran, Version::Variant(index))? {
            Some(report) if is_no_worse(ran.1, report) => {}
            report => return Ok(report.map(|_| true)),
        }
    }
    Ok(Some(false))
}
