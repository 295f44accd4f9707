//! Says which changed lines the tests ran. They are counted in the run that the verdict needs anyway.
//!
//! Invariant: this only adds notes. A run that the measuring may have disturbed is made again
//! without it.

use std::sync::Arc;

use super::comparison::Comparison;
use super::test_results::{has_build_error, needs_results_before, results, results_before};
use crate::checks::{Coverage, Report, Role, TestEnding};
use crate::verdict::facts::{CheckFacts, Facts, Need, Version};
use crate::verdict::reason::Observation;
use crate::verdict::test_code::is_test_file;

/// Whether an earlier command has shown all that `check` would.
pub fn is_covered(
    facts: &Facts,
    comparison: &Comparison,
    check: &CheckFacts,
) -> Result<bool, Need> {
    let Some(command) = check.covered_by else { return Ok(false) };
    Ok(check.is_shown_by(report_after(facts, comparison, &facts.checks[command])?.0))
}

/// The report by which to judge `check`, with what it shows of coverage.
pub fn report_after<'a>(
    facts: &Facts,
    comparison: &Comparison,
    check: &'a CheckFacts,
) -> Result<(&'a Arc<Report>, Vec<Observation>), Need> {
    let is_suite = |it: &CheckFacts| {
        it.about.role == Role::Tests && (it.id == check.id || it.covered_by == Some(check.id))
    };
    if !facts.wants_coverage
        || !facts.checks.iter().any(is_suite)
        || has_build_error(comparison, check)
    {
        return Ok((check.report(Version::After)?, Vec::new()));
    }
    let measured = check.report(Version::Measured)?;
    let Some(coverage) = &measured.coverage else { return Ok((measured, Vec::new())) };
    let is_disturbed = may_be_disturbed(facts, check, measured)?;
    let report = if is_disturbed { check.report(Version::After)? } else { measured };
    let unknown = |why: &str| Ok((report, vec![Observation::CoverageUnknown(why.to_owned())]));
    let counted = match coverage {
        Coverage::Unknown(why) => return unknown(why),
        Coverage::Lines(_) if is_disturbed => return unknown("not every test ran while measured"),
        Coverage::Lines(counted) => counted,
    };
    let observations = [true, false].into_iter().filter_map(|ran| {
        let sources = facts.change.files.iter().filter(|file| !is_test_file(&file.path));
        let lines = sources.filter_map(|file| {
            let (counted, tests) = (counted.get(&file.path)?, file.test_lines());
            let mut lines = file.written_lines.clone();
            lines.retain(|it| {
                counted.get(it) == Some(&ran) && !tests.iter().any(|t| t.contains(it))
            });
            (!lines.is_empty()).then(|| (file.path.clone(), lines))
        });
        let lines: Vec<_> = lines.collect();
        (!lines.is_empty()).then_some(Observation::Coverage { ran, lines })
    });
    Ok((report, observations.collect()))
}

/// A test that newly fails is no sign of that, since it gets a second, plain run in any case.
fn may_be_disturbed(facts: &Facts, check: &CheckFacts, report: &Report) -> Result<bool, Need> {
    let after = results(report);
    if after.unloaded.contains_key("") || after.ended_early {
        return Ok(true);
    }
    let skipped = || after.with(TestEnding::Skipped).map(|(id, _)| id);
    if skipped().count() + after.unloaded.len() == 0 || !needs_results_before(facts, &after) {
        return Ok(false);
    }
    let before = results_before(facts, check, &after)?;
    Ok(skipped().any(|id| before.ending(id) != Some(TestEnding::Skipped))
        || after.unloaded.keys().any(|file| !before.unloaded.contains_key(file)))
}
