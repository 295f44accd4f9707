//! Asks for a check to be run again, on another text, for as long as the experiments' time lasts.

use std::sync::Arc;

use crate::checks::{Report, Role, TestEnding};
use crate::verdict::facts::{CheckFacts, Depth, Facts, Need, Version};

/// Less would leave a project with quick tests only one or two experiments.
const MIN_SECONDS: f64 = 5.0;

/// A check that has judged the change, with what it said.
pub type Ran<'a> = (&'a CheckFacts, &'a Arc<Report>);

pub fn runs_tests((check, report): Ran) -> bool {
    match &report.tests {
        Some(run) => run.with(TestEnding::Passed).count() > 0,
        None => {
            !matches!(check.about.role, Role::Fast | Role::Lint)
                && !check.is_static
                && report.succeeded
        }
    }
}

/// The report of an experiment, or `None` if there is no time for it.
pub fn run<'a>(
    facts: &Facts,
    (check, after): Ran<'a>,
    version: Version,
) -> Result<Option<&'a Arc<Report>>, Need> {
    let seconds = |is_counted: &dyn Fn(&CheckFacts, &Version) -> bool| -> f64 {
        let runs = facts
            .checks
            .iter()
            .flat_map(|check| check.runs.iter().filter(move |it| is_counted(check, &it.0)));
        runs.map(|it| it.1.seconds).sum()
    };
    let is_experiment =
        |version: &Version| matches!(version, Version::Traced | Version::Variant(_));
    let tests = seconds(&|check, version| {
        check.about.role != Role::Fast
            && !is_experiment(version)
            && *version != Version::CrossChecked
    });
    let budget = facts.evidence_seconds.map_or(tests.max(MIN_SECONDS), |it| it as f64);
    let has_time = facts.is_strict
        || budget > 0.0 && seconds(&|_, version| is_experiment(version)) + after.seconds <= budget;
    match check.report(version) {
        Ok(report) => Ok(Some(report)),
        Err(need) if facts.depth == Depth::Thorough && has_time => Err(need),
        Err(_) => Ok(None),
    }
}

pub fn is_no_worse(after: &Report, other: &Report) -> bool {
    let passed = |it: &Report| it.tests.iter().flat_map(|run| run.with(TestEnding::Passed)).count();
    let tells_more_than_status = after.tests.is_some() || !after.findings.is_empty();
    other.obstacle.is_none()
        && (other.succeeded || !after.succeeded && tells_more_than_status)
        && other.findings.len() <= after.findings.len()
        && passed(other) >= passed(after)
}
