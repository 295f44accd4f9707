//! Runs the tests nearest to a change ahead of a slow suite.
//!
//! Invariant: they can only fail a change. It takes the whole suite to verify one.

use anyhow::Result;

use super::driver::Driver;
use super::plan::Plan;
use super::runner::Runner;
use crate::checks::{Role, nearest_tests};
use crate::run::Checked;
use crate::shadow::View;
use crate::verdict::{self, Judgement};

/// A quicker suite is not worth a second start of its runner.
const SLOW_SECONDS: f64 = 3.0;

pub enum Nearest {
    /// In words, such as "3 tests pass".
    Pass(String),
    Fail(Judgement),
    /// None ran, or they failed before the change too.
    Unknown,
}

pub fn run(plan: &mut Plan, runner: &mut Runner, view: &View) -> Result<Nearest> {
    let mut checks = plan.checks(&runner.shadow, view)?;
    let is_slow = |tool| runner.timings.seconds.get(tool).is_some_and(|it| *it > SLOW_SECONDS);
    let suites =
        checks.iter().filter(|it| it.about().role == Role::Tests && is_slow(&it.about().tool));
    let mut suites = suites.filter(|it| runner.recall(&***it, view).is_none());
    let Some(check) = suites.find_map(|it| nearest_tests(view, &**it)) else {
        return Ok(Nearest::Unknown);
    };
    let report = runner.report(&*check, view, Checked::Change)?;
    let Some(tests) = report.tests.as_ref().filter(|it| !it.results.is_empty()) else {
        return Ok(Nearest::Unknown);
    };
    if report.succeeded {
        return Ok(Nearest::Pass(tests.to_string()));
    }
    // A test that the task is about, or that failed before, is the whole suite's to judge.
    let before = runner.report(&*check, &plan.origin, Checked::Original)?;
    if !before.succeeded {
        return Ok(Nearest::Unknown);
    }
    checks.retain(|it| it.about().role == Role::Fast);
    checks.push(check);
    let judgement = Driver::with_checks(plan, runner, view, checks).ask(verdict::decide)?;
    let has_failed = judgement.evidence().has_failing_check() && judgement.feedback().is_some();
    Ok(if has_failed { Nearest::Fail(judgement) } else { Nearest::Unknown })
}
