//! Looks at a project that no task has been given for: its errors, and its builds.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::plan::Plan;
use super::runner::Runner;
use crate::checks::finding::Finding;
use crate::project::text_of;
use crate::run::{Checked, Scope, Task};
use crate::shadow::{Shadow, View};
use crate::verdict::causes;

/// What the fast checks of `scope` report as errors, the causes first.
pub(super) fn errors(plan: &Plan, runner: &mut Runner, scope: &Scope) -> Result<Vec<Finding>> {
    let mut reports = Vec::new();
    for check in plan.for_scope(&runner.shadow, scope)?.checks {
        reports.push(runner.report(&*check, &plan.origin, Checked::Original)?);
    }
    let found = causes::distinct(reports.iter().map(|it| ((), &**it))).into_iter().map(|it| it.1);
    Ok(causes::first_causes_first(
        found.filter(|it| it.is_error() && it.path().is_relative()).collect(),
    ))
}

pub fn errors_around(shadow: Arc<Shadow>, view: &View, path: &Path) -> Result<Vec<Finding>> {
    errors(&plan_for(&shadow, view, path), &mut Runner::new(shadow), &Scope::File(path.into()))
}

/// Builds what a change to `path` would, so that the first real change finds it all up to date.
pub fn warm(shadow: &Shadow, view: &View, path: &Path) -> Result<()> {
    // A copy of the user's builds lacks what makes a compiler incremental, and only a change makes that.
    let mut changed = view.clone();
    changed.write(path, &format!("{}\n", text_of(view, path)))?;
    let checks = plan_for(shadow, view, path).checks(shadow, &changed)?;
    checks.iter().filter(|it| !it.has_network()).try_for_each(|it| it.warm(shadow, &changed))
}

fn plan_for(shadow: &Shadow, view: &View, path: &Path) -> Plan {
    Plan::new(&shadow.config, view, &Task::Fix { scope: Scope::File(path.into()), goal: None })
}
