//! Adds the checks and tests of the features that changed code is behind.

use std::sync::Arc;

use anyhow::Result;

use super::driver::Driver;
use super::plan::Plan;
use super::runner::Runner;
use crate::checks::{Further, Report, SharedCheck};
use crate::run::Scope;
use crate::shadow::View;
use crate::verdict::{self, Change, LanguageRules};

pub fn add_checks(plan: &mut Plan, runner: &mut Runner, view: &View) -> Result<()> {
    let mut changes = view.proposal().changes;
    changes.retain(|it| it.after.is_some() && LanguageRules::of(&it.path).has_features);
    if changes.is_empty() {
        return Ok(());
    }
    let mut reports = run_fast_checks(plan, runner, view)?;
    for file in Change::from(changes).files {
        let path = &file.path;
        // A build that fails may only have stopped short of the file.
        if reports.iter().any(|(_, report)| !report.reads(path) && !report.succeeded) {
            continue;
        }
        let skipped_by = |check: &SharedCheck, mut lines: Vec<usize>| {
            let skipped = check.skipped_lines(path, &file.after.text);
            lines.retain(|line| skipped.iter().any(|it| it.contains(line)));
            lines
        };
        let readers = reports.iter().filter(|(_, report)| report.reads(path));
        let mut unread = readers.fold(file.written_lines, |lines, (it, _)| skipped_by(it, lines));
        let Some(&line) = unread.first() else { continue };
        let further =
            plan.for_scope(&runner.shadow, &Scope::Line { path: path.clone(), line })?.further;
        for Further { check, tests, .. } in further {
            let (Some(tests), left) = (tests, skipped_by(&check, unread.clone())) else { continue };
            if left.len() < unread.len() && runner.report(&*check, view)?.reads(path) {
                unread = left;
                plan.add(check);
                plan.add(tests);
            }
        }
        reports = run_fast_checks(plan, runner, view)?;
    }
    Ok(())
}

fn run_fast_checks(
    plan: &mut Plan,
    runner: &mut Runner,
    view: &View,
) -> Result<Vec<(SharedCheck, Arc<Report>)>> {
    let mut driver = Driver::new(plan, runner, view)?;
    let compared = driver.ask(verdict::compare)?.checks;
    Ok(compared.into_iter().map(|it| (driver.checks[it.id].clone(), it.report)).collect())
}
